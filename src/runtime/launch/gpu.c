/* Runs a kernel on a GPU. In the common case that is two calls of the driver: the launch, and the
 * wait. A result that is not present is stored straight into pinned host memory, so it needs no
 * transfer; and the memory that a launch needs is its queue's, kept from the launches before. */
#include "device/cuda_driver.h"
#include "runtime/launch/gpu_modules.h"

#include <string.h>

enum { SCRATCH_SHARE = 16 }; /* of the GPU's memory, for private arrays */

/* ---- What the planner asks ---- */

static unsigned resident_blocks(void *context, unsigned variant, unsigned threads)
{
    const struct rbi_run *run = context;
    return rbi_resident_blocks(rbi_gpu_function_of(rbi_gpu_module_of(run), run, variant), threads);
}

bool rbi_read_gpu(void *context, uintptr_t address, void *to, size_t size)
{
    const struct rbi_run *run = context;
    struct rbi_extent block;
    void *before = rbi_accelerator_enter(run->accelerator);
    const bool has_read = !rbi_cu.MemGetAddressRange(&block.start, &block.size, address) &&
                          size <= block.start + block.size - address &&
                          !rbi_cu.MemcpyDtoHAsync(to, address, size, run->queue->handle) &&
                          !rbi_cu.StreamSynchronize(run->queue->handle);
    rbi_accelerator_leave(before);
    return has_read;
}

/* Memory that is no host data's copy is the program's own, as from cudaMalloc. */
static uintptr_t allocation(void *context, uintptr_t address)
{
    const struct rbi_run *run = context;
    uintptr_t start = 0;
    if (!rbi_find_host_allocation(run, address, &start))
        rbi_cu.MemGetAddressRange(&start, NULL, address);
    return start;
}

/* ---- The queue's memory ---- */

/* Freeing waits for the kernels that use the old memory. */
static rootball_status grow(struct rbi_queue *queue, struct rbi_extent *memory, size_t size)
{
    enum { LEAST = 64 << 10 };
    if (size <= memory->size)
        return ROOTBALL_OK;
    if (memory->start)
        rbi_cu.MemFree(memory->start);
    *memory = (struct rbi_extent){0};
    size = RBI_MAX(size + size / 8, LEAST);
    if (rbi_cu.MemAlloc(&memory->start, size) == RBI_CU_ERROR_OUT_OF_MEMORY)
        return rbi_fail(ROOTBALL_ERROR_MEMORY,
                        "the GPU has no room for the %zu bytes of this kernel's private data\n"
                        "  fix: make its private arrays smaller, or give it a lower num_gangs",
                        size);
    memory->size = memory->start ? size : 0;
    return RBI_CUDA(MemsetD8Async, memory->start, 0, RBI_SCRATCH_COUNTERS, queue->handle);
}

static rootball_status stage(const struct rbi_run *run)
{
    struct rbi_queue *queue = run->queue;
    rootball_status status = grow(queue, &queue->copies, run->copies_size);
    if (status == ROOTBALL_OK && run->results_size > RBI_STAGED_RESULT_BYTES)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                        "this construct changes too many variables that are not on the device\n"
                        "  fix: name them in a data construct around it");
    if (status == ROOTBALL_OK && run->results_size && !queue->results)
        status = RBI_CUDA(MemHostAlloc, &queue->results, RBI_STAGED_RESULT_BYTES,
                          RBI_CU_MEMHOST_PORTABLE | RBI_CU_MEMHOST_DEVICEMAP);
    rbi_place_staged(run, queue->copies.start, (uintptr_t)queue->results);
    for (size_t i = 0; i < run->staged_count && status == ROOTBALL_OK; i++) {
        const struct rbi_staged *staged = &run->staged[i];
        if (staged->is_result)
            memcpy(staged->pointers->to, staged->host, staged->size);
        else
            status = RBI_CUDA(MemcpyHtoDAsync, (uintptr_t)staged->pointers->to, staged->host,
                              staged->size, queue->handle);
    }
    return status;
}

/* What the kernel left as it was is not written: another thread may be reading it. */
static void take_results(const struct rbi_run *run)
{
    for (size_t i = 0; i < run->staged_count; i++) {
        const struct rbi_staged *staged = &run->staged[i];
        if (staged->is_result && memcmp(staged->host, staged->pointers->to, staged->size) != 0)
            memcpy(staged->host, staged->pointers->to, staged->size);
    }
}

/* ---- The launch ---- */

static rootball_status start_grid(struct rbi_gpu_module *module, const struct rbi_run *run,
                                  struct rbi_geometry *grid)
{
    void *function = rbi_gpu_function_of(module, run, grid->variant)->handle;
    void *parameters[] = {grid->parameters}, *stream = run->queue->handle;
    const unsigned blocks = grid->blocks / grid->groups;
    return grid->cooperative ? RBI_CUDA(LaunchCooperativeKernel, function, blocks, grid->groups, 1,
                                        grid->threads, 1, 1, 0, stream, parameters)
                             : RBI_CUDA(LaunchKernel, function, blocks, grid->groups, 1,
                                        grid->threads, 1, 1, 0, stream, parameters, NULL);
}

static rootball_status start(struct rbi_run *run)
{
    struct rbi_gpu_module *module = rbi_gpu_module_of(run);
    struct rbi_geometry grid;
    rootball_status status = run->staged_count ? stage(run) : ROOTBALL_OK;
    if (status != ROOTBALL_OK)
        return status;
    rbi_plan(
        run,
        (struct rbi_geometry_request){.machine = RBI_MACHINE_GPU,
                                      .schedule = run->kernel->code[RBI_MACHINE_GPU].schedule,
                                      .processors = run->accelerator->processors,
                                      .scratch_limit = run->accelerator->memory / SCRATCH_SHARE,
                                      .resident_blocks = resident_blocks,
                                      .read = rbi_read_gpu,
                                      .allocation = allocation},
        &grid);
    if ((status = grow(run->queue, &run->queue->scratch, grid.scratch_size)) != ROOTBALL_OK)
        return status;
    if (grid.scratch_size)
        rbi_set_scratch(&grid, run->queue->scratch.start);
    if (!run->kernel->global_count && !module->is_marking)
        return start_grid(module, run, &grid);
    pthread_mutex_lock(&module->lock);
    status = rbi_set_gpu_globals(module, run);
    status = status == ROOTBALL_OK ? start_grid(module, run, &grid) : status;
    pthread_mutex_unlock(&module->lock);
    return status;
}

/* A queued kernel with a result that is not present is waited for too, as a copy of that result to
 * pageable memory would be. */
rootball_status rbi_run_on_gpu(struct rbi_run *run, bool *is_fault)
{
    struct rbi_queue *queue = run->queue;
    void *before = rbi_accelerator_enter(run->accelerator);
    pthread_mutex_lock(&queue->lock);
    rootball_status status = start(run);
    if (!run->results_size)
        pthread_mutex_unlock(&queue->lock);
    if (status == ROOTBALL_OK && (run->results_size || queue->number == RBI_NO_QUEUE)) {
        status = RBI_CUDA(StreamSynchronize, queue->handle);
        *is_fault = status != ROOTBALL_OK;
    }
    if (run->results_size) {
        if (status == ROOTBALL_OK)
            take_results(run);
        pthread_mutex_unlock(&queue->lock);
    }
    rbi_accelerator_leave(before);
    return status;
}
