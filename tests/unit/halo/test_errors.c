/* Misuse, by its messages. */
#include "harness.h"

#include "device/devices.h"

enum { COUNT = 8 };

static double density[COUNT + 1];
static double *density_there;
static rootball_halo *halo;

static int set_up(void **state)
{
    (void)state;
    density_there = rootball_copyin(device, density, COUNT, rootball_plain);
    halo = rootball_halo_create(device);
    return !density_there || !halo;
}

static int tear_down(void **state)
{
    rootball_halo_destroy(halo);
    rootball_delete(device, density);
    return check_nothing_is_left(state);
}

static void start_again(void)
{
    rootball_halo_destroy(halo);
    halo = rootball_halo_create(device);
}

#define assert_commit_fails(status, words)                                                         \
    do {                                                                                           \
        assert_fails(rootball_halo_commit(halo), status, words);                                   \
        start_again();                                                                             \
    } while (0)

static void bad_indices_are_named(void **state)
{
    (void)state;
    const int border[] = {7, 8, -1};
    add_doubles(halo, density, COUNT);
    rootball_halo_add_indices(halo, 0, SEND, 2, border, 2);
    assert_fails(rootball_halo_commit(halo), ROOTBALL_ERROR_ARGUMENT,
                 "index 8 is outside density, which has 8 elements");
    assert_commit_fails(ROOTBALL_ERROR_ARGUMENT, "item 1 of border, sent to neighbour 2, added at");

    add_doubles(halo, density, COUNT);
    rootball_halo_add_indices(halo, 0, RECEIVE, 2, border + 2, 1);
    assert_commit_fails(ROOTBALL_ERROR_ARGUMENT, "index -1 is outside");

    const ptrdiff_t firsts[] = {6, -1, PTRDIFF_MAX};
    for (int i = 0; i < 3; i++) {
        add_doubles(halo, density, COUNT);
        rootball_halo_add_range(halo, 0, RECEIVE, 2, firsts[i], 3);
        assert_commit_fails(ROOTBALL_ERROR_ARGUMENT, "of the range, received from neighbour 2");
    }

    rootball_halo_add_range(halo, 3, SEND, 2, 0, 1);
    assert_commit_fails(ROOTBALL_ERROR_ARGUMENT, "group 3 has a list");
}

static void bad_arrays_are_named(void **state)
{
    (void)state;
    static double pressure[COUNT];
    add_doubles(halo, pressure, COUNT);
    assert_commit_fails(ROOTBALL_ERROR_ABSENT, "pressure[0:8] is not on");
    add_doubles(halo, density, COUNT + 1);
    assert_commit_fails(ROOTBALL_ERROR_PARTIAL, "density[0:9] is only partly on");
    rootball_halo_add_device_array(halo, 0, density, COUNT, 8, ROOTBALL_HALO_DOUBLE);
    assert_commit_fails(ROOTBALL_ERROR_ABSENT, "is not all in the memory of");
    add_doubles(halo, (char *)density + 4, 2);
    assert_commit_fails(ROOTBALL_ERROR_ARGUMENT, "is not aligned for its type");

    add_doubles(halo, density, COUNT);
    rootball_halo_add_device_array(halo, 0, density_there, COUNT, 8, ROOTBALL_HALO_DOUBLE);
    rootball_halo_add_range(halo, 0, RECEIVE, 0, 0, 1);
    assert_commit_fails(ROOTBALL_ERROR_ARGUMENT, "overlap where they receive");
}

static void a_failed_addition_fails_the_commit(void **state)
{
    (void)state;
    assert_fails(rootball_halo_add_array(halo, 0, density, 2, 12, ROOTBALL_HALO_DOUBLE),
                 ROOTBALL_ERROR_ARGUMENT, "not whole numbers of 8");
    assert_ok(add_doubles(halo, density, COUNT));
    assert_commit_fails(ROOTBALL_ERROR_ARGUMENT, "density has elements of 12 bytes");

    const short small[] = {1};
    const int *null = NULL;
    const rootball_status bad = ROOTBALL_ERROR_ARGUMENT;
    assert_fails(add_doubles(halo, density, -1), bad, "has -1 elements");
    assert_fails(add_doubles(halo, NULL, 1), bad, "is null");
    assert_fails(rootball_halo_add_array(halo, 0, density, 1, 8, ROOTBALL_HALO_FLOAT), bad,
                 "density is declared with another type");
    assert_fails(rootball_halo_add_array(halo, 0, density, 1, 0, ROOTBALL_HALO_BYTES), bad,
                 "0 bytes");
    assert_fails(rootball_halo_add_indices(halo, 0, SEND, 0, small, 1), bad, "indices have 4 or 8");
    assert_fails(rootball_halo_add_indices(halo, 0, SEND, 0, null, 1), bad, "null is null");
    assert_fails(rootball_halo_add_range(halo, 0, SEND, -2, 0, 1), bad, "the neighbour is -2");
    assert_fails(rootball_halo_add_range(halo, 0, SEND, 0, 0, -1), bad, "has -1 indices");
}

static void bad_launches_are_refused(void **state)
{
    (void)state;
    const rootball_status bad = ROOTBALL_ERROR_ARGUMENT;
    double host[2] = {0};
    assert_null(rootball_halo_create(NULL));
    assert_fails(rootball_halo_pack(NULL, host, ON_HOST), bad, "plan is null");
    rootball_halo_add_array(halo, 0, density, COUNT, 8, ROOTBALL_HALO_BYTES);
    rootball_halo_add_range(halo, 0, RECEIVE, 0, 0, 2);
    assert_fails(rootball_halo_pack(halo, host, ON_HOST), bad, "not committed");
    assert_ok(rootball_halo_commit(halo));
    assert_fails(rootball_halo_add_range(halo, 0, SEND, 0, 0, 1), bad, "cannot change");

    const rootball_halo_operation overwrite = ROOTBALL_HALO_OVERWRITE;
    assert_fails(rootball_halo_unpack(halo, host, ON_HOST, ROOTBALL_HALO_SUM), bad,
                 "cannot sum density");
    assert_fails(rootball_halo_unpack(halo, host, ON_DEVICE, overwrite), bad,
                 "say ROOTBALL_HALO_ON_HOST");
    assert_fails(rootball_halo_unpack(halo, NULL, ON_HOST, overwrite), bad, "buffer is null");
    assert_fails(rootball_halo_unpack(halo, (char *)density_there + 4, ON_DEVICE, overwrite), bad,
                 "not aligned");
    assert_ok(rootball_halo_unpack(halo, host, ON_HOST, overwrite));

    assert_ok(rootball_reset(device));
    assert_fails(rootball_halo_unpack(halo, host, ON_HOST, overwrite), ROOTBALL_ERROR_ABSENT,
                 "by a reset");
}

/* Returns whether the failure happened. Whichever step it hits, trying again works. */
static bool survives(enum rbi_sim_event event, uint64_t nth)
{
    start_again();
    assert_ok(rootball_trim(device));
    add_doubles(halo, density, COUNT);
    rootball_halo_add_range(halo, 0, SEND, 0, 3, 1);
    double packed = -1;
    rbi_sim_fail(event, nth);
    if (rootball_halo_commit(halo) != ROOTBALL_OK)
        assert_ok(rootball_halo_commit(halo));
    if (rootball_halo_pack(halo, &packed, ON_HOST) != ROOTBALL_OK)
        assert_ok(rootball_halo_pack(halo, &packed, ON_HOST));
    assert_true(packed == 0);
    return !rbi_sim_fail(event, 0);
}

static void device_failures_leave_the_plan_usable(void **state)
{
    (void)state;
    if (rbi_device_memory(device).kind != RBI_MEMORY_SIM)
        skip();
    uint64_t failures = 0;
    for (enum rbi_sim_event event = 0; event < RBI_SIM_EVENT_COUNT; event++)
        for (uint64_t nth = 1; survives(event, nth); nth++)
            failures++;
    assert_true(failures >= 3);
}

int test_errors(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(bad_indices_are_named, set_up, tear_down),
        cmocka_unit_test_setup_teardown(bad_arrays_are_named, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_failed_addition_fails_the_commit, set_up, tear_down),
        cmocka_unit_test_setup_teardown(bad_launches_are_refused, set_up, tear_down),
        cmocka_unit_test_setup_teardown(device_failures_leave_the_plan_usable, set_up, tear_down),
    };
    return cmocka_run_group_tests_name("errors", tests, NULL, NULL);
}
