/* Structures that cannot be pickled and images that cannot be read, by their messages. */
#include "specimen.h"

#include "pickle/image.h"

#include <stdlib.h>
#include <string.h>

static void assert_refused(struct image image, const char *words)
{
    struct specimen *copy = image.bytes;
    size_t count = 1;
    assert_int_equal(rootball_unpickle(image.bytes, image.size, &copy, &count, specimen_shape),
                     ROOTBALL_ERROR_IMAGE);
    assert_says(words);
    assert_null(copy);
    assert_int_equal(count, 0);
}

static void every_truncation_is_refused(void **state)
{
    (void)state;
    struct image image = specimen_image();
    for (size_t size = 1; size < image.size; size++) {
        /* In a block of its own, so that a sanitizer sees a read past the end. */
        struct image part = {malloc(size), size};
        assert_non_null(part.bytes);
        memcpy(part.bytes, image.bytes, size);
        assert_refused(part, "truncated");
        free(part.bytes);
    }
    assert_refused((struct image){NULL, 0}, "truncated");
    free(image.bytes);
}

static void every_flipped_bit_is_refused(void **state)
{
    (void)state;
    struct image image = specimen_image();
    unsigned char *bytes = image.bytes;
    for (size_t bit = 0; bit < image.size * 8; bit++) {
        bytes[bit / 8] ^= (unsigned char)(1U << bit % 8);
        assert_refused(image, bit / 8 < offsetof(struct rbi_image_header, root_size) ? "image"
                                                                                     : "checksum");
        bytes[bit / 8] ^= (unsigned char)(1U << bit % 8);
    }
    free(image.bytes);
}

static void other_files_and_versions_are_named_as_such(void **state)
{
    (void)state;
    char text[] = "x,y\r\n1,2\r\n";
    assert_refused((struct image){text, sizeof text}, "not a Rootball image");

    struct image image = specimen_image();
    char longer[4096] = "";
    assert_refused((struct image){memcpy(longer, image.bytes, image.size), image.size + 1},
                   "too long");
    ((struct rbi_image_header *)image.bytes)->version = 2;
    reseal(image);
    assert_refused(image, "format version 2, and this library reads 1");
    free(image.bytes);
}

struct pair {
    int64_t count;
    double *left, *right;
};

static ROOTBALL_SHAPE(pair_shape, struct pair, p)
{
    ROOTBALL_ARRAY(p->left, p->count);
    ROOTBALL_ARRAY(p->right, p->count);
}

static ROOTBALL_SHAPE(left_only, struct pair, p)
{
    ROOTBALL_ARRAY(p->left, p->count);
}

static ROOTBALL_SHAPE(one_fewer, struct pair, p)
{
    ROOTBALL_ARRAY(p->left, p->count);
    ROOTBALL_ARRAY(p->right, p->count - 1);
}

static ROOTBALL_SHAPE(one_more, struct pair, p)
{
    ROOTBALL_ARRAY(p->left, p->count + 1);
}

struct swapped {
    int64_t count;
    double *right, *left;
};

static ROOTBALL_SHAPE(swapped_shape, struct swapped, p)
{
    ROOTBALL_ARRAY(p->left, p->count);
    ROOTBALL_ARRAY(p->right, p->count);
}

#define ASSERT_MISMATCH(image, type, shape, words)                                                 \
    do {                                                                                           \
        __typeof__(type) *copy_;                                                                   \
        assert_int_equal(rootball_unpickle((image).bytes, (image).size, &copy_, NULL, shape),      \
                         ROOTBALL_ERROR_IMAGE);                                                    \
        assert_says(words);                                                                        \
    } while (0)

static double numbers[16];

static void another_type_or_shape_is_refused(void **state)
{
    (void)state;
    const struct pair pairs[] = {{3, numbers, numbers + 8}, {0}};
    struct image image;
    assert_int_equal(rootball_pickle(pairs, 1, pair_shape, &image.bytes, &image.size), 0);
    ASSERT_MISMATCH(image, struct specimen, specimen_shape, "elements have 24 bytes, not 104");
    ASSERT_MISMATCH(image, struct node, node_shape, "another type or shape");
    ASSERT_MISMATCH(image, struct swapped, swapped_shape, "the shape visits: left array 8 16");
    ASSERT_MISMATCH(image, struct pair, left_only, "the image has: right array 8 16");
    ASSERT_MISMATCH(image, struct pair, rootball_plain, "the shape visits: nothing more");
    ASSERT_MISMATCH(image, struct pair, one_fewer, "holds data that this shape does not visit");
    ASSERT_MISMATCH(image, struct pair, one_more, "p->left is longer than the block");
    free(image.bytes);

    assert_int_equal(rootball_pickle(pairs, 1, left_only, &image.bytes, &image.size), 0);
    ASSERT_MISMATCH(image, struct pair, pair_shape, "p->right was not stored as a pointer");
    free(image.bytes);

    assert_int_equal(rootball_pickle(pairs, 2, pair_shape, &image.bytes, &image.size), 0);
    ASSERT_MISMATCH(image, struct pair, pair_shape, "holds 2 elements, not one");
    free(image.bytes);
}

static ROOTBALL_SHAPE(lost_alias, struct pair, p)
{
    ROOTBALL_ARRAY(p->left, p->count);
    ROOTBALL_ALIAS(p->right);
}

static ROOTBALL_SHAPE(two_sections, struct pair, p)
{
    ROOTBALL_SECTION(p->left, 0, 1);
    ROOTBALL_SECTION(p->left, 15, 1);
}

static ROOTBALL_SHAPE(rows_without_table, double **, table)
{
    ROOTBALL_ARRAY((*table)[0], 1);
}

#define ASSERT_UNPICKLABLE(root, count, shape, status, words)                                      \
    do {                                                                                           \
        struct image image_ = {numbers, 1};                                                        \
        assert_int_equal(rootball_pickle(root, count, shape, &image_.bytes, &image_.size),         \
                         status);                                                                  \
        assert_says(words);                                                                        \
        assert_null(image_.bytes);                                                                 \
    } while (0)

static void a_bad_structure_is_named_by_its_path(void **state)
{
    (void)state;
    struct pair pairs[] = {{3, numbers, numbers + 3}, {3, numbers, NULL}};
    ASSERT_UNPICKLABLE(pairs, 2, pair_shape, ROOTBALL_ERROR_SHAPE, "pairs[1].right is null");
    assert_says("test_refusals.c:");
    pairs[1].right = numbers + 9;
    ASSERT_UNPICKLABLE(pairs, 2, lost_alias, ROOTBALL_ERROR_SHAPE, "pairs[1].right is an alias");
    pairs[1].count = -1;
    ASSERT_UNPICKLABLE(pairs, 2, pair_shape, ROOTBALL_ERROR_SHAPE, "pairs[1].left has a negative");
    pairs[1].count = INT64_MAX / 2;
    ASSERT_UNPICKLABLE(pairs, 2, pair_shape, ROOTBALL_ERROR_SHAPE, "overflow");
    ASSERT_UNPICKLABLE(pairs, -1, pair_shape, ROOTBALL_ERROR_ARGUMENT, "pairs has a negative");
    ASSERT_UNPICKLABLE(pairs, 1, two_sections, ROOTBALL_ERROR_SHAPE, "sections that lie apart");

    double *rows[] = {NULL, numbers, NULL};
    double **table = rows + 1;
    ASSERT_UNPICKLABLE(&table, 1, rows_without_table, ROOTBALL_ERROR_SHAPE, "lies in no block");
}

static void only_a_live_root_can_be_freed(void **state)
{
    (void)state;
    struct image image = specimen_image();
    struct specimen *copy;
    assert_int_equal(rootball_unpickle(image.bytes, image.size, &copy, NULL, specimen_shape), 0);
    assert_int_equal(rootball_free_unpickled(copy->values), ROOTBALL_ERROR_ARGUMENT);
    assert_int_equal(rootball_free_unpickled(copy), ROOTBALL_OK);
    assert_int_equal(rootball_free_unpickled(copy), ROOTBALL_ERROR_ARGUMENT);
    assert_says("freed already");
    free(image.bytes);
}

int main(void)
{
    rootball_set_logger(silence, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_truncation_is_refused),
        cmocka_unit_test(every_flipped_bit_is_refused),
        cmocka_unit_test(other_files_and_versions_are_named_as_such),
        cmocka_unit_test(another_type_or_shape_is_refused),
        cmocka_unit_test(a_bad_structure_is_named_by_its_path),
        cmocka_unit_test(only_a_live_root_can_be_freed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
