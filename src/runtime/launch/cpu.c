/* Runs a grid on the CPU. A GPU's threads become tasks that take turns; see fibers.h.
 *
 * On sim, blocks and threads start in a scrambled order, the same on every run, so that a loop
 * which is not really parallel gives a wrong answer here too. A kernel ends on the host thread that
 * starts it, so that thread's scratch and shared memory serve all queues. */
#include "runtime/launch/cpu.h"

#include "runtime/allocations/heap.h"
#include "runtime/hooks.h"
#include "runtime/launch/fibers.h"

#include <sched.h>
#include <string.h>
#include <sys/mman.h>

/* Blocks that are alive at once, on one host thread. */
struct batch {
    const struct rbi_cpu_grid *grid;
    unsigned first, stride, count;
    void (*yield)(void);
};

static RBI_THREAD_LOCAL struct {
    struct rbi_extent scratch, shared;
    const struct rbi_cpu_grid *grid; /* that is running */
} own;

static pthread_key_t thread_key;

static void unmap(struct rbi_extent *memory)
{
    if (memory->size)
        munmap((void *)memory->start, memory->size);
    *memory = (struct rbi_extent){0};
}

static void end_thread(void *unused)
{
    (void)unused;
    unmap(&own.scratch);
    unmap(&own.shared);
}

static void make_key(void)
{
    pthread_key_create(&thread_key, end_thread);
}

static void grow(struct rbi_extent *memory, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (size <= memory->size)
        return;
    pthread_once(&once, make_key);
    pthread_setspecific(thread_key, &own);
    unmap(memory);
    *memory = (struct rbi_extent){(uintptr_t)rbi_acc_map(size), size};
}

void rbi_plan_cpu_grid(struct rbi_run *run, struct rbi_geometry_request request,
                       struct rbi_cpu_grid *grid)
{
    const struct rbi_kernel_code *code =
        &run->kernel->code[run->accelerator ? RBI_MACHINE_SIM : RBI_MACHINE_HOST];
    request.schedule = code->schedule;
    request.scratch_limit = RBI_CPU_SCRATCH_LIMIT;
    rbi_plan(run, request, &grid->geometry);
    grid->kernel = (rbi_cpu_kernel *)(uintptr_t)code->variants[grid->geometry.variant];
    grid->use_globals = run->kernel->global_count ? run->image->use_globals : NULL;
    grid->is_simulated = run->accelerator;
    grid->marks = run->marks;
    grid->size = rbi_cpu_grid_size(run);
    for (size_t i = 0; i < run->kernel->global_count; i++)
        grid->globals[run->kernel->globals[i]] = run->globals[run->kernel->globals[i]];
}

void rbi_give_scratch(struct rbi_cpu_grid *grid)
{
    if (!grid->geometry.scratch_size)
        return;
    grow(&own.scratch, grid->geometry.scratch_size);
    rbi_set_scratch(&grid->geometry, own.scratch.start);
}

/* A permutation of the numbers below `count`, since no count is a multiple of this prime. */
static size_t scrambled(const struct rbi_cpu_grid *grid, size_t index, size_t count)
{
    return grid->is_simulated ? (index + 1) * UINT64_C(4294967291) % count : index;
}

static void run_thread(void *context, size_t index)
{
    const struct batch *batch = context;
    const struct rbi_geometry *geometry = &batch->grid->geometry;
    index = scrambled(batch->grid, index, (size_t)batch->count * geometry->threads);
    const unsigned block = (unsigned)(index / geometry->threads);
    const unsigned in_grid = batch->first + block * batch->stride;
    const unsigned in_group = geometry->blocks / geometry->groups;
    const struct rbi_thread self = {
        .thread = (unsigned)(index % geometry->threads),
        .threads = geometry->threads,
        .block = in_grid % in_group,
        .blocks = in_group,
        .group = in_grid / in_group,
        .shared = (void *)(own.shared.start + (size_t)block * RBI_SHARED_BYTES),
        .yield = batch->yield};
    batch->grid->kernel(geometry->parameters, &self);
}

/* Most waits for another core are short, but that core may be this one. */
static void let_other_cores_run(void)
{
    enum { SPINS = 1024 };
    static _Thread_local unsigned calls;
    if (++calls % SPINS == 0)
        sched_yield();
}

static void run_batch(struct batch batch)
{
    const size_t threads = (size_t)batch.count * batch.grid->geometry.threads;
    const size_t shared_size = (size_t)batch.count * RBI_SHARED_BYTES;
    grow(&own.shared, shared_size);
    memset((void *)own.shared.start, 0, shared_size);
    if (threads == 1 && !batch.grid->is_simulated) {
        batch.yield = let_other_cores_run;
        run_thread(&batch, 0);
    } else {
        batch.yield = rbi_yield_fiber;
        rbi_run_fibers(threads, run_thread, &batch, batch.stride > 1 ? let_other_cores_run : NULL);
    }
}

void rbi_run_blocks(const struct rbi_cpu_grid *grid, unsigned first, unsigned stride)
{
    if (first >= grid->geometry.blocks)
        return;
    const unsigned count = (grid->geometry.blocks - first + stride - 1) / stride;
    if (grid->use_globals)
        grid->use_globals(grid->globals);
    own.grid = grid;
    if (grid->geometry.cooperative)
        run_batch((struct batch){grid, first, stride, count, NULL});
    for (unsigned i = 0; i < count && !grid->geometry.cooperative; i++)
        run_batch((struct batch){grid, first + (unsigned)scrambled(grid, i, count) * stride, stride,
                                 1, NULL});
    own.grid = NULL;
}

static bool holds(struct rbi_extent memory, uintptr_t address)
{
    return address - memory.start < memory.size;
}

bool rbi_acc_is_running_kernel(void)
{
    return own.grid;
}

bool rbi_acc_kernel_owns(uintptr_t address)
{
    return own.grid && (holds(rbi_fiber_stack(), address) || holds(own.shared, address) ||
                        holds(own.scratch, address) ||
                        holds((struct rbi_extent){(uintptr_t)own.grid, own.grid->size}, address));
}
