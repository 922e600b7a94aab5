#include "problems.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct sizes size = {1 << 26, 4096, 256, 2048, 128, 1 << 16, 200000};
static struct bench_options options;

static void *zeroed(int count, size_t each)
{
    void *block = calloc((size_t)count, each);
    if (!block)
        bench_fail("out of memory");
    return block;
}

/* Eighths, so that most sums are exact in any order. */
static double *filled(unsigned seed)
{
    double *values = zeroed(size.n, sizeof *values);
    for (int i = 0; i < size.n; i++)
        values[i] = ((unsigned)i * 7 + seed) % 13 / 8.0;
    return values;
}

static struct matrix stencil_matrix(void)
{
    int side = size.grid, n = side * side * side, k = 0;
    struct matrix m = {n, zeroed(n + 1, sizeof(int)), zeroed(27 * n, sizeof(int)),
                       zeroed(27 * n, sizeof(double))};
    for (int i = 0; i < n; i++) {
        for (int d = 0; d < 27; d++) {
            int j = i + (d % 3 - 1) + (d / 3 % 3 - 1) * side + (d / 9 - 1) * side * side;
            if (j >= 0 && j < n) {
                m.column[k] = j;
                m.value[k++] = j == i ? 27 : -1;
            }
        }
        m.start[i + 1] = k;
    }
    return m;
}

static struct image picture(int contrast)
{
    struct image image = {size.side, size.side, zeroed(size.side, sizeof(void *))};
    for (int y = 0; y < size.side; y++) {
        image.rows[y] = zeroed(size.side, 1);
        for (int x = 0; x < size.side; x++)
            image.rows[y][x] = (unsigned char)(contrast * (x * x + y));
    }
    return image;
}

static struct body *cluster(void)
{
    struct body *bodies = zeroed(size.bodies, sizeof *bodies);
    for (int i = 0; i < size.bodies; i++)
        bodies[i] = (struct body){.x = (float)(i % 37), .y = (float)(i % 41), .z = (float)(i % 43)};
    return bodies;
}

static struct record *many_records(void)
{
    struct record *records = zeroed(size.records, sizeof *records);
    for (int i = 0; i < size.records; i++) {
        records[i] = (struct record){4, zeroed(4, sizeof(int *))};
        for (int r = 0; r < 4; r++) {
            records[i].rows[r] = zeroed(16, sizeof(int));
            for (int c = 0; c < 16; c++)
                records[i].rows[r][c] = i % 5 + r + c;
        }
    }
    return records;
}

struct problems make_problems(int argc, char **argv)
{
    options = bench_start(argc, argv);
    if (options.quick)
        size = (struct sizes){1 << 15, 128, 32, 32, 8, 128, 200};
    struct problems p = {zeroed(size.n, sizeof *p.a),
                         filled(1),
                         filled(2),
                         zeroed(size.n, sizeof *p.x),
                         zeroed(size.n, sizeof *p.y),
                         zeroed(size.n, sizeof *p.keys),
                         zeroed(BINS, sizeof *p.bins),
                         stencil_matrix(),
                         picture(1),
                         picture(0),
                         cluster(),
                         many_records()};
    for (int i = 0; i < size.n; i++) {
        unsigned hash = (unsigned)i * 2654435761u;
        p.x[i] = (float)p.b[i];
        p.keys[i] = (int)((hash ^ hash >> 15) * 2246822519u >> 24);
    }
    return p;
}

/* Summed in a long double, so that the sum's own rounding hides no wrong element. */
#define RETURN_DIGEST(count, element)                                                              \
    long double sum = 0;                                                                           \
    for (int i = 0; i < (count); i++)                                                              \
        sum += (double)(element) * (1 + i % 1021);                                                 \
    return (double)sum

double digest_doubles(const double *values, int count)
{
    RETURN_DIGEST(count, values[i]);
}

double digest_floats(const float *values, int count)
{
    RETURN_DIGEST(count, values[i]);
}

double digest_ints(const int *values, int count)
{
    RETURN_DIGEST(count, values[i]);
}

static int pixel(const struct image *image, int index)
{
    return image->rows[index / image->w][index % image->w];
}

double digest_image(const struct image *image)
{
    RETURN_DIGEST(image->w * image->h, pixel(image, i));
}

double digest_bodies(const struct body *bodies)
{
    RETURN_DIGEST(size.bodies, fabsf(bodies[i].ax) + fabsf(bodies[i].ay) + fabsf(bodies[i].az));
}

/* Short rows are timed more often, up to the seconds that a row may take. */
enum { MOST_SAMPLES = 1000 };
static const double least_seconds = 0.02, most_seconds = 1;
static double samples[MOST_SAMPLES], row_began, run_began;
static int sample_count = -1;

bool row_is_wanted(const char *work, const char *name)
{
    return bench_wants(work) || bench_names(name);
}

bool row_goes_on(void)
{
    double now = bench_now();
    if (sample_count < 0)
        row_began = now;
    else
        samples[sample_count] = now - run_began;
    run_began = now;
    sample_count++;
    return sample_count < MOST_SAMPLES &&
           now - row_began < (sample_count < options.runs ? most_seconds : least_seconds);
}

void row_end(const char *work, const char *name, double digest, double tolerance)
{
    printf("%s\t%s\t%.9g\t%.17g\t%g\n", work, name, bench_median(samples, (size_t)sample_count),
           digest, tolerance);
    sample_count = -1;
}
