/* NVIDIA's GPUs as accelerators. Each works in its primary context, which CUDA's runtime and its
 * libraries use too. A queue is a blocking stream and synchronous work goes on the legacy default
 * stream, so kernels order with the program's CUDA calls as those do with each other. */
#include "device/cuda_driver.h"
#include "runtime/openacc/accelerator.h"

#include <stdio.h>

/* Destructors may run after the driver's, when there is nothing left to wait for or to free. */
#define UNLESS_GONE(name, ...) check_unless_gone(rbi_cu.name(__VA_ARGS__), "cu" #name)

static rootball_status check_unless_gone(int result, const char *call)
{
    return result == RBI_CU_ERROR_DEINITIALIZED ? ROOTBALL_OK : rbi_cuda_check(result, call);
}

static rootball_status count_gpus(int *count)
{
    static _Atomic int known;
    *count = known;
    if (*count)
        return ROOTBALL_OK;
    const rootball_status status = rbi_count_devices("cuda", count);
    known = *count = RBI_MIN(*count, RBI_MOST_ACCELERATORS);
    return status;
}

static const char *describe(int number, acc_device_property_t property)
{
    static char names[RBI_MOST_ACCELERATORS][128], driver[32];
    int device, version;
    if (property == acc_property_name && !names[number][0] && !rbi_cu.DeviceGet(&device, number))
        rbi_cu.DeviceGetName(names[number], (int)sizeof *names, device);
    if (property == acc_property_driver && !driver[0] && !rbi_cu.DriverGetVersion(&version))
        (void)snprintf(driver, sizeof driver, "CUDA Driver %d.%d", version / 1000,
                       version % 1000 / 10);
    return property == acc_property_name     ? names[number]
           : property == acc_property_driver ? driver
                                             : "Nvidia";
}

static size_t total_memory(int number)
{
    int device;
    size_t total = 0;
    if (rbi_cu.DeviceGet(&device, number) == RBI_CU_SUCCESS)
        rbi_cu.DeviceTotalMem(&total, device);
    return total;
}

static size_t free_memory(const struct rbi_accelerator *accelerator)
{
    (void)accelerator;
    size_t available = 0, total;
    rbi_cu.MemGetInfo(&available, &total);
    return available;
}

/* Binding finds the context anew: the program may have reset the GPU since acc_shutdown. */
static rootball_status start(struct rbi_accelerator *accelerator)
{
    const struct rbi_backend *backend = rbi_device_backend(accelerator->device, NULL);
    const rootball_status status = backend->bind(accelerator->unit);
    if (status != ROOTBALL_OK)
        return status;
    backend->unbind(accelerator->unit);
    const struct rbi_memory memory = rbi_device_memory(accelerator->device);
    int processors = 1;
    accelerator->context = memory.context;
    accelerator->context_id = memory.context_id;
    accelerator->cuda_device = memory.number;
    accelerator->memory = total_memory(accelerator->number);
    rbi_cu.DeviceGetAttribute(&processors, RBI_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                              memory.number);
    accelerator->processors = (unsigned)processors;
    return ROOTBALL_OK;
}

static rootball_status allocate(const struct rbi_accelerator *accelerator, size_t size,
                                uintptr_t *address)
{
    (void)accelerator;
    return RBI_CUDA(MemAlloc, address, size);
}

static rootball_status release(uintptr_t address)
{
    return UNLESS_GONE(MemFree, address);
}

static rootball_status open_queue(const struct rbi_accelerator *accelerator,
                                  struct rbi_queue *queue)
{
    (void)accelerator;
    return UNLESS_GONE(StreamCreate, &queue->handle, 0);
}

static void close_queue(struct rbi_queue *queue)
{
    if (queue->handle && !queue->is_borrowed)
        rbi_cu.StreamDestroy(queue->handle);
    if (queue->scratch.start)
        rbi_cu.MemFree(queue->scratch.start);
    if (queue->copies.start)
        rbi_cu.MemFree(queue->copies.start);
    if (queue->results)
        rbi_cu.MemFreeHost(queue->results);
    queue->handle = queue->results = NULL;
    queue->scratch = queue->copies = (struct rbi_extent){0};
}

static rootball_status copy(const struct rbi_accelerator *accelerator, struct rbi_queue *queue,
                            enum rbi_direction direction, struct rbi_piece piece)
{
    (void)accelerator;
    return rbi_cuda_copy(direction, piece, queue->handle);
}

static rootball_status clear(const struct rbi_accelerator *accelerator, struct rbi_queue *queue,
                             struct rbi_extent bytes)
{
    (void)accelerator;
    return RBI_CUDA(MemsetD8Async, bytes.start, 0, bytes.size, queue->handle);
}

static rootball_status wait_for(struct rbi_queue *queue)
{
    return UNLESS_GONE(StreamSynchronize, queue->handle);
}

static rootball_status test(struct rbi_queue *queue, bool *done)
{
    const int result = rbi_cu.StreamQuery(queue->handle);
    *done = result != RBI_CU_ERROR_NOT_READY;
    return *done ? check_unless_gone(result, "cuStreamQuery") : ROOTBALL_OK;
}

static rootball_status mark(struct rbi_queue *queue, void **event)
{
    *event = NULL;
    const rootball_status status = UNLESS_GONE(EventCreate, event, RBI_CU_EVENT_DISABLE_TIMING);
    return status != ROOTBALL_OK ? status : UNLESS_GONE(EventRecord, *event, queue->handle);
}

static bool passed(void *event)
{
    if (rbi_cu.EventQuery(event) == RBI_CU_ERROR_NOT_READY)
        return false;
    rbi_cu.EventDestroy(event);
    return true;
}

/* The driver keeps a destroyed event for as long as a stream waits for it. */
static rootball_status order(struct rbi_queue *earlier, struct rbi_queue *later)
{
    void *event;
    rootball_status status = mark(earlier, &event);
    if (status == ROOTBALL_OK)
        status = UNLESS_GONE(StreamWaitEvent, later->handle, event, 0);
    if (event)
        rbi_cu.EventDestroy(event);
    return status;
}

const struct rbi_accelerator_kind rbi_gpu_accelerators = {.type = acc_device_nvidia,
                                                          .memory = RBI_MEMORY_CUDA,
                                                          .count = count_gpus,
                                                          .describe = describe,
                                                          .total_memory = total_memory,
                                                          .free_memory = free_memory,
                                                          .start = start,
                                                          .allocate = allocate,
                                                          .release = release,
                                                          .open_queue = open_queue,
                                                          .close_queue = close_queue,
                                                          .copy = copy,
                                                          .clear = clear,
                                                          .wait = wait_for,
                                                          .test = test,
                                                          .order = order,
                                                          .mark = mark,
                                                          .passed = passed};
