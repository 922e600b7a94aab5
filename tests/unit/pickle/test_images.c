/* What an image keeps, what it leaves out, and that version 1 stays readable. */
#include "specimen.h"

#include "pickle/image.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Pickles and unpickles root[0:count], into `copy`. */
#define ROUND_TRIP(root, count, shape, copy)                                                       \
    do {                                                                                           \
        struct image image_;                                                                       \
        size_t count_;                                                                             \
        assert_int_equal(rootball_pickle(root, count, shape, &image_.bytes, &image_.size), 0);     \
        assert_int_equal(rootball_unpickle(image_.bytes, image_.size, &(copy), &count_, shape),    \
                         0);                                                                       \
        assert_int_equal(count_, count);                                                           \
        free(image_.bytes);                                                                        \
    } while (0)

static void every_kind_of_member_returns(void **state)
{
    (void)state;
    struct specimen *copy;
    struct specimen *second;
    const struct specimen *original = specimen();
    ROUND_TRIP(original, 1, specimen_shape, copy);
    assert_is_specimen(copy);
    ROUND_TRIP(copy, 1, specimen_shape, second);
    assert_int_equal(rootball_free_unpickled(copy), ROOTBALL_OK);
    assert_is_specimen(second);
    assert_int_equal(rootball_free_unpickled(second), ROOTBALL_OK);
}

static void an_image_has_no_addresses_and_no_neighbouring_bytes(void **state)
{
    (void)state;
    struct image image = specimen_image();
    uintptr_t page = (uintptr_t)specimen() / 4096;
    for (size_t at = 0; at + 8 <= image.size; at++) {
        uintptr_t word;
        memcpy(&word, (char *)image.bytes + at, sizeof word);
        assert_int_not_equal(word / 4096, page);
    }
    assert_null(memchr(image.bytes, 0xEE, image.size - sizeof(uint64_t)));
    free(image.bytes);
}

static void the_fixture_is_read_and_written_byte_for_byte(void **state)
{
    (void)state;
    static char stored[4096];
    FILE *file = fopen("data/specimen-v1.image", "rb");
    assert_non_null(file);
    /* One byte in, since an image may have any alignment. */
    size_t size = fread(stored + 1, 1, sizeof stored - 1, file);
    assert_int_equal(fclose(file), 0);

    struct specimen *copy;
    assert_int_equal(rootball_unpickle(stored + 1, size, &copy, NULL, specimen_shape), ROOTBALL_OK);
    assert_is_specimen(copy);
    rootball_free_unpickled(copy);

    struct image image = specimen_image();
    assert_int_equal(image.size, size);
    assert_memory_equal(image.bytes, stored + 1, size);
    free(image.bytes);
}

/* The values are those of the xxHash library. */
static void the_checksum_is_xxh64(void **state)
{
    (void)state;
    const char text[] =
        "A root ball is the mass of roots and soil at the base of a plant; it moves as 1.";
    assert_int_equal(rbi_image_checksum(text, 0), 0xEF46DB3751D8E999U);
    assert_int_equal(rbi_image_checksum(text, 15), 0x52F637AC111437C2U);
    assert_int_equal(rbi_image_checksum(text, 79), 0x2CA522E9F825D36CU);
}

static void no_elements_make_an_image_too(void **state)
{
    (void)state;
    const struct node *none = NULL;
    struct node *copy;
    ROUND_TRIP(none, 0, node_shape, copy);
    assert_null(copy);
    assert_int_equal(rootball_free_unpickled(copy), ROOTBALL_OK);
}

static void a_long_chain_needs_no_stack(void **state)
{
    (void)state;
    enum { LENGTH = 300000, STRIDE = 7919 }; /* a prime, so the chain jumps all over its pool */
    struct node *pool = calloc((size_t)2 * LENGTH, sizeof *pool);
    assert_non_null(pool);
    struct node *head = NULL;
    for (int64_t i = 0; i < LENGTH; i++) {
        struct node *node = &pool[i * STRIDE % LENGTH * 2];
        *node = (struct node){i, head, NULL};
        if (head)
            head->previous = node;
        head = node;
    }
    struct node *copy;
    ROUND_TRIP(head, 1, node_shape, copy);
    free(pool);
    int64_t expected = LENGTH;
    for (const struct node *node = copy; node; node = node->next)
        assert_true(node->value == --expected && (!node->next || node->next->previous == node));
    assert_int_equal(expected, 0);
    rootball_free_unpickled(copy);
}

struct member {
    const struct member *all;
    int64_t count;
};

static ROOTBALL_SHAPE(member_shape, struct member, member)
{
    ROOTBALL_OBJECTS(member->all, member->count, member_shape);
}

/* With a step for each pair, this would not end in any test's time. */
static void objects_that_all_point_to_all_are_entered_once(void **state)
{
    (void)state;
    enum { COUNT = 300000 };
    struct member *members = calloc(COUNT, sizeof *members);
    assert_non_null(members);
    for (int i = 0; i < COUNT; i++)
        members[i] = (struct member){members, COUNT};
    struct member *copy;
    ROUND_TRIP(members, COUNT, member_shape, copy);
    assert_ptr_equal(copy[COUNT - 1].all, copy);
    rootball_free_unpickled(copy);
    free(members);
}

struct view {
    unsigned char *bytes;
    int64_t first, count;
};

static ROOTBALL_SHAPE(view_shape, struct view, view)
{
    ROOTBALL_SECTION(view->bytes, view->first, view->count);
}

static void assert_same_view(const struct view *views, const struct view *copy, int i)
{
    const unsigned char *start = views[i].bytes + views[i].first;
    const unsigned char *copied = copy[i].bytes + copy[i].first;
    assert_memory_equal(copied, start, (size_t)views[i].count);
    uintptr_t alignment = (uintptr_t)start | 4096;
    assert_int_equal((uintptr_t)copied % (alignment & (0 - alignment)), 0);
    for (int j = 0; j < i; j++) {
        ptrdiff_t distance = views[j].bytes + views[j].first - start;
        if (distance <= views[i].count && -distance <= views[j].count)
            assert_int_equal(copy[j].bytes + copy[j].first - copied, distance);
    }
}

static void random_views_keep_their_overlap_and_alignment(void **state)
{
    (void)state;
    enum { VIEWS = 300, SPACE = 1 << 16, MARGIN = 512 };
    static unsigned char space[MARGIN + SPACE + MARGIN];
    for (unsigned seed = 1; seed <= 40; seed++) {
        unsigned random = seed;
        struct view views[VIEWS];
        for (size_t i = 0; i < sizeof space; i++)
            space[i] = (unsigned char)rand_r(&random);
        for (int i = 0; i < VIEWS; i++) {
            int start = rand_r(&random) % SPACE & -(1 << rand_r(&random) % 10);
            views[i].first = rand_r(&random) % 200 - 100;
            views[i].count = rand_r(&random) % (int)(seed * 10);
            views[i].bytes = space + MARGIN + start - views[i].first;
        }
        struct view *copy;
        ROUND_TRIP(views, VIEWS, view_shape, copy);
        for (int i = 0; i < VIEWS; i++)
            assert_same_view(views, copy, i);
        rootball_free_unpickled(copy);
    }
}

struct matrix {
    int rows;
    int *starts;
    double *values;
    const wchar_t *label;
};

/* It reads behind `starts` before it visits it, as people write such shapes. */
static ROOTBALL_SHAPE(matrix_shape, struct matrix, m)
{
    ROOTBALL_ARRAY(m->values, m->starts[m->rows]);
    ROOTBALL_ARRAY(m->starts, m->rows + 1);
    ROOTBALL_STRING(m->label);
}

static ROOTBALL_SHAPE(reordered_shape, struct matrix, other_name)
{
    ROOTBALL_STRING(other_name->label);
    ROOTBALL_INPUT(ROOTBALL_ARRAY(other_name->starts, other_name->rows + 1));
    ROOTBALL_ARRAY(other_name->values, other_name->starts[other_name->rows]);
}

static void the_order_of_visits_does_not_matter(void **state)
{
    (void)state;
    const struct matrix matrix = {2, (int[]){0, 1, 3}, (double[]){4, 5, 6}, L"\u0100ide"};
    struct image image;
    struct matrix *copies[2];
    assert_int_equal(rootball_pickle(&matrix, 1, matrix_shape, &image.bytes, &image.size), 0);
    assert_int_equal(rootball_unpickle(image.bytes, image.size, &copies[0], NULL, matrix_shape), 0);
    assert_int_equal(rootball_unpickle(image.bytes, image.size, &copies[1], NULL, reordered_shape),
                     0);
    for (int i = 0; i < 2; i++) {
        assert_true(copies[i]->values[2] == 6);
        assert_memory_equal(copies[i]->label, matrix.label, 5 * sizeof(wchar_t));
        rootball_free_unpickled(copies[i]);
    }
    free(image.bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_member_returns),
        cmocka_unit_test(an_image_has_no_addresses_and_no_neighbouring_bytes),
        cmocka_unit_test(the_fixture_is_read_and_written_byte_for_byte),
        cmocka_unit_test(the_checksum_is_xxh64),
        cmocka_unit_test(no_elements_make_an_image_too),
        cmocka_unit_test(a_long_chain_needs_no_stack),
        cmocka_unit_test(objects_that_all_point_to_all_are_entered_once),
        cmocka_unit_test(random_views_keep_their_overlap_and_alignment),
        cmocka_unit_test(the_order_of_visits_does_not_matter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
