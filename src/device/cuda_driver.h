/* NVIDIA's driver API, loaded at run time, so that neither building nor starting needs CUDA.
 * One list gives the table of pointers and its loader. Handles are void *, and results are int. */
#ifndef ROOTBALL_DEVICE_CUDA_DRIVER_H
#define ROOTBALL_DEVICE_CUDA_DRIVER_H

#include "base/report.h"

#include <stdbool.h>

/* CALL(name after "cu", the symbol's suffix, parameters). CUDA 10's driver has all of these. */
#define RBI_CUDA_CALLS(CALL)                                                                       \
    CALL(Init, "", unsigned flags)                                                                 \
    CALL(GetErrorName, "", int result, const char **text)                                          \
    CALL(GetErrorString, "", int result, const char **text)                                        \
    CALL(DeviceGet, "", int *device, int ordinal)                                                  \
    CALL(DeviceGetCount, "", int *count)                                                           \
    CALL(DeviceGetName, "", char *name, int size, int device)                                      \
    CALL(DeviceGetAttribute, "", int *value, int attribute, int device)                            \
    CALL(DevicePrimaryCtxRetain, "", void **context, int device)                                   \
    CALL(DevicePrimaryCtxGetState, "", int device, unsigned *flags, int *active)                   \
    CALL(CtxGetCurrent, "", void **context)                                                        \
    CALL(CtxSetCurrent, "", void *context)                                                         \
    CALL(CtxGetDevice, "", int *device)                                                            \
    CALL(CtxPushCurrent, "_v2", void *context)                                                     \
    CALL(CtxPopCurrent, "_v2", void **context)                                                     \
    CALL(CtxSynchronize, "", void)                                                                 \
    CALL(MemGetInfo, "_v2", size_t *available, size_t *total)                                      \
    CALL(MemAlloc, "_v2", uintptr_t *address, size_t size)                                         \
    CALL(MemAllocManaged, "", uintptr_t *address, size_t size, unsigned flags)                     \
    CALL(MemFree, "_v2", uintptr_t address)                                                        \
    CALL(MemHostAlloc, "", void **memory, size_t size, unsigned flags)                             \
    CALL(MemFreeHost, "", void *memory)                                                            \
    CALL(MemHostRegister, "_v2", void *memory, size_t size, unsigned flags)                        \
    CALL(MemHostUnregister, "", void *memory)                                                      \
    CALL(MemPrefetchAsync, "", uintptr_t address, size_t size, int device, void *stream)           \
    CALL(MemcpyHtoD, "_v2", uintptr_t to, const void *from, size_t size)                           \
    CALL(MemcpyDtoH, "_v2", void *to, uintptr_t from, size_t size)                                 \
    CALL(MemcpyHtoDAsync, "_v2", uintptr_t to, const void *from, size_t size, void *stream)        \
    CALL(MemcpyDtoHAsync, "_v2", void *to, uintptr_t from, size_t size, void *stream)              \
    CALL(MemcpyDtoDAsync, "_v2", uintptr_t to, uintptr_t from, size_t size, void *stream)          \
    CALL(PointerGetAttributes, "", unsigned count, const int *attributes, void **values,           \
         uintptr_t address)                                                                        \
    CALL(StreamCreate, "", void **stream, unsigned flags)                                          \
    CALL(StreamDestroy, "_v2", void *stream)                                                       \
    CALL(StreamSynchronize, "", void *stream)                                                      \
    CALL(EventCreate, "", void **event, unsigned flags)                                            \
    CALL(EventDestroy, "_v2", void *event)                                                         \
    CALL(EventRecord, "", void *event, void *stream)                                               \
    CALL(EventQuery, "", void *event)                                                              \
    CALL(DriverGetVersion, "", int *version)                                                       \
    CALL(DeviceTotalMem, "_v2", size_t *total, int device)                                         \
    CALL(CtxGetLimit, "", size_t *value, int limit)                                                \
    CALL(CtxSetLimit, "", int limit, size_t value)                                                 \
    CALL(MemGetAddressRange, "_v2", uintptr_t *start, size_t *size, uintptr_t address)             \
    CALL(MemsetD8Async, "", uintptr_t address, unsigned char value, size_t size, void *stream)     \
    CALL(StreamQuery, "", void *stream)                                                            \
    CALL(StreamWaitEvent, "", void *stream, void *event, unsigned flags)                           \
    CALL(ModuleLoadDataEx, "", void **module, const void *image, unsigned count, int *options,     \
         void **values)                                                                            \
    CALL(ModuleGetGlobal, "_v2", uintptr_t *address, size_t *size, void *module, const char *name) \
    CALL(FuncGetAttribute, "", int *value, int attribute, void *function)                          \
    CALL(OccupancyMaxActiveBlocksPerMultiprocessor, "", int *blocks, void *function, int threads,  \
         size_t shared_bytes)                                                                      \
    CALL(LaunchCooperativeKernel, "", void *function, unsigned grid_x, unsigned grid_y,            \
         unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,                    \
         unsigned shared_bytes, void *stream, void **parameters)                                   \
    CALL(LinkCreate, "_v2", unsigned count, int *options, void **values, void **link)              \
    CALL(LinkAddData, "_v2", void *link, int type, const void *data, size_t size,                  \
         const char *name, unsigned count, int *options, void **values)                            \
    CALL(LinkComplete, "", void *link, void **cubin, size_t *size)                                 \
    CALL(LinkDestroy, "", void *link)                                                              \
    CALL(ModuleLoadData, "", void **module, const void *image)                                     \
    CALL(ModuleUnload, "", void *module)                                                           \
    CALL(ModuleGetFunction, "", void **function, void *module, const char *name)                   \
    CALL(LaunchKernel, "", void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,      \
         unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,              \
         void *stream, void **parameters, void **extra)

struct rbi_cuda_driver {
#define RBI_CUDA_MEMBER(name, suffix, ...) int (*name)(__VA_ARGS__);
    RBI_CUDA_CALLS(RBI_CUDA_MEMBER)
#undef RBI_CUDA_MEMBER
    int (*CtxGetId)(void *context, unsigned long long *id); /* NULL before CUDA 12 */
    int (*CtxRecordEvent)(void *context, void *event);      /* NULL before CUDA 12.5 */
};

/* The values of cuda.h's names, without their prefix. */
enum {
    RBI_CU_SUCCESS = 0,
    RBI_CU_ERROR_OUT_OF_MEMORY = 2,
    RBI_CU_ERROR_DEINITIALIZED = 4,
    RBI_CU_ERROR_STUB_LIBRARY = 34,
    RBI_CU_ERROR_NO_DEVICE = 100,
    RBI_CU_ERROR_NOT_READY = 600,
    RBI_CU_ERROR_ILLEGAL_ADDRESS = 700,
    RBI_CU_ERROR_MISALIGNED_ADDRESS = 716,
    RBI_CU_ERROR_INVALID_ADDRESS_SPACE = 717,

    RBI_CU_STREAM_NON_BLOCKING = 1,
    RBI_CU_EVENT_DISABLE_TIMING = 2,
    RBI_CU_MEM_ATTACH_GLOBAL = 1,
    RBI_CU_MEMHOST_PORTABLE = 1, /* both for cuMemHostAlloc and cuMemHostRegister */
    RBI_CU_MEMHOST_DEVICEMAP = 2,
    RBI_CU_DEVICE_CPU = -1,

    RBI_CU_POINTER_ATTRIBUTE_CONTEXT = 1,
    RBI_CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
    RBI_CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
    RBI_CU_MEMORYTYPE_DEVICE = 2,

    RBI_CU_LIMIT_STACK_SIZE = 0,
    RBI_CU_LIMIT_MALLOC_HEAP_SIZE = 2,
    RBI_CU_JIT_ERROR_LOG_BUFFER = 5,
    RBI_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
    RBI_CU_JIT_GENERATE_LINE_INFO = 13,
    RBI_CU_JIT_INPUT_PTX = 1,
    RBI_CU_JIT_INPUT_FATBINARY = 2,
    RBI_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,

    RBI_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    RBI_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR = 39,
    RBI_CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM = 91
};

/* Fills rbi_cu, once, and calls nothing in the driver. False if there is none, or it is too old. */
RBI_SHARED bool rbi_cuda_load(void);

/* Loads and initializes the driver, once. Without a driver or a GPU it returns NULL, after
 * rbi_fail(ROOTBALL_ERROR_NO_DEVICE) with the reason. */
RBI_SHARED const struct rbi_cuda_driver *rbi_cuda_driver(void);

/* After that has failed: the reason if a driver is installed, and otherwise NULL. */
RBI_SHARED const char *rbi_cuda_refusal(void);

/* OK for success; otherwise rbi_fail() with the name of the `call` and the driver's words. */
RBI_SHARED rootball_status rbi_cuda_check(int result, const char *call);

/* Whether that has been told of a kernel that used a bad address. */
RBI_SHARED bool rbi_cuda_saw_bad_address(void);

/* The table, for code that runs only after one of the first two has succeeded. */
RBI_SHARED extern struct rbi_cuda_driver rbi_cu;

/* RBI_CUDA(StreamSynchronize, stream) calls the driver and gives a rootball_status. */
#define RBI_CUDA(name, ...) rbi_cuda_check(rbi_cu.name(__VA_ARGS__), "cu" #name)

#endif
