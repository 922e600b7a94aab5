/* The sim device's memory and failures, and the names that rootball_open takes. */
#include "harness.h"

#include <stdlib.h>

static void fresh_and_freed_memory_is_poison(void **state)
{
    (void)state;
    uintptr_t address;
    assert_ok(rbi_sim_allocate(1, 100, &address));
    unsigned char *bytes = (unsigned char *)address;
    assert_int_equal(bytes[99], RBI_SIM_POISON);
    bytes[99] = 0;
    assert_true(rbi_sim_release(address));
    assert_int_equal(bytes[99], RBI_SIM_POISON);
    assert_false(rbi_sim_release(address));
}

static void blocks_are_found_counted_and_apart(void **state)
{
    (void)state;
    enum { COUNT = 300 };
    struct rbi_sim_block blocks[COUNT] = {{0}}, found;
    unsigned seed = 7;
    uint64_t bytes = 0;
    for (int step = 0; step < 20 * COUNT; step++) {
        struct rbi_sim_block *block = &blocks[rand_r(&seed) % COUNT];
        if (block->size) {
            assert_true(rbi_sim_find(block->start + block->size - 1, &found));
            assert_int_equal(found.start, block->start);
            assert_int_equal(found.size, block->size);
            assert_false(rbi_sim_find(block->start + block->size, &found));
            assert_true(rbi_sim_release(block->start));
            assert_false(rbi_sim_find(block->start, &found));
            bytes -= block->size;
        }
        block->size = (size_t)(rand_r(&seed) % (1 << rand_r(&seed) % 17)) + 1;
        assert_ok(rbi_sim_allocate(0, block->size, &block->start));
        assert_int_equal(block->start % RBI_SIM_ALIGNMENT, 0);
        assert_true(rbi_sim_contains(block->start, block->size));
        assert_int_equal(rbi_sim_usage(0).bytes, bytes += block->size);
    }
    for (int i = 0; i < COUNT; i++)
        rbi_sim_release(blocks[i].start);
    assert_int_equal(rbi_sim_usage(0).allocations, 0);
    assert_false(rbi_sim_contains((uintptr_t)blocks, 1));
}

static void the_nth_event_fails_once(void **state)
{
    (void)state;
    uintptr_t first, second;
    assert_false(rbi_sim_fail(RBI_SIM_ALLOCATION, 2));
    assert_ok(rbi_sim_allocate(0, 8, &first));
    assert_refused(rbi_sim_allocate(0, 8, &second), ROOTBALL_ERROR_MEMORY, "on demand");
    assert_ok(rbi_sim_allocate(0, 8, &second));

    struct rbi_piece piece = {first, second, 8};
    rbi_sim_fail(RBI_SIM_TRANSFER, 1);
    assert_refused(rbi_sim_check_transfer(RBI_WITHIN_DEVICE, &piece, 1), ROOTBALL_ERROR_DEVICE,
                   "on demand");
    assert_ok(rbi_sim_check_transfer(RBI_WITHIN_DEVICE, &piece, 1));
    piece.size++;
    assert_refused(rbi_sim_check_transfer(RBI_TO_HOST, &piece, 1), ROOTBALL_ERROR_DEVICE,
                   "not inside one allocation");

    rbi_sim_fail(RBI_SIM_STAGING, 5);
    assert_true(rbi_sim_fail(RBI_SIM_STAGING, 0));
    rbi_sim_release(first);
    rbi_sim_release(second);
}

static void bad_names_say_what_would_work(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"cdua", "no device \"cdua\"; this build has cuda, openacc, openmp, sim"},
        {"", "this build has"},
        {"si", "this build has"},
        {"simple", "this build has"},
        {"sim:2", "no device sim:2; there are sim:0 to sim:1"},
        {"sim:", "as in sim:0"},
        {"sim:-1", "as in sim:0"},
        {"sim:1x", "as in sim:0"},
        {"sim:4294967296", "as in sim:0"},
        {"openacc", "no OpenACC runtime is loaded"},
        {"openmp", "no OpenMP offloading runtime is loaded"}};
    for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
        assert_null(rootball_open(cases[i][0]));
        assert_refused(rootball_last_status(), ROOTBALL_ERROR_NO_DEVICE, cases[i][1]);
        assert_non_null(strstr(rootball_last_error(), cases[i][1]));
    }
}

static void selecting_changes_the_current_device(void **state)
{
    (void)state;
    rootball_device *first = rootball_open("sim"), *second;
    assert_ok(rbi_select_device("sim", 1, &second));
    assert_ptr_not_equal(first, second);
    assert_ptr_equal(rootball_open("sim"), second);
    assert_ptr_equal(rootball_open("sim:0"), first);
    assert_int_equal(rbi_device_memory(second).number, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(fresh_and_freed_memory_is_poison),
                                       cmocka_unit_test(blocks_are_found_counted_and_apart),
                                       cmocka_unit_test(the_nth_event_fails_once),
                                       cmocka_unit_test(bad_names_say_what_would_work),
                                       cmocka_unit_test(selecting_changes_the_current_device)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
