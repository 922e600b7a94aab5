/* create(zero: x) and copyout(zero: x) clear the device memory that they allocate. Data that was
 * present already stays as it is, and so do the gaps and pointer tables of a section. */
#include "runtime/clauses.h"
#include "runtime/openacc/accelerator.h"

static void note_if_fresh(struct rbi_acc_job *job, const struct rbi_acc_block *block)
{
    struct rbi_acc_fresh *fresh = job->context;
    const struct rbi_extent run = {block->host, (size_t)block->count * block->size};
    uintptr_t address;
    if (rbi_acc_find(job->device, run.start, run.size, 0, &address) != RBI_NAMED)
        *RBI_APPEND(fresh->runs) = run;
}

void rbi_acc_list_fresh(struct rbi_acc_job *job, const struct rootball_acc_item *item,
                        struct rbi_acc_fresh *fresh)
{
    job->context = fresh;
    if (!(item->flags & ROOTBALL_ACC_BARE)) {
        rbi_acc_each_part(job, item, RBI_ACC_RUNS, note_if_fresh);
    } else if (item->base) {
        const struct rbi_acc_block target = rbi_acc_bare_block(job, item);
        note_if_fresh(job, &target);
    }
    job->context = NULL;
}

void rbi_acc_clear_fresh(const struct rbi_acc_job *job, const struct rootball_acc_item *item,
                         struct rbi_acc_fresh *fresh)
{
    const struct rbi_origin origin = rbi_acc_origin(job, item);
    rbi_acc_require(rbi_before_access(job->device), &origin);
    for (size_t i = 0; i < fresh->runs.count; i++) {
        struct rbi_extent run = fresh->runs.items[i];
        if (rbi_find(job->device, (const void *)run.start, run.size, 0, &run.start) == RBI_NAMED)
            rbi_acc_require(rbi_accelerator_clear(job->thread->accelerator, job->queue, run),
                            &origin);
    }
    if (job->queue == RBI_NO_QUEUE)
        rbi_after_kernel(job->device);
    RBI_RELEASE(fresh->runs);
}
