/* kernel/overlap.h against a search of every pair of iterations, on small random accesses. */
#include "kernel/overlap.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { TRIALS = 20000 };

static int64_t between(unsigned *seed, int least, int most)
{
    return least + rand_r(seed) % (most - least + 1);
}

static struct rbi_strided_access random_access(unsigned *seed, int64_t count)
{
    struct rbi_strided_access access = {between(seed, 1, 4), (size_t)between(seed, 1, 3), {0}, {0}};
    for (size_t i = 0; i < access.count; i++) {
        access.strides[i] = between(seed, -6, 6) * between(seed, 1, 8);
        access.counts[i] = i ? between(seed, 0, 3) : count;
    }
    return access;
}

static int64_t iterations_of(const struct rbi_strided_access *access)
{
    int64_t product = 1;
    for (size_t i = 0; i < access->count; i++)
        product *= access->counts[i];
    return product;
}

/* `number` has a digit for each loop, the lowest for the one in question. */
static int64_t address_at(const struct rbi_strided_access *access, int64_t number)
{
    int64_t address = 0;
    for (size_t i = 0; i < access->count; number /= access->counts[i++])
        address += number % access->counts[i] * access->strides[i];
    return address;
}

static bool do_overlap(const struct rbi_strided_access *a, const struct rbi_strided_access *b,
                       int64_t distance)
{
    for (int64_t x = 0; x < iterations_of(a); x++) {
        for (int64_t y = 0; y < iterations_of(b); y++) {
            const int64_t gap = distance + address_at(a, x) - address_at(b, y);
            if (x % a->counts[0] != y % a->counts[0] && gap > -a->size && gap < b->size)
                return true;
        }
    }
    return false;
}

static void misses_no_overlap_and_is_exact_for_equal_strides(void **state)
{
    (void)state;
    unsigned seed = 1, overlaps = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        const int64_t count = between(&seed, 0, 5), distance = between(&seed, -40, 40);
        struct rbi_strided_access a = random_access(&seed, count), b = random_access(&seed, count);
        if (trial % 2)
            b.strides[0] = a.strides[0];
        const bool truth = do_overlap(&a, &b, distance);
        overlaps += truth;
        if (truth || a.strides[0] == b.strides[0])
            assert_int_equal(rbi_may_overlap(&a, &b, distance, distance), truth);
    }
    assert_in_range(overlaps, TRIALS / 20, TRIALS / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(misses_no_overlap_and_is_exact_for_equal_strides)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
