/* Netpbm files as they turn up: with comments, CRLF, a byte order mark, or 16 bits a sample. */
#include "image.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The demo keeps seven copies of an image, and the device six: 2.6 GB at this size. */
enum { MOST_PIXELS = 1 << 26, MOST_DEPTH = 65535 };

struct reader {
    FILE *file;
    const char *path;
    bool is_raw, is_grey;
    bool has_crlf, has_bare_cr; /* how the header's lines end */
    long depth;                 /* the value of full brightness */
    int x, y;                   /* the pixel being read, */
    char place[64];             /* and its name, for messages */
};

static void *zeroed(int count, size_t size)
{
    void *memory = calloc((size_t)count, size);
    if (!memory) {
        (void)fputs("demo: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

struct image image_make(int width, int height)
{
    struct image image = {width, height, zeroed(height, sizeof *image.rows)};
    for (int y = 0; y < height; y++)
        image.rows[y] = zeroed(width, sizeof **image.rows);
    return image;
}

void image_free(struct image *image)
{
    for (int y = 0; y < image->height; y++)
        free(image->rows[y]);
    free(image->rows);
    *image = (struct image){0};
}

__attribute__((format(printf, 2, 3))) static bool refuse(const struct reader *reader,
                                                         const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)fprintf(stderr, "demo: %s: ", reader->path);
    if (!reader->file || ferror(reader->file))
        (void)fputs(strerror(errno), stderr);
    else
        (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    return false;
}

static const char *place_of(struct reader *reader, const char *field)
{
    if (field)
        return field;
    (void)snprintf(reader->place, sizeof reader->place, "pixel %d of row %d", reader->x + 1,
                   reader->y + 1);
    return reader->place;
}

static int peek(struct reader *reader)
{
    return ungetc(getc(reader->file), reader->file);
}

/* The next character of text, in which a comment counts as the end of its line. */
static int next_character(struct reader *reader)
{
    int c = getc(reader->file);
    if (c == '#')
        while (c != '\n' && c != '\r' && c != EOF)
            c = getc(reader->file);
    return c;
}

static int skip_blanks(struct reader *reader)
{
    int c = next_character(reader);
    for (; isspace(c); c = next_character(reader)) {
        reader->has_crlf |= c == '\r' && peek(reader) == '\n';
        reader->has_bare_cr |= c == '\r' && peek(reader) != '\n';
    }
    return c;
}

/* Reads up to the blank after a number. `field` is NULL for a pixel's. */
static bool read_number(struct reader *reader, const char *field, long most, long *number)
{
    int c = skip_blanks(reader);
    if (c == EOF)
        return refuse(reader, "the file is truncated: it ends before %s", place_of(reader, field));
    bool is_number = isdigit(c);
    for (*number = 0; isdigit(c) && *number <= most; c = getc(reader->file))
        *number = 10 * *number + (c - '0');
    if (*number > most)
        return refuse(reader, "%s is over %ld", place_of(reader, field), most);
    if (!is_number || !(isspace(c) || c == '#' || c == EOF))
        return refuse(reader, "%s is not a whole number without a sign", place_of(reader, field));
    (void)ungetc(c, reader->file);
    return true;
}

static bool read_kind(struct reader *reader)
{
    if (peek(reader) == EOF)
        return refuse(reader, "the file is empty");
    for (const char *mark = "\xef\xbb\xbf"; *mark && peek(reader) == (unsigned char)*mark; mark++)
        (void)getc(reader->file);
    int first = skip_blanks(reader);
    int kind = getc(reader->file);
    if ((first == 0xff && kind == 0xfe) || (first == 0xfe && kind == 0xff))
        return refuse(reader, "the file is UTF-16 text; save it as ASCII or UTF-8");
    if (first != 'P' || kind <= 0 || !strchr("2356", kind))
        return refuse(reader, "not a PPM or PGM image, which starts with P6, P3, P5 or P2; "
                              "convert it, as with: magick photo.jpg photo.ppm");
    reader->is_raw = kind >= '5';
    reader->is_grey = kind == '2' || kind == '5';
    return true;
}

enum rest { NOTHING, ANOTHER_IMAGE, STRAY_DATA };

static enum rest read_rest(struct reader *reader)
{
    enum { DOS_END_OF_FILE = 0x1a };
    int c = skip_blanks(reader);
    if (c == 'P' && isdigit(peek(reader)))
        return ANOTHER_IMAGE;
    return c == EOF || (c == DOS_END_OF_FILE && peek(reader) == EOF) ? NOTHING : STRAY_DATA;
}

/* Sets `start` to this place in the file, if an image of `size` bytes can start here. */
static void try_start(const struct reader *reader, long size, long *start)
{
    struct reader trial = *reader;
    long here = ftell(trial.file);
    if (here < 0 || fseek(trial.file, size - 1, SEEK_CUR) != 0)
        return;
    if (getc(trial.file) != EOF && read_rest(&trial) != STRAY_DATA)
        *start = here;
    (void)fseek(trial.file, here, SEEK_SET);
}

/* One blank comes before raw pixels, which may themselves look like blanks. But Windows makes two
 * bytes of it, and writers disagree on whether the end of a comment is that blank. The file's size
 * decides: the pixels start at the last of these places that leaves room for them. */
static void find_raw_pixels(struct reader *reader, long size)
{
    long start = -1;
    bool was_comment;
    do {
        was_comment = peek(reader) == '#';
        if (next_character(reader) == '\r' && !reader->has_bare_cr && peek(reader) == '\n') {
            if (!reader->has_crlf)
                try_start(reader, size, &start);
            (void)getc(reader->file);
        }
        try_start(reader, size, &start);
    } while (was_comment && (isspace(peek(reader)) || peek(reader) == '#'));
    if (start >= 0)
        (void)fseek(reader->file, start, SEEK_SET);
}

static bool read_header(struct reader *reader, long *width, long *height)
{
    if (!read_kind(reader) || !read_number(reader, "the width", MOST_PIXELS, width) ||
        !read_number(reader, "the height", MOST_PIXELS, height) ||
        !read_number(reader, "the maximum value", MOST_DEPTH, &reader->depth))
        return false;
    if (!*width || !*height || !reader->depth)
        return refuse(reader, "the width, the height or the maximum value is 0");
    if (*width * *height > MOST_PIXELS)
        return refuse(reader, "%ld x %ld is over the demo's limit of %d pixels", *width, *height,
                      MOST_PIXELS);
    if (reader->is_raw)
        find_raw_pixels(reader, *width * *height * (reader->is_grey ? 1 : 3) *
                                    (reader->depth > 255 ? 2 : 1));
    return true;
}

static bool read_raw_number(struct reader *reader, long *number)
{
    int high = reader->depth > 255 ? getc(reader->file) : 0;
    int low = getc(reader->file);
    if (low == EOF)
        return refuse(reader, "the file is truncated: it ends before %s", place_of(reader, NULL));
    *number = 256 * high + low;
    return *number <= reader->depth ||
           refuse(reader, "%s is over %ld", place_of(reader, NULL), reader->depth);
}

static bool read_sample(struct reader *reader, unsigned char *sample)
{
    long number = 0;
    bool done = reader->is_raw ? read_raw_number(reader, &number)
                               : read_number(reader, NULL, reader->depth, &number);
    *sample = (unsigned char)((number * 255 + reader->depth / 2) / reader->depth);
    return done;
}

static bool read_pixel(struct reader *reader, struct pixel *pixel)
{
    if (!read_sample(reader, &pixel->red))
        return false;
    pixel->green = pixel->blue = pixel->red;
    return reader->is_grey ||
           (read_sample(reader, &pixel->green) && read_sample(reader, &pixel->blue));
}

/* Left-over data means a wrong size in the header, or raw pixels that were saved as text. */
static bool check_end(struct reader *reader)
{
    enum rest rest = read_rest(reader);
    if (rest == ANOTHER_IMAGE)
        (void)fprintf(stderr, "demo: %s: using the first of its images\n", reader->path);
    if (rest == STRAY_DATA)
        return refuse(reader, "there is more data than the header's size allows; if it is a raw "
                              "image, was it copied as text?");
    return true;
}

static bool read_image(struct reader *reader, struct image *image)
{
    long width = 0;
    long height = 0;
    if (!read_header(reader, &width, &height))
        return false;
    /* Rows are made as they are read, so that a false header costs little. */
    *image = (struct image){(int)width, 0, zeroed((int)height, sizeof *image->rows)};
    for (reader->y = 0; reader->y < height; reader->y++) {
        struct pixel *row = image->rows[image->height++] = zeroed(image->width, sizeof *row);
        for (reader->x = 0; reader->x < width; reader->x++)
            if (!read_pixel(reader, &row[reader->x]))
                return false;
    }
    return check_end(reader);
}

bool image_read(const char *path, struct image *image)
{
    struct reader reader = {.file = fopen(path, "rb"), .path = path};
    *image = (struct image){0};
    if (!reader.file)
        return refuse(&reader, "cannot open it");
    bool done = read_image(&reader, image);
    (void)fclose(reader.file);
    if (!done)
        image_free(image);
    return done;
}

bool image_write(const char *path, const struct image *image)
{
    FILE *file = fopen(path, "wb");
    size_t width = (size_t)image->width;
    bool done = file && fprintf(file, "P6\n%d %d\n255\n", image->width, image->height) > 0;
    for (int y = 0; done && y < image->height; y++)
        done = fwrite(image->rows[y], sizeof **image->rows, width, file) == width;
    if (file && fclose(file) != 0)
        done = false;
    if (!done)
        (void)fprintf(stderr, "demo: cannot write %s: %s\n", path, strerror(errno));
    return done;
}
