/* The sim devices as accelerators. They have the type of AMD's, as they do under the plugin. */
#include "device/sim_queues.h"
#include "runtime/openacc/accelerator.h"

#include <stdlib.h>

static rootball_status count_devices(int *count)
{
    return rbi_count_devices("sim", count);
}

static const char *describe(int number, acc_device_property_t property)
{
    (void)number;
    return property == acc_property_name     ? "sim"
           : property == acc_property_driver ? rootball_version()
                                             : "Rootball";
}

static size_t total_memory(int number)
{
    (void)number;
    return rbi_sim_capacity();
}

static size_t free_memory(const struct rbi_accelerator *accelerator)
{
    return rbi_sim_capacity() - rbi_sim_usage(accelerator->number).bytes;
}

static rootball_status allocate(const struct rbi_accelerator *accelerator, size_t size,
                                uintptr_t *address)
{
    return rbi_sim_malloc(accelerator->number, size, address);
}

static rootball_status release(uintptr_t address)
{
    struct rbi_sim_block block;
    if (!rbi_sim_find(address, &block) || block.start != address)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT, "no sim device has an allocation to free at %p",
                        (void *)address);
    rbi_sim_device_call(block.number, rbi_sim_free, (void *)address);
    return ROOTBALL_OK;
}

static rootball_status open_queue(const struct rbi_accelerator *accelerator,
                                  struct rbi_queue *queue)
{
    queue->handle = rbi_sim_queue_create(accelerator->number);
    return ROOTBALL_OK;
}

static void close_queue(struct rbi_queue *queue)
{
    if (queue->handle)
        rbi_sim_queue_destroy(queue->handle);
}

static rootball_status copy(const struct rbi_accelerator *accelerator, struct rbi_queue *queue,
                            enum rbi_direction direction, struct rbi_piece piece)
{
    const rootball_status status = rbi_sim_check_transfer(direction, &piece, 1);
    if (status == ROOTBALL_OK)
        rbi_sim_submit((struct rbi_work){.kind = RBI_WORK_COPY,
                                         .device = accelerator->number,
                                         .queue = queue->number,
                                         .direction = direction,
                                         .piece = piece},
                       queue->handle);
    return status;
}

/* As a copy, which the checker understands. A queue keeps its own zeros. */
static rootball_status clear(const struct rbi_accelerator *accelerator, struct rbi_queue *queue,
                             struct rbi_extent bytes)
{
    void *zeros = rbi_sim_calloc(bytes.size);
    const rootball_status status =
        copy(accelerator, queue, RBI_TO_DEVICE,
             (struct rbi_piece){bytes.start, (uintptr_t)zeros, bytes.size});
    free(zeros);
    return status;
}

static rootball_status wait_for(struct rbi_queue *queue)
{
    if (queue->handle)
        rbi_sim_queue_wait(queue->handle);
    return ROOTBALL_OK;
}

static rootball_status test(struct rbi_queue *queue, bool *done)
{
    *done = rbi_sim_queue_test(queue->handle);
    return ROOTBALL_OK;
}

static rootball_status order(struct rbi_queue *earlier, struct rbi_queue *later)
{
    rbi_sim_queue_order(earlier->handle, later->handle);
    return ROOTBALL_OK;
}

static rootball_status mark(struct rbi_queue *queue, void **flag)
{
    *flag = rbi_sim_queue_mark(queue->handle);
    return ROOTBALL_OK;
}

const struct rbi_accelerator_kind rbi_sim_accelerators = {.type = acc_device_radeon,
                                                          .memory = RBI_MEMORY_SIM,
                                                          .count = count_devices,
                                                          .describe = describe,
                                                          .total_memory = total_memory,
                                                          .free_memory = free_memory,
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
                                                          .passed = rbi_sim_mark_passed};
