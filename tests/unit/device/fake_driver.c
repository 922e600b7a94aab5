/* A libcuda.so.1 with contexts, memory and copies on the CPU, and no kernels, so that the cuda back
 * end's bookkeeping is tested without a GPU. cuInit returns the number in FAKE_CUDA_INIT, or says
 * that there is no GPU. Like the real one, it shuts down in an exit handler. */
#include "fake_driver.h"
#include "device/cuda_driver.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_CONTEXT = 201, DESTROYED = 709, MEMORY = 1 << 28, DEPTH = 16, ALIGNMENT = 256 };

static struct context {
    unsigned long long id; /* 0 unless it is alive */
} primary, created;
static unsigned long long last_id;
static bool shut_down;
static _Thread_local struct context *stack[DEPTH];
static _Thread_local int top;
static _Alignas(ALIGNMENT) char memory[MEMORY];
static size_t used;

void (*fake_listener)(const char *call, const char *detail);
static _Thread_local char detail[64];

static void tell(const char *call)
{
    if (fake_listener)
        fake_listener(call, detail);
    detail[0] = '\0';
}

#define NEEDS_DRIVER                                                                               \
    tell(__func__);                                                                                \
    if (shut_down)                                                                                 \
    return RBI_CU_ERROR_DEINITIALIZED
#define NEEDS_CONTEXT                                                                              \
    NEEDS_DRIVER;                                                                                  \
    if (!stack[top] || !stack[top]->id)                                                            \
    return INVALID_CONTEXT

/* A call that checks its need, evaluates `effect` and succeeds. */
#define CALL(name, need, effect, ...)                                                              \
    RBI_SHARED int name(__VA_ARGS__)                                                               \
    {                                                                                              \
        NEEDS_##need;                                                                              \
        effect;                                                                                    \
        return RBI_CU_SUCCESS;                                                                     \
    }

static void shut_driver_down(void)
{
    shut_down = true;
}

RBI_SHARED int cuInit(void)
{
    const char *result = getenv("FAKE_CUDA_INIT");
    tell(__func__);
    atexit(shut_driver_down);
    return result ? (int)strtol(result, NULL, 10) : RBI_CU_ERROR_NO_DEVICE;
}

static struct context *start(struct context *context)
{
    context->id = context->id ? context->id : ++last_id;
    return context;
}

RBI_SHARED int cuCtxGetId(const struct context *context, unsigned long long *id)
{
    NEEDS_DRIVER;
    *id = context->id;
    return *id ? RBI_CU_SUCCESS : DESTROYED;
}

static int allocate(char **address, size_t size)
{
    if (size > MEMORY - used)
        return RBI_CU_ERROR_OUT_OF_MEMORY;
    *address = memory + used;
    used += (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return RBI_CU_SUCCESS;
}

RBI_SHARED int cuMemAlloc_v2(char **address, size_t size)
{
    NEEDS_CONTEXT;
    return allocate(address, size);
}

RBI_SHARED int cuMemAllocManaged(char **address, size_t size, unsigned flags)
{
    snprintf(detail, sizeof detail, "(%zu MB, flags %u)", size >> 20, flags);
    NEEDS_CONTEXT;
    return allocate(address, size);
}

RBI_SHARED int cuMemPrefetchAsync(const char *address, size_t size, int device, void *stream)
{
    snprintf(detail, sizeof detail, "(%zu MB, device %d, stream %zu)", size >> 20, device,
             (size_t)stream);
    NEEDS_CONTEXT;
    return (size_t)(address - memory) < used ? RBI_CU_SUCCESS : FAKE_NOT_SUPPORTED;
}

static void classify(unsigned count, const int *attributes, unsigned **values, uintptr_t address)
{
    for (unsigned i = 0; i < count; i++)
        if (attributes[i] == RBI_CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            *values[i] = address - (uintptr_t)memory < MEMORY ? RBI_CU_MEMORYTYPE_DEVICE : 0;
}

/* Each takes only the leading parameters that it uses. */
CALL(cuDeviceGet, DRIVER, *device = ordinal, int *device, int ordinal)
CALL(cuDeviceGetCount, DRIVER, *count = 1, int *count)
CALL(cuDeviceGetName, DRIVER, memcpy(name, "fake", sizeof "fake"), char *name)
CALL(cuDeviceGetAttribute, DRIVER, *value = 1, int *value)
CALL(cuDevicePrimaryCtxRetain, DRIVER, *context = start(&primary), void **context)
CALL(cuDevicePrimaryCtxReset_v2, DRIVER, primary.id = 0, void)
CALL(cuDevicePrimaryCtxGetState, DRIVER, (*flags = (unsigned)device, *active = primary.id != 0),
     int device, unsigned *flags, int *active)
CALL(cuCtxCreate_v2, DRIVER, *context = stack[++top] = start(&created), void **context)
CALL(cuCtxDestroy_v2, DRIVER, (top -= stack[top] == context, context->id = 0),
     struct context *context)
CALL(cuCtxGetCurrent, DRIVER, *context = stack[top], void **context)
CALL(cuCtxSetCurrent, DRIVER, stack[top] = context, void *context)
CALL(cuCtxPushCurrent_v2, DRIVER, stack[++top] = context, void *context)
CALL(cuCtxPopCurrent_v2, DRIVER, *context = stack[top--], void **context)
CALL(cuCtxGetDevice, CONTEXT, *device = 0, int *device)
CALL(cuCtxSynchronize, CONTEXT, , void)
CALL(cuMemGetInfo_v2, CONTEXT, (*left = MEMORY - used, *total = MEMORY), size_t *left,
     size_t *total)
CALL(cuMemFree_v2, CONTEXT, , void)
CALL(cuMemHostRegister_v2, CONTEXT, , void)
CALL(cuMemHostUnregister, CONTEXT, , void)
CALL(cuPointerGetAttributes, DRIVER, classify(count, attributes, values, address), unsigned count,
     const int *attributes, unsigned **values, uintptr_t address)
CALL(cuStreamCreate, CONTEXT, *stream = stack[top], void **stream)
CALL(cuStreamDestroy_v2, CONTEXT, , void)
CALL(cuStreamSynchronize, CONTEXT, , void)

#define COPY(name) CALL(name, CONTEXT, memcpy(to, from, size), void *to, void *from, size_t size)
COPY(cuMemcpyHtoD_v2)
COPY(cuMemcpyDtoH_v2)
COPY(cuMemcpyHtoDAsync_v2)
COPY(cuMemcpyDtoHAsync_v2)
COPY(cuMemcpyDtoDAsync_v2)
