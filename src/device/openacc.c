/* The openacc kind of device: OpenACC's present table and queues, over the best way to its memory.
 * That is CUDA in the runtime's context for an NVIDIA card, the sim device for Rootball's plugin,
 * and otherwise acc_malloc and acc_memcpy. libgomp's errors are fatal, so all is checked first. */
#include "device/cuda_driver.h"
#include "device/openacc_runtime.h"
#include "device/sim_queues.h"

#include <stdio.h>

static struct rbi_sim_queue *(*_Atomic plugin)(int number);

void rbi_sim_attach_plugin(struct rbi_sim_queue *(*queue_numbered)(int number))
{
    plugin = queue_numbered;
}

/* The arguments and the result of a task, which may run on another thread. */
struct call {
    const void *host;
    uintptr_t address;
    size_t size;
    enum rbi_direction direction;
    struct rbi_piece piece;
    int queue;
    void *handle;
    bool done;
};

/* ---- Memory, by the standard's routines alone ---- */

static void malloc_task(void *context)
{
    struct call *call = context;
    call->address = (uintptr_t)rbi_oacc.malloc(call->size);
}

static rootball_status allocate(void *self, size_t size, uintptr_t *address)
{
    struct call call = {.size = size};
    RBI_TRY_DEVICE(rbi_on_openacc_device(self, malloc_task, &call));
    *address = call.address;
    return *address ? ROOTBALL_OK
                    : rbi_fail(ROOTBALL_ERROR_MEMORY,
                               "acc_malloc: the device is out of memory for %zu bytes", size);
}

static void release(void *self, uintptr_t address, size_t size)
{
    (void)size;
    rbi_on_openacc_device(self, rbi_oacc.free, (void *)address);
}

static void copy_task(void *context)
{
    const struct call *call = context;
    char *to = (char *)call->piece.to, *from = (char *)call->piece.from, buffer[16 << 10];
    if (call->direction == RBI_TO_DEVICE) {
        rbi_oacc.memcpy_to_device(to, from, call->piece.size);
    } else if (call->direction == RBI_TO_HOST) {
        rbi_oacc.memcpy_from_device(to, from, call->piece.size);
    } else { /* libgomp has no acc_memcpy_device */
        for (size_t at = 0, left = call->piece.size, size; left; at += size, left -= size) {
            size = left < sizeof buffer ? left : sizeof buffer;
            rbi_oacc.memcpy_from_device(buffer, from + at, size);
            rbi_oacc.memcpy_to_device(to + at, buffer, size);
        }
    }
}

static rootball_status copy(struct rbi_unit *unit, enum rbi_direction direction,
                            struct rbi_piece piece)
{
    return rbi_on_openacc_device(unit, copy_task,
                                 &(struct call){.direction = direction, .piece = piece});
}

/* ---- Queues. With CUDA they are streams, whose failures the driver reports and survives. ---- */

static void stream_task(void *context)
{
    struct call *call = context;
    call->handle = rbi_oacc.get_cuda_stream(call->queue);
}

/* NULL if the queue was never used, or the device has no streams. */
static void *stream_of(struct rbi_unit *unit, int queue)
{
    struct call call = {.queue = queue};
    if (unit->memory == RBI_MEMORY_CUDA && !rbi_cuda_gone())
        rbi_on_openacc_device(unit, stream_task, &call);
    return call.handle;
}

static rootball_status check_queue(int queue)
{
    if (queue >= RBI_NO_QUEUE)
        return ROOTBALL_OK;
    return rbi_fail(ROOTBALL_ERROR_ARGUMENT, "%d is not an OpenACC queue", queue);
}

static void queue_copy_task(void *context)
{
    const struct call *call = context;
    void (*enqueue)(void *, void *, size_t, int) = NULL;
    if (call->direction != RBI_WITHIN_DEVICE)
        enqueue = call->direction == RBI_TO_HOST ? rbi_oacc.memcpy_from_device_async
                                                 : rbi_oacc.memcpy_to_device_async;
    if (enqueue) {
        enqueue((void *)call->piece.to, (void *)call->piece.from, call->piece.size, call->queue);
    } else {
        rbi_oacc.wait(call->queue);
        copy_task(context);
    }
}

static rootball_status queue_copy(void *self, int queue, enum rbi_direction direction,
                                  struct rbi_piece piece)
{
    RBI_TRY_DEVICE(check_queue(queue));
    if (piece.size == 0)
        return ROOTBALL_OK;
    void *stream = stream_of(self, queue);
    if (stream || rbi_cuda_gone())
        return rbi_cuda_copy(direction, piece, stream);
    struct call call = {.queue = queue, .direction = direction, .piece = piece};
    return rbi_on_openacc_device(self, queue_copy_task, &call);
}

static void wait_task(void *context)
{
    rbi_oacc.wait(((struct call *)context)->queue);
}

static rootball_status queue_wait(void *self, int queue)
{
    struct rbi_unit *unit = self;
    RBI_TRY_DEVICE(check_queue(queue));
    if (unit->memory != RBI_MEMORY_CUDA)
        return rbi_on_openacc_device(unit, wait_task, &(struct call){.queue = queue});
    void *stream = stream_of(unit, queue);
    return stream ? RBI_CUDA(StreamSynchronize, stream) : ROOTBALL_OK;
}

static void wait_all_task(void *context)
{
    (void)context;
    rbi_oacc.wait_all();
}

static rootball_status wait_for_queues(void *self, enum rbi_wait what)
{
    return what == RBI_WAIT_EVERYTHING ? rbi_on_openacc_device(self, wait_all_task, NULL)
                                       : ROOTBALL_OK;
}

static rootball_status cuda_mark(void *self, int queue, void **mark)
{
    RBI_TRY_DEVICE(check_queue(queue));
    void *stream = stream_of(self, queue);
    *mark = self; /* stands for no work */
    if (!stream)
        return ROOTBALL_OK;
    RBI_TRY_DEVICE(RBI_CUDA(EventCreate, mark, RBI_CU_EVENT_DISABLE_TIMING));
    rootball_status status = RBI_CUDA(EventRecord, *mark, stream);
    if (status != ROOTBALL_OK)
        rbi_cu.EventDestroy(*mark);
    return status;
}

static bool cuda_passed(void *self, void *mark)
{
    if (mark == self || rbi_cuda_gone())
        return true;
    if (rbi_cu.EventQuery(mark) == RBI_CU_ERROR_NOT_READY)
        return false;
    rbi_cu.EventDestroy(mark);
    return true;
}

static void sim_mark_task(void *context)
{
    struct call *call = context;
    call->handle = rbi_sim_queue_mark(plugin(call->queue));
}

static rootball_status sim_mark(void *self, int queue, void **mark)
{
    struct call call = {.queue = queue};
    RBI_TRY_DEVICE(check_queue(queue));
    RBI_TRY_DEVICE(rbi_on_openacc_device(self, sim_mark_task, &call));
    *mark = call.handle;
    return ROOTBALL_OK;
}

static bool sim_passed(void *self, void *mark)
{
    (void)self;
    return rbi_sim_mark_passed(mark);
}

/* The standard has no events, so this mark is the queue, and passes when that is empty. */
static rootball_status plain_mark(void *self, int queue, void **mark)
{
    (void)self;
    *mark = (void *)((intptr_t)queue - RBI_NO_QUEUE + 1);
    return check_queue(queue);
}

static void test_task(void *context)
{
    struct call *call = context;
    call->done = rbi_oacc.async_test(call->queue) != 0;
}

static bool plain_passed(void *self, void *mark)
{
    struct call call = {.queue = (int)((intptr_t)mark + RBI_NO_QUEUE - 1)};
    rbi_on_openacc_device(self, test_task, &call);
    return call.done;
}

/* ---- The runtime's present table ---- */

static void publish_task(void *context)
{
    struct call *call = context;
    const char *host = call->host;
    call->done = !rbi_oacc.is_present(host, 1) && !rbi_oacc.is_present(host + call->size - 1, 1);
    if (call->done)
        rbi_oacc.map_data(host, (void *)call->address, call->size);
}

static rootball_status publish(void *self, const void *host, uintptr_t address, size_t size)
{
    struct call call = {.host = host, .address = address, .size = size};
    if (size == 0)
        return ROOTBALL_OK;
    RBI_TRY_DEVICE(rbi_on_openacc_device(self, publish_task, &call));
    if (call.done)
        return ROOTBALL_OK;
    return rbi_fail(ROOTBALL_ERROR_PARTIAL,
                    "an OpenACC data clause has put some of these bytes on the device already\n"
                    "  fix: enter the structure first, and let the clause find it present");
}

static void withdraw_task(void *host)
{
    if (rbi_oacc.is_present(host, 1)) /* acc_shutdown empties the table */
        rbi_oacc.unmap_data(host);
}

static void withdraw(void *self, const void *host)
{
    if (!rbi_cuda_gone())
        rbi_on_openacc_device(self, withdraw_task, (void *)host);
}

static void find_task(void *context)
{
    struct call *call = context;
    if (rbi_oacc.is_present(call->host, call->size ? call->size : 1))
        call->address = (uintptr_t)rbi_oacc.deviceptr(call->host);
}

static uintptr_t find_foreign(void *self, const void *host, size_t size)
{
    struct call call = {.host = host, .size = size};
    rbi_on_openacc_device(self, find_task, &call);
    return call.address;
}

/* ---- The kind ---- */

static rootball_status check_type(int type)
{
    if (type > RBI_GOMP_HOST)
        return ROOTBALL_OK;
    return rbi_fail(ROOTBALL_ERROR_NO_DEVICE,
                    "OpenACC runs kernels on the host here, in the host's own memory: it found no "
                    "GPU, or ACC_DEVICE_TYPE says host\n"
                    "  fix: to run with no GPU, link the sim plugin (pkg-config rootball-sim), or "
                    "build with rootball-cc --acc=sim");
}

/* Giving the thread a device would start GPU 0, so that happens only if the default is the host,
 * in case another thread has chosen otherwise. */
static int type_to_choose_from(void)
{
    int type = rbi_oacc.get_device_type();
    return type > RBI_GOMP_HOST ? type : rbi_openacc_type();
}

static rootball_status count_devices(int *count)
{
    RBI_TRY_DEVICE(rbi_load_openacc());
    int type = type_to_choose_from();
    *count = rbi_oacc.get_num_devices(type);
    return check_type(type);
}

static rootball_status identify(int *number, uint64_t *variant)
{
    RBI_TRY_DEVICE(rbi_load_openacc());
    int type = rbi_openacc_type();
    *variant = (uint64_t)type;
    if (*number == RBI_CURRENT)
        *number = rbi_oacc.get_device_num(type);
    return check_type(type);
}

static void context_task(void *context)
{
    *(void **)context = rbi_oacc.get_current_cuda_context();
}

static rootball_status find_context(struct rbi_unit *unit, void **context)
{
    RBI_TRY_DEVICE(rbi_on_openacc_device(unit, context_task, context));
    return *context
               ? ROOTBALL_OK
               : rbi_fail(ROOTBALL_ERROR_NO_DEVICE, "openacc:%d has no CUDA context", unit->number);
}

static void use_standard_memory(struct rbi_unit *unit)
{
    rbi_use_opaque_memory(unit);
    unit->backend.allocate = allocate;
    unit->backend.release = release;
    unit->copy = copy;
    const char *name = NULL;
    if (rbi_oacc.get_property_string)
        name = rbi_oacc.get_property_string(unit->number, (int)unit->variant, RBI_GOMP_NAME);
    snprintf(unit->description, sizeof unit->description, "%s", name ? name : "OpenACC device");
}

static rootball_status set_up(struct rbi_unit *unit)
{
    struct rbi_backend *backend = &unit->backend;
    void *context = NULL;
    if (rbi_oacc.get_current_cuda_context && rbi_oacc.get_cuda_stream)
        RBI_TRY_DEVICE(rbi_on_openacc_device(unit, context_task, &context));

    if (context) {
        RBI_TRY_DEVICE(rbi_use_cuda_memory(unit, find_context));
        backend->queue_mark = cuda_mark;
        backend->queue_passed = cuda_passed;
    } else if (plugin && unit->variant == RBI_GOMP_SIM) {
        rbi_use_sim_memory(unit, unit->number);
        backend->queue_mark = sim_mark;
        backend->queue_passed = sim_passed;
    } else {
        use_standard_memory(unit);
        backend->queue_mark = plain_mark;
        backend->queue_passed = plain_passed;
    }
    if (!backend->wait)
        backend->wait = wait_for_queues;
    backend->queue_copy = queue_copy;
    backend->queue_wait = queue_wait;
    backend->publish = publish;
    backend->withdraw = withdraw;
    backend->find_foreign = find_foreign;
    return ROOTBALL_OK;
}

static void select_number(int number)
{
    rbi_oacc.set_device_num(number, type_to_choose_from());
}

const struct rbi_kind rbi_openacc_kind = {"openacc", count_devices, identify, set_up,
                                          .select_number = select_number};
