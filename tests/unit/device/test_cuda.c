/* The cuda device beside a program's own contexts and streams. */
#include "harness.h"

#include "device/cuda_driver.h"
#include "fake_driver.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* Sleeps for 200 ms, and then stores 1. */
static const char slow_source[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                                  ".visible .entry slow(.param .u64 flag) {\n"
                                  "  .reg .pred p; .reg .b64 end, now, at;\n"
                                  "  mov.u64 end, %globaltimer; add.u64 end, end, 200000000;\n"
                                  "L: mov.u64 now, %globaltimer; setp.lt.u64 p, now, end;\n"
                                  "  @p bra L;\n"
                                  "  ld.param.u64 at, [flag]; st.global.u32 [at], 1;\n"
                                  "}\n";

/* Calls that the library never makes. */
static int (*create_context)(void **context, unsigned flags, int device);
static int (*destroy_context)(void *context);
static int (*reset_primary)(int device);

static void round_trip(rootball_device *device)
{
    int values[1] = {42};
    struct row row = {1, values};
    assert_non_null(rootball_copyin(device, &row, 1, row_shape));
    values[0] = 0;
    assert_ok(rootball_copyout(device, &row));
    assert_int_equal(values[0], 42);
}

static void the_thread_keeps_having_no_context(void **state)
{
    (void)state;
    void *context = &context;
    round_trip(ROOTBALL_DEFAULT);
    assert_ok(RBI_CUDA(CtxGetCurrent, &context));
    assert_null(context);
}

static void *load_slow_kernel(void)
{
    rootball_device *device;
    void *module, *kernel;
    assert_ok(rbi_select_device("cuda", 0, &device));
    assert_ptr_equal(rootball_open("cuda"), device);
    int loaded = rbi_cu.ModuleLoadData(&module, slow_source);
    if (loaded == FAKE_NOT_SUPPORTED)
        skip();
    assert_int_equal(loaded, RBI_CU_SUCCESS);
    assert_ok(RBI_CUDA(ModuleGetFunction, &kernel, module, "slow"));
    return kernel;
}

static void copies_wait_for_blocking_streams(void **state)
{
    (void)state;
    void *kernel = load_slow_kernel(), *streams[2] = {NULL};
    rootball_device *device = rootball_open("cuda");
    assert_ok(RBI_CUDA(StreamCreate, &streams[1], 0));
    for (int i = 0; i < 2; i++) {
        int flag[1] = {0};
        void *on_device = rootball_copyin(device, flag, 1, rootball_plain);
        assert_ok(RBI_CUDA(LaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, streams[i],
                           (void *[]){&on_device}, NULL));
        assert_ok(rootball_copyout(device, flag));
        assert_int_equal(flag[0], 1);
    }
}

/* The kernel first leaves room for others, and then fills the GPU. */
static void copies_pass_other_streams(void **state)
{
    (void)state;
    enum { COUNT = 2 << 20 };
    static const unsigned blocks[] = {1, 512};
    static int flag[1], values[COUNT];
    void *kernel = load_slow_kernel(), *stream;
    rootball_device *device = rootball_open("cuda");
    void *on_device = rootball_copyin(device, flag, 1, rootball_plain);
    assert_ok(RBI_CUDA(StreamCreate, &stream, RBI_CU_STREAM_NON_BLOCKING));
    for (int i = 0; i < 2; i++) {
        assert_ok(RBI_CUDA(LaunchKernel, kernel, blocks[i], 1, 1, 1024, 1, 1, 0, stream,
                           (void *[]){&on_device}, NULL));
        values[COUNT - 1] = i + 1;
        assert_non_null(rootball_copyin(device, values, COUNT, rootball_plain));
        values[COUNT - 1] = 0;
        assert_ok(rootball_copyout(device, values));
        assert_int_equal(values[COUNT - 1], i + 1);
        assert_int_equal(rbi_cu.StreamQuery(stream), RBI_CU_ERROR_NOT_READY);
        assert_ok(RBI_CUDA(StreamSynchronize, stream));
    }
    assert_ok(rootball_delete(device, flag));
}

static void each_context_is_a_device(void **state)
{
    (void)state;
    void *context;
    rootball_device *primary = rootball_open("cuda");
    assert_int_equal(create_context(&context, 0, 0), 0);
    rootball_device *own = rootball_open("cuda");
    assert_ptr_not_equal(own, primary);
    assert_ptr_equal(rootball_open("cuda:0"), own);
    assert_ptr_equal(rbi_device_memory(own).context, context);
    round_trip(own);
    round_trip(primary);
    assert_ok(rootball_reset(own));
    assert_int_equal(destroy_context(context), 0);
    assert_ptr_equal(rootball_open("cuda"), primary);
}

static void a_forked_child_is_told(void **state)
{
    (void)state;
    int value[1] = {0}, status;
    rootball_device *device = rootball_open("cuda");
    pid_t child = fork();
    if (child == 0)
        _exit(rootball_copyin(device, value, 1, rootball_plain) ||
              !strstr(rootball_last_error(), "forked"));
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    round_trip(device);
}

static void the_context_may_be_reset_after_the_device(void **state)
{
    (void)state;
    int value[1] = {0};
    rootball_device *device = rootball_open("cuda");
    assert_ok(rootball_reset(device));
    assert_int_equal(reset_primary(0), 0);
    assert_ptr_equal(rootball_open("cuda"), device);
    round_trip(device);

    assert_int_equal(reset_primary(0), 0);
    assert_null(rootball_copyin(device, value, 1, rootball_plain));
    assert_refused(rootball_last_status(), ROOTBALL_ERROR_DEVICE, "context was destroyed");
}

static int leftover[1];

/* Registered first, so it runs after the driver's own exit handler. */
static void delete_at_exit(void)
{
    if (rootball_delete(ROOTBALL_DEFAULT, leftover) != ROOTBALL_OK)
        _exit(EXIT_FAILURE);
}

static int exit_with_data(void)
{
    atexit(delete_at_exit);
    if (rootball_copyin(rootball_open("cuda"), leftover, 1, rootball_plain))
        return EXIT_SUCCESS;
    _exit(rbi_cuda_driver() ? EXIT_FAILURE : EXIT_SKIP);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "exit") == 0)
        return exit_with_data();
    if (!rbi_cuda_driver()) {
        printf("%s\n", rbi_cause());
        return EXIT_SKIP;
    }
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    *(void **)&create_context = dlsym(driver, "cuCtxCreate_v2");
    *(void **)&destroy_context = dlsym(driver, "cuCtxDestroy_v2");
    *(void **)&reset_primary = dlsym(driver, "cuDevicePrimaryCtxReset_v2");
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_thread_keeps_having_no_context),
                                       cmocka_unit_test(copies_wait_for_blocking_streams),
                                       cmocka_unit_test(copies_pass_other_streams),
                                       cmocka_unit_test(each_context_is_a_device),
                                       cmocka_unit_test(a_forked_child_is_told),
                                       cmocka_unit_test(the_context_may_be_reset_after_the_device)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
