/* The peers load the driver themselves, so that they share no code with what they are compared to.
 * Device addresses are passed as pointers, which is the same thing on a 64-bit host. */
#include "gpu.h"

#include "table.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define DRIVER_CALLS(X)                                                                            \
    X(cuInit, unsigned)                                                                            \
    X(cuDevicePrimaryCtxRetain, void **, int)                                                      \
    X(cuCtxSetCurrent, void *)                                                                     \
    X(cuMemAlloc_v2, void **, size_t)                                                              \
    X(cuMemAllocHost_v2, void **, size_t)                                                          \
    X(cuMemAllocManaged, void **, size_t, unsigned)                                                \
    X(cuMemGetInfo_v2, size_t *, size_t *)                                                         \
    X(cuMemFree_v2, void *)                                                                        \
    X(cuMemFreeHost, void *)                                                                       \
    X(cuMemcpyHtoD_v2, void *, const void *, size_t)                                               \
    X(cuMemcpyDtoH_v2, void *, const void *, size_t)                                               \
    X(cuMemcpyHtoDAsync_v2, void *, const void *, size_t, void *)                                  \
    X(cuMemcpyDtoHAsync_v2, void *, const void *, size_t, void *)                                  \
    X(cuMemPrefetchAsync, void *, size_t, int, void *)                                             \
    X(cuMemsetD8Async, void *, unsigned char, size_t, void *)                                      \
    X(cuStreamCreate, void **, unsigned)                                                           \
    X(cuStreamSynchronize, void *)                                                                 \
    X(cuModuleLoadData, void **, const void *)                                                     \
    X(cuModuleGetFunction, void **, void *, const char *)                                          \
    X(cuLaunchKernel, void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,          \
      unsigned, void *, void **, void **)

static struct {
#define DECLARE(name, ...) int (*name)(__VA_ARGS__);
    DRIVER_CALLS(DECLARE)
} driver;

#define CALL(name, ...) check(#name, driver.name(__VA_ARGS__))

enum { STREAM_NON_BLOCKING = 1, MEM_ATTACH_GLOBAL = 1, DEVICE_CPU = -1 };
enum { BLOCK_THREADS = 256, SUMS = 1024 };

/* A thread gets about this many of a record's values, with half a warp on each record at least. */
enum { VALUES_A_LANE = 32, LEAST_LANES = 16 };

static void *context;
static void *visit_records, *visit_tree;
static uint64_t *sums, *sums_on_device;

static void check(const char *call, int result)
{
    if (result != 0)
        bench_fail("%s failed with CUDA error %d", call, result);
}

static void *find_call(void *library, const char *name)
{
    void *call = dlsym(library, name);
    if (!call)
        bench_fail("the CUDA driver lacks %s", name);
    return call;
}

bool gpu_open(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        return false;
#define LOAD(name, ...) driver.name = (int (*)(__VA_ARGS__))find_call(library, #name);
    DRIVER_CALLS(LOAD)
    if (driver.cuInit(0) != 0)
        return false;
    CALL(cuDevicePrimaryCtxRetain, &context, 0);
    gpu_bind();
    void *module = NULL;
    CALL(cuModuleLoadData, &module, gpu_kernels);
    CALL(cuModuleGetFunction, &visit_records, module, "visit_records");
    CALL(cuModuleGetFunction, &visit_tree, module, "visit_tree");
    sums = gpu_allocate(PINNED_MEMORY, SUMS * sizeof *sums);
    sums_on_device = gpu_allocate(DEVICE_MEMORY, SUMS * sizeof *sums);
    return true;
}

void gpu_bind(void)
{
    static _Thread_local bool is_bound;
    if (context && !is_bound)
        CALL(cuCtxSetCurrent, context);
    is_bound = true;
}

/* Managed memory beyond what the card has free can hang it. */
static void check_room(size_t size)
{
    size_t available = 0;
    size_t total = 0;
    CALL(cuMemGetInfo_v2, &available, &total);
    if (size > available)
        bench_fail("the GPU has %zu bytes free, and %zu are needed", available, size);
}

void *gpu_allocate(enum memory memory, size_t size)
{
    void *address = NULL;
    if (!context) {
        address = malloc(size);
    } else if (memory == DEVICE_MEMORY) {
        CALL(cuMemAlloc_v2, &address, size);
    } else if (memory == PINNED_MEMORY) {
        CALL(cuMemAllocHost_v2, &address, size);
    } else {
        check_room(size);
        CALL(cuMemAllocManaged, &address, size, MEM_ATTACH_GLOBAL);
    }
    if (!address)
        bench_fail("out of memory");
    return address;
}

void gpu_free(enum memory memory, void *address)
{
    if (!context)
        free(address);
    else if (memory == PINNED_MEMORY)
        CALL(cuMemFreeHost, address);
    else
        CALL(cuMemFree_v2, address);
}

void gpu_send(void *to, const void *from, size_t size)
{
    if (context)
        CALL(cuMemcpyHtoD_v2, to, from, size);
    else
        memcpy(to, from, size);
}

void gpu_receive(void *to, const void *from, size_t size)
{
    if (context)
        CALL(cuMemcpyDtoH_v2, to, from, size);
    else
        memcpy(to, from, size);
}

void *gpu_open_stream(void)
{
    void *stream = NULL;
    if (context)
        CALL(cuStreamCreate, &stream, STREAM_NON_BLOCKING);
    return stream;
}

void gpu_start_send(void *stream, void *to, const void *from, size_t size)
{
    if (context)
        CALL(cuMemcpyHtoDAsync_v2, to, from, size, stream);
    else
        memcpy(to, from, size);
}

void gpu_start_receive(void *stream, void *to, const void *from, size_t size)
{
    if (context)
        CALL(cuMemcpyDtoHAsync_v2, to, from, size, stream);
    else
        memcpy(to, from, size);
}

void gpu_wait(void *stream)
{
    if (context)
        CALL(cuStreamSynchronize, stream);
}

void gpu_prefetch(void *managed, size_t size, bool to_device)
{
    CALL(cuMemPrefetchAsync, managed, size, to_device ? 0 : DEVICE_CPU, NULL);
    gpu_wait(NULL);
}

uint64_t gpu_visit(const struct structure *structure, void *root)
{
    if (!context)
        return structure_visit(structure, root, 1);
    uint64_t count = structure->count;
    uint64_t lanes = structure->tree ? 1 : LEAST_LANES;
    while (lanes * VALUES_A_LANE * sizeof(uint32_t) < structure->bytes / count)
        lanes *= 2;
    void *arguments[] = {&root, &count, &lanes, &sums_on_device};
    unsigned blocks = (unsigned)((count * lanes + BLOCK_THREADS - 1) / BLOCK_THREADS);
    CALL(cuMemsetD8Async, sums_on_device, 0, SUMS * sizeof *sums, NULL);
    CALL(cuLaunchKernel, structure->tree ? visit_tree : visit_records, blocks, 1, 1, BLOCK_THREADS,
         1, 1, 0, NULL, arguments, NULL);
    gpu_receive(sums, sums_on_device, SUMS * sizeof *sums);
    uint64_t sum = 0;
    for (size_t i = 0; i < SUMS; i++)
        sum += sums[i];
    return sum;
}
