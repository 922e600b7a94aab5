/* A rank that takes its own OpenACC device starts no other: on a GPU that would leave a context. */
#include "harness.h"

#include <openacc.h>

/* A device gets its copy when it starts. */
static int marker;
#pragma acc declare create(marker)

static void only_the_selected_device_starts(void **state)
{
    (void)state;
    int count;
    rootball_device *device;
    assert_ok(rbi_count_devices("openacc", &count));
    assert_refused(rbi_select_device("openacc", count, &device), ROOTBALL_ERROR_NO_DEVICE,
                   "no device openacc:2");
    assert_ok(rbi_select_device("openacc", 1, &device));
    assert_int_equal(acc_get_device_num(acc_device_radeon), 1);
    assert_ptr_equal(ROOTBALL_DEFAULT, device);
    assert_true(acc_is_present(&marker, sizeof marker));
    assert_int_equal(rbi_sim_usage(1).allocations, 1);
    assert_int_equal(rbi_sim_usage(0).allocations, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_the_selected_device_starts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
