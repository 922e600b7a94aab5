/* demo [-o OUTPUT] [IMAGE...]: adds noise to images, and finds the box filter that best removes it.
 * With no arguments it takes the images that IMAGES names, or else makes samples.
 * This file is the host's side: the population, the check and the report. */
#include "population.h"

#include <openacc.h>
#include <rootball.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <wordexp.h>

enum { RADII = 4, NOISE = 48, SAMPLES = 3 };

struct source {
    struct image original, noisy;
};

double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int best_of(const struct candidate *population, int count)
{
    int best = 0;
    for (int i = 1; i < count; i++)
        if (population[i].error < population[best].error)
            best = i;
    return best;
}

/* Rings on a colour ramp; later samples are larger and have finer rings. */
static struct image make_sample(int number)
{
    struct image image = image_make(320 + 160 * number, 240 + 120 * number);
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++) {
            int dx = x - image.width / 2, dy = y - image.height / 2;
            int ring = (dx * dx + dy * dy) / (40 >> 2 * number) % 510;
            image.rows[y][x] = (struct pixel){(unsigned char)(255 * x / image.width),
                                              (unsigned char)abs(ring - 255),
                                              (unsigned char)(255 * y / image.height)};
        }
    return image;
}

static struct image add_noise(const struct image *original)
{
    struct image noisy = image_make(original->width, original->height);
    unsigned state = 1;
    for (int y = 0; y < noisy.height; y++)
        for (int at = 0; at < 3 * noisy.width; at++) {
            state = state * 1664525 + 1013904223;
            int value = ((unsigned char *)original->rows[y])[at] +
                        (int)((state >> 8) % (2 * NOISE + 1)) - NOISE;
            ((unsigned char *)noisy.rows[y])[at] = (unsigned char)(value < 0     ? 0
                                                                   : value > 255 ? 255
                                                                                 : value);
        }
    return noisy;
}

/* ---- The check: the same filter once more, on the host, written separately ---- */

static int expected_sample(const struct candidate *c, int y, int at)
{
    int sum = 0, n = 0;
    for (int row = y - c->radius; row <= y + c->radius; row++)
        for (int from = at - 3 * c->radius; from <= at + 3 * c->radius; from += 3)
            if (row >= 0 && row < c->noisy->height && from >= 0 && from < 3 * c->noisy->width) {
                sum += ((unsigned char *)c->noisy->rows[row])[from];
                n++;
            }
    return n ? (sum + n / 2) / n : 0;
}

/* Of the images, only the best has come back. */
static bool agrees_with_host(const struct candidate *c, bool is_best)
{
    long sum = 0;
    for (int y = 0; y < c->filtered.height; y++)
        for (int at = 0; at < 3 * c->filtered.width; at++) {
            int expected = expected_sample(c, y, at);
            int difference = expected - ((unsigned char *)c->original->rows[y])[at];
            sum += difference * difference;
            if (is_best && ((unsigned char *)c->filtered.rows[y])[at] != expected)
                return false;
        }
    return c->error == (double)sum / (3.0 * c->filtered.width * c->filtered.height);
}

static void report_transfers(const double times[MOMENTS])
{
    rootball_device *device = rootball_open("openacc");
    printf("device:   %s, %s\n", rootball_device_name(device), rootball_device_description(device));
    printf("copy in:  %8.2f ms, %ju blocks, %ju bytes\n", 1e3 * (times[COPIED_IN] - times[STARTED]),
           rootball_stat(device, ROOTBALL_STAT_BLOCKS_SENT),
           rootball_stat(device, ROOTBALL_STAT_BYTES_SENT));
    printf("kernels:  %8.2f ms\n", 1e3 * (times[EVALUATED] - times[COPIED_IN]));
    printf("copy out: %8.2f ms, %ju blocks, %ju bytes\n",
           1e3 * (times[COPIED_OUT] - times[EVALUATED]),
           rootball_stat(device, ROOTBALL_STAT_BLOCKS_RECEIVED),
           rootball_stat(device, ROOTBALL_STAT_BYTES_RECEIVED));
}

static bool run(char **paths, struct candidate *population, int count, const char *output)
{
    double times[MOMENTS];
    acc_init(acc_get_device_type());
    int best = find_best(population, count, times);
    if (best < 0)
        return false;
    printf("mean square error for a radius of 0 to %d:\n", RADII - 1);
    for (int i = 0; i < count; i++) {
        const char *name = paths ? paths[i / RADII] : "a sample";
        if (!agrees_with_host(&population[i], i == best)) {
            (void)fprintf(stderr, "demo: %s: the device and the host disagree\n", name);
            return false;
        }
        printf("%9.2f%c", population[i].error, i == best ? '*' : ' ');
        if (i % RADII == RADII - 1)
            printf(" %s, %d x %d\n", name, population[i].noisy->width, population[i].noisy->height);
    }
    report_transfers(times);
    if (!image_write(output, &population[best].filtered))
        return false;
    printf("the host agrees; the best image (*) is in %s\n", output);
    return true;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool load(struct source *source, const char *path, const char *output)
{
    if (!is_same_file(path, output))
        return image_read(path, &source->original);
    (void)fprintf(stderr, "demo: %s: the result would overwrite it; use a copy\n", path);
    return false;
}

static bool denoise(char **paths, int path_count, const char *output)
{
    int count = path_count ? path_count : SAMPLES;
    struct source *sources = calloc((size_t)count, sizeof *sources);
    struct candidate *population = calloc((size_t)count * RADII, sizeof *population);
    bool done = sources && population;
    for (int i = 0; done && i < count; i++) {
        struct source *s = &sources[i];
        if (!path_count)
            s->original = make_sample(i);
        else if (!(done = load(s, paths[i], output)))
            break;
        s->noisy = add_noise(&s->original);
        for (int radius = 0; radius < RADII; radius++)
            population[i * RADII + radius] = (struct candidate){
                &s->original, &s->noisy, image_make(s->noisy.width, s->noisy.height), radius, 0};
    }
    done = done && run(path_count ? paths : NULL, population, count * RADII, output);
    for (int i = 0; sources && population && i < count * RADII; i++) {
        image_free(&population[i].filtered);
        image_free(&sources[i / RADII].original);
        image_free(&sources[i / RADII].noisy);
    }
    free(population);
    free(sources);
    return done;
}

/* The text is one path as it stands, or else words with the shell's quotes and wildcards. */
static bool denoise_named(char *text, const char *output)
{
    if (access(text, F_OK) == 0)
        return denoise(&text, 1, output);
    wordexp_t words;
    if (wordexp(text, &words, WRDE_NOCMD | WRDE_UNDEF) != 0) {
        (void)fprintf(stderr,
                      "demo: IMAGES is no file and no list of files: %s\n"
                      "  fix: quote each path that has brackets, quotes or $ in it\n",
                      text);
        return false;
    }
    bool done = denoise(words.we_wordv, (int)words.we_wordc, output);
    wordfree(&words);
    return done;
}

int main(int argc, char **argv)
{
    const char *output = "best.ppm";
    for (int option = 0; (option = getopt(argc, argv, "o:")) != -1; output = optarg)
        if (option != 'o') {
            (void)fputs("usage: demo [-o OUTPUT] [IMAGE...]\n", stderr);
            return 2;
        }
    char *named = getenv("IMAGES");
    bool done = optind == argc && named ? denoise_named(named, output)
                                        : denoise(argv + optind, argc - optind, output);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
