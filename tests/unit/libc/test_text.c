/* Compares the GPU's <string.h>, <ctype.h> and <stdlib.h> with glibc's. */
#include "both.h"

#include <ctype.h>
#include <stdlib.h>

enum { LONGEST = 7, ROOM = 2 * LONGEST + 2, TRIALS = 2000 };

/* Few letters, so that texts often match. */
static void random_text(char text[ROOM])
{
    for (size_t i = 0; i < ROOM; i++)
        text[i] = "abA\xe9"[random_bits() % 4];
    text[random_bits() % (LONGEST + 1)] = 0;
}

static int sign(int x)
{
    return (x > 0) - (x < 0);
}

#define SAME(name, ...) assert_true(OURS(name)(__VA_ARGS__) == (name)(__VA_ARGS__))
#define SAME_ORDER(name, ...)                                                                      \
    assert_int_equal(sign(OURS(name)(__VA_ARGS__)), sign(name(__VA_ARGS__)))
#define SAME_WRITES(name, ...)                                                                     \
    do {                                                                                           \
        char ours[ROOM], glibcs[ROOM];                                                             \
        memcpy(ours, a, ROOM);                                                                     \
        memcpy(glibcs, a, ROOM);                                                                   \
        __typeof__(name) *volatile unchecked = name;                                               \
        char *got = OURS(name)(ours, __VA_ARGS__), *right = unchecked(glibcs, __VA_ARGS__);        \
        assert_int_equal(got ? got - ours : -1, right ? right - glibcs : -1);                      \
        assert_memory_equal(ours, glibcs, ROOM);                                                   \
    } while (0)

static void strings_are_glibcs(void **state)
{
    (void)state;
    for (int trial = 0; trial < TRIALS / 10; trial++) {
        char a[ROOM], b[ROOM], *rest;
        size_t n = random_bits() % LONGEST;
        random_text(a);
        random_text(b);
        SAME_ORDER(memcmp, a, b, n);
        SAME_ORDER(strcmp, a, b);
        SAME_ORDER(strncmp, a, b, n);
        SAME_ORDER(strcasecmp, a, b);
        SAME_ORDER(strncasecmp, a, b, n);
        SAME(strlen, a);
        SAME(strnlen, a, n);
        SAME(memchr, a, b[0], n);
        SAME(memrchr, a, b[0], n);
        SAME(strchr, a, b[0]);
        SAME(strrchr, a, b[0]);
        SAME(strstr, a, b);
        SAME(strspn, a, b);
        SAME(strcspn, a, b);
        SAME(strpbrk, a, b);
        SAME_WRITES(strcpy, b);
        SAME_WRITES(stpcpy, b);
        SAME_WRITES(strcat, b);
        SAME_WRITES(strncpy, b, n);
        SAME_WRITES(stpncpy, b, n);
        SAME_WRITES(strncat, b, n);
        SAME_WRITES(strtok_r, b, &rest);
    }
}

static void character_tables_are_glibcs(void **state)
{
    (void)state;
    for (int c = -128; c < 256; c++) {
        assert_int_equal((*OURS(__ctype_b_loc)())[c], (*__ctype_b_loc())[c]);
        assert_int_equal((*OURS(__ctype_tolower_loc)())[c], (*__ctype_tolower_loc())[c]);
        assert_int_equal((*OURS(__ctype_toupper_loc)())[c], (*__ctype_toupper_loc())[c]);
        SAME(tolower, c);
        SAME(toupper, c);
    }
}

static void random_numbers_are_glibcs(void **state)
{
    (void)state;
    unsigned ours = 12345, glibcs = ours;
    for (int trial = 0; trial < TRIALS; trial++)
        assert_int_equal(OURS(rand_r)(&ours), rand_r(&glibcs));
}

static void blocks_keep_their_contents_and_alignment(void **state)
{
    (void)state;
    for (size_t alignment = 1; alignment <= 4096; alignment *= 2) {
        char *block = OURS(aligned_alloc)(alignment, 4);
        assert_int_equal((uintptr_t)block % alignment, 0);
        memcpy(block, "abc", 4);
        block = OURS(realloc)(OURS(realloc)(block, 1000), 2);
        assert_memory_equal(block, "ab", 2);
        assert_null(OURS(realloc)(block, 0));
    }
    volatile size_t most = SIZE_MAX;
    assert_null(OURS(calloc)(most / 2, 4));
    assert_null(OURS(malloc)(most - 1));
}

int rootball_printf(const char *format, const void *values);

static void formats_are_respelled_for_the_driver(void **state)
{
    (void)state;
    void *library = dlopen(KERNEL_LIBC, RTLD_NOW);
    const struct {
        int width, precision, byte;
        size_t size;
    } values = {-12, 3, 0x1ff, 7};
    OURS(rootball_printf)("%%%0*.*hhd|%zx\n", &values);
    assert_string_equal(dlsym(library, "printed_format"), "%%%0-12.3hd|%lx\n");
    const int *packed = dlsym(library, "printed_values");
    assert_int_equal(packed[0], -1);
    assert_int_equal(packed[2], 7);

    OURS(rootball_printf)("%5.2lf %llu", &values);
    assert_string_equal(dlsym(library, "printed_format"), "%5.2lf %llu");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(strings_are_glibcs),
                                       cmocka_unit_test(character_tables_are_glibcs),
                                       cmocka_unit_test(random_numbers_are_glibcs),
                                       cmocka_unit_test(formats_are_respelled_for_the_driver),
                                       cmocka_unit_test(blocks_keep_their_contents_and_alignment)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
