// Kernels beside the program's own calls of CUDA's driver.
// modes: gpu
#include "../../cli/runtime/data/check.h"

#include <dlfcn.h>

enum { N = 1 << 22, NON_BLOCKING = 1 };

#define CU(name, ...) CHECK(((int (*)())dlsym(dlopen("libcuda.so.1", RTLD_LAZY), name))(__VA_ARGS__) == 0)

static long total(const int *p, int queue)
{
    long sum = 0;
    #pragma acc parallel loop deviceptr(p) reduction(+:sum) async(queue)
    for (int i = 0; i < N; i++)
        sum += p[i];
    acc_wait(queue);
    return sum;
}

static int depth(int n)
{
    volatile int frame[16] = {n};
    return n ? 1 + depth(frame[0] - 1) + frame[1] : 0;
}

int main(void)
{
    void *context, *current, *own;
    int *p = acc_malloc(N * sizeof *p), last = 0;
    CU("cuDevicePrimaryCtxRetain", &context, *(int *)acc_get_current_cuda_device());
    CU("cuCtxGetCurrent", &current);
    CHECK(context == acc_get_current_cuda_context() && context == current);

    CU("cuMemsetD32Async", p, 1, (size_t)N, NULL);
    CHECK(total(p, acc_async_sync) == N);
    CU("cuMemsetD32Async", p, 2, (size_t)N, acc_get_cuda_stream(1));
    CHECK(total(p, 1) == 2L * N);
    CU("cuStreamCreate", &own, NON_BLOCKING);
    CHECK(acc_set_cuda_stream(1, own) && acc_get_cuda_stream(1) == own);
    CU("cuMemsetD32Async", p, 3, (size_t)N, own);
    CHECK(total(p, 1) == 3L * N);

    #pragma acc parallel loop deviceptr(p) async(2)
    for (int i = 0; i < N; i++)
        p[i] = i;
    CU("cuMemcpyDtoH_v2", &last, p + N - 1, sizeof last);
    CHECK(last == N - 1);

    /* A launch uses its own context, and leaves the program's current. */
    CU("cuCtxCreate_v2", &own, 0, 0);
    CHECK(total(p, acc_async_sync) == (long)N * (N - 1) / 2);
    CU("cuCtxGetCurrent", &current);
    CHECK(current == own);
    CU("cuCtxDestroy_v2", own);

    /* More stack and heap than CUDA gives by default. */
    printf("o");
    #pragma acc serial copy(last)
    {
        volatile char *block = malloc(64 << 20);
        last = depth(50) + (block != NULL);
        free((void *)block);
        printf("k");
    }
    CHECK(last == 51);

    acc_free(p);
    acc_shutdown(acc_device_nvidia);
    CU("cuDevicePrimaryCtxReset_v2", 0);
    #pragma acc serial
    printf("\n");
}
