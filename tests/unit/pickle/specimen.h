/* One structure with every kind of member, for the fixture, the refusals and the fuzzer. */
#ifndef ROOTBALL_TESTS_PICKLE_SPECIMEN_H
#define ROOTBALL_TESTS_PICKLE_SPECIMEN_H

#include "rootball_pickle.h"

/* cmocka needs these first. */
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

struct node {
    int64_t value;
    struct node *next, *previous;
};

struct packet {
    int32_t length;
    int16_t samples[];
};

struct range {
    double *begin, *end;
};

struct specimen {
    int32_t count, rows;
    double *values;   /* [count] */
    double *window;   /* values + 2, [3] */
    struct range all; /* aliases of values */
    float *one_based; /* [1:count] */
    int32_t *lengths; /* [rows] */
    int32_t **ragged; /* [rows][lengths[i]] */
    const char *name;
    struct node *ring;
    struct packet *packet;
    void *handle; /* kept */
    char *empty;  /* not null, with no elements */
};

ROOTBALL_SHAPE(node_shape, struct node, node);
ROOTBALL_SHAPE(specimen_shape, struct specimen, s);

/* Always the same bytes at the same offsets in a page, so its image is always the same. */
const struct specimen *specimen(void);

/* Asserts that `s` equals the specimen in its values and in the relations of its pointers. */
void assert_is_specimen(const struct specimen *s);

/* Reads every byte that the shape describes. */
uint64_t read_specimen(const struct specimen *s);

struct image {
    void *bytes;
    size_t size;
};

struct image specimen_image(void);

/* Gives a changed image a right checksum again. */
void reseal(struct image image);

void silence(rootball_severity severity, const char *message, void *context);

#define assert_says(text)                                                                          \
    do {                                                                                           \
        if (!strstr(rootball_last_error(), text))                                                  \
            fail_msg("\"%s\" is not in: %s", text, rootball_last_error());                         \
    } while (0)

#endif
