/* Runs a kernel on a sim device. The grid is planned at the launch, and runs when its queue does.
 * Staged arguments travel by copies on that queue, so a result arrives no sooner than it must. */
#include "device/sim_queues.h"
#include "kernel/marks.h"
#include "runtime/allocations/extents.h"
#include "runtime/hooks.h"
#include "runtime/launch/cpu.h"

#include <alloca.h>
#include <string.h>

bool rbi_read_sim(void *context, uintptr_t address, void *to, size_t size)
{
    const struct rbi_run *run = context;
    struct rbi_sim_block block;
    if (!rbi_is_managed(address) &&
        (!rbi_sim_find(address, &block) || size > block.start + block.size - address))
        return false;
    run->accelerator->kind->wait(run->queue);
    memcpy(to, (const void *)address, size);
    return true;
}

static uintptr_t allocation(void *context, uintptr_t address)
{
    struct rbi_sim_block block;
    if (rbi_find_host_allocation(context, address, &block.start))
        return block.start;
    return rbi_sim_find(address, &block) ? block.start : 0;
}

enum { MOST_UNMARKED = 256 };

/* The stores of a running kernel that are yet to be marked. One that follows on from the last joins
 * it. */
struct unmarked {
    struct rbi_mark_map map;
    struct rbi_sim_store *last, stores[MOST_UNMARKED];
};

static RBI_THREAD_LOCAL struct unmarked *unmarked;

static __attribute__((noinline)) void mark_stores(void)
{
    if (unmarked->map.count)
        rbi_sim_mark(unmarked->map, unmarked->stores,
                     (size_t)(unmarked->last - unmarked->stores) + 1);
    *(unmarked->last = unmarked->stores) = (struct rbi_sim_store){0, 0};
}

RBI_EXPORT void rootball_mark(uintptr_t address, size_t size)
{
    struct unmarked *own = unmarked;
    if (address == own->last->end) {
        own->last->end += size;
        return;
    }
    *++own->last = (struct rbi_sim_store){address, address + size};
    if (own->last == own->stores + MOST_UNMARKED - 1)
        mark_stores();
}

static void run_grid(const struct rbi_work *work)
{
    struct unmarked own;
    own.map = ((const struct rbi_cpu_grid *)work->context)->marks;
    *(own.last = own.stores) = (struct rbi_sim_store){0, 0};
    unmarked = &own;
    rbi_prepare_guards();
    rbi_give_scratch(work->context);
    rbi_run_blocks(work->context, 0, 1);
    mark_stores();
    unmarked = NULL;
}

/* A queued kernel's result starts from the copy: an earlier one may be yet to change the host's. */
static rootball_status move_staged(const struct rbi_run *run, enum rbi_direction direction)
{
    rootball_status status = ROOTBALL_OK;
    for (size_t i = 0; i < run->staged_count && status == ROOTBALL_OK; i++) {
        const struct rbi_staged *staged = &run->staged[i];
        const uintptr_t host = (uintptr_t)staged->host, address = (uintptr_t)staged->pointers->to;
        if (staged->is_result && run->queue->handle)
            staged->pointers->from = staged->pointers->to;
        if (direction == RBI_TO_DEVICE)
            status = rbi_accelerator_copy(run->accelerator, run->queue->number, direction,
                                          (struct rbi_piece){address, host, staged->size});
        else if (staged->is_result &&
                 (run->queue->handle ||
                  memcmp(staged->host, staged->pointers->to, staged->size) != 0))
            status = rbi_accelerator_copy(run->accelerator, run->queue->number, direction,
                                          (struct rbi_piece){host, address, staged->size});
    }
    return status;
}

/* The checker finds races by following the iterations one by one, as one core would run them. */
static void submit(struct rbi_run *run)
{
    const bool is_checked = rbi_acc_options() & ROOTBALL_ACC_OPTION_CHECK;
    struct rbi_cpu_grid *grid = alloca(rbi_cpu_grid_size(run));
    rbi_plan_cpu_grid(
        run,
        (struct rbi_geometry_request){.machine = is_checked ? RBI_MACHINE_HOST : RBI_MACHINE_SIM,
                                      .processors = 1,
                                      .read = rbi_read_sim,
                                      .allocation = allocation},
        grid);
    rbi_sim_submit((struct rbi_work){.kind = RBI_WORK_KERNEL,
                                     .device = run->accelerator->number,
                                     .queue = run->queue->number,
                                     .run = run_grid,
                                     .context = grid,
                                     .context_size = grid->size},
                   run->queue->handle);
}

rootball_status rbi_run_on_sim(struct rbi_run *run)
{
    uintptr_t memory = 0;
    rootball_status status = run->staged_count
                                 ? rbi_sim_malloc(run->accelerator->number,
                                                  run->copies_size + run->results_size, &memory)
                                 : ROOTBALL_OK;
    rbi_place_staged(run, memory, memory + run->copies_size);
    if (status != ROOTBALL_OK || (status = move_staged(run, RBI_TO_DEVICE)) != ROOTBALL_OK)
        return status;
    submit(run);
    status = move_staged(run, RBI_TO_HOST);
    if (memory)
        rbi_sim_queue_call(run->queue->handle, rbi_sim_free, (void *)memory);
    return status;
}
