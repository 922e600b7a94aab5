/* The managed pool alone, over the fake driver: each step makes exactly these calls. */
#include "harness.h"

#include "fake_driver.h"
#include "runtime/allocations/heap.h"
#include "runtime/hooks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MB = 1 << 20, STREAM = 50 };

/* ---- In place of the rest of the runtime ---- */

unsigned rbi_acc_options(void)
{
    return ROOTBALL_ACC_OPTION_MANAGED;
}

bool rbi_heap_is_interposed(void)
{
    return true;
}

void rbi_acc_stop(rootball_status status, const struct rbi_origin *origin)
{
    rbi_conclude(status, origin);
    abort();
}

/* ---- The tests, which follow on from each other ---- */

static char calls[1024];

static void note_call(const char *call, const char *detail)
{
    size_t used = strlen(calls);
    snprintf(calls + used, sizeof calls - used, "%s%s ", call, detail);
}

static void assert_calls(const char *expected)
{
    assert_string_equal(calls, expected);
    calls[0] = '\0';
}

#define IN_CONTEXT(inner) "cuCtxGetCurrent cuCtxSetCurrent " inner "cuCtxSetCurrent "
#define ALLOCATION(megabytes)                                                                      \
    IN_CONTEXT("cuMemGetInfo_v2 cuMemAllocManaged(" #megabytes " MB, flags 1) ")

static void the_first_block_starts_the_gpu(void **state)
{
    (void)state;
    char *block = rbi_managed_allocate(16, 100);
    assert_non_null(block);
    assert_calls("cuInit cuCtxGetDevice cuDeviceGet cuDevicePrimaryCtxRetain " IN_CONTEXT(
        "cuMemGetInfo_v2 ") ALLOCATION(130));
    rbi_managed_release(block, 100);
    assert_ptr_equal(rbi_managed_allocate(16, 100), block);
    assert_calls("");
}

static void a_large_block_is_the_drivers_and_is_prefetched(void **state)
{
    (void)state;
    const size_t size = (size_t)20 * MB;
    char *block = rbi_managed_allocate(16, size);
    assert_calls(ALLOCATION(24));
    rbi_managed_prefetch((uintptr_t)block, 100, RBI_TO_DEVICE, NULL);
    assert_calls("");
    rbi_managed_prefetch((uintptr_t)block, MB, RBI_TO_DEVICE, NULL);
    assert_calls("cuCtxGetDevice cuMemPrefetchAsync(1 MB, device 0, stream 0) ");
    rbi_managed_prefetch((uintptr_t)block, size, RBI_TO_HOST, (void *)STREAM);
    assert_calls("cuMemPrefetchAsync(20 MB, device -1, stream 50) ");
    rbi_managed_release(block, size);
    assert_calls(IN_CONTEXT("cuMemFree_v2 "));
}

static void the_pool_takes_no_more_than_is_free(void **state)
{
    (void)state;
    assert_null(rbi_managed_allocate(16, (size_t)110 * MB));
    assert_calls(IN_CONTEXT("cuMemGetInfo_v2 "));
}

static void a_forked_child_leaves_the_driver_alone(void **state)
{
    (void)state;
    const size_t size = (size_t)16 * MB;
    void *inherited = rbi_managed_allocate(16, size);
    assert_calls(ALLOCATION(20));
    pid_t child = fork();
    if (child == 0) {
        rbi_managed_release(inherited, size);
        _exit(rbi_managed_allocate(16, 100) || calls[0]);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_non_null(rbi_managed_allocate(16, 100));
}

int main(void)
{
    unsetenv("ACC_DEVICE_TYPE");
    unsetenv("ACC_DEVICE_NUM");
    fake_listener = note_call;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_block_starts_the_gpu),
        cmocka_unit_test(a_large_block_is_the_drivers_and_is_prefetched),
        cmocka_unit_test(the_pool_takes_no_more_than_is_free),
        cmocka_unit_test(a_forked_child_leaves_the_driver_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
