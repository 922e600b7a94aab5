/* RGB images with a table of rows, and their files. */
#ifndef DEMO_IMAGE_H
#define DEMO_IMAGE_H

#include <stdbool.h>

struct pixel {
    unsigned char red, green, blue;
};

struct image {
    int width, height;
    struct pixel **rows; /* each is an allocation of its own */
};

/* A black image. Exits if there is no memory. */
struct image image_make(int width, int height);
void image_free(struct image *image);

/* Reads PPM or PGM, raw or plain, at any depth. Both print why they fail. */
bool image_read(const char *path, struct image *image);
bool image_write(const char *path, const struct image *image);

#endif
