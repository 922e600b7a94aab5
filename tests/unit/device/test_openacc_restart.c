/* An openacc device outlives acc_shutdown, and the exit of a program that still has data there. */
#include "harness.h"

#include <openacc.h>
#include <stdlib.h>
#include <unistd.h>

static int values[1] = {1};
static struct row row = {1, values};
static rootball_device *device;

/* Registered first, so it runs after libgomp has closed the device. */
static void delete_at_exit(void)
{
    if (device && rootball_delete(device, &row) != ROOTBALL_OK)
        _exit(EXIT_FAILURE);
}

static void one_handle_serves_each_life(void **state)
{
    (void)state;
    acc_device_t type = acc_get_device_type();
    for (int life = 1; life <= 3; life++) {
        assert_ptr_equal(ROOTBALL_DEFAULT, device);
        double_rows(&row, rootball_copyin(device, &row, 1, row_shape), 1);
        assert_ok(rootball_copyout(device, &row));
        assert_int_equal(values[0], 1 << life);
        assert_ok(rootball_reset(device));
        acc_shutdown(type);
        acc_init(type);
    }
    assert_non_null(rootball_copyin(device, &row, 1, row_shape));
}

int main(void)
{
    atexit(delete_at_exit);
    if (!(device = rootball_open("openacc")))
        return EXIT_SKIP;
    const struct CMUnitTest tests[] = {cmocka_unit_test(one_handle_serves_each_life)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
