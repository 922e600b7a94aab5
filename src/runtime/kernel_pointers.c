/* A kernel must find the pointers that it follows as the host has them now. So once its construct's
 * items have entered, swaps are sent, and members that the program has left unattached are
 * followed. */
#include "runtime/allocations/inference.h"
#include "runtime/clauses.h"

typedef const struct rootball_acc_item item_t;

/* What has no pointers by its type, as a base or a void, may be cast to what has. */
static bool may_lead_on(const struct rbi_acc_job *job, item_t *item)
{
    const bool may_be_pointer = item->clause == ROOTBALL_ACC_IMPLICIT && !rbi_acc_is_bare(item) &&
                                !item->rank && item->size == sizeof(void *);
    if (item->shape ? rbi_acc_has_pointers(item) : may_be_pointer)
        return true;
    return rbi_relies_on_inference(job->device) && rbi_lies_among_pointers(job->device, item->base);
}

static void refresh_items(struct rbi_acc_job *job)
{
    const struct rootball_acc_directive *directive = job->directive;
    job->item_flags = 0;
    for (size_t i = 0; i < directive->item_count; i++) {
        item_t *item = &directive->items[i];
        if (rbi_acc_moves_nothing(item) || directive->addresses[i] == item->base ||
            !may_lead_on(job, item))
            continue;
        struct rbi_acc_block object = rbi_acc_first_block(job, item);
        if (rbi_acc_is_bare(item) && !object.size)
            object =
                (struct rbi_acc_block){.item = item, .host = object.host, .count = 1, .size = 1};
        if (object.count)
            rbi_acc_refresh(job, &object);
    }
}

/* Returns how many it has listed: one for each item that has pointers. */
static size_t list_sure_uses(const struct rootball_acc_directive *directive,
                             struct rbi_sure_use *uses)
{
    size_t count = 0;
    bool has_several = false;
    for (item_t *item = directive->items; item < directive->items + directive->item_count; item++) {
        if (!rbi_acc_has_pointers(item))
            continue;
        uses[count++] = (struct rbi_sure_use){item->base, item->members};
        has_several |= uses->host != item->base;
    }
    if (count && !has_several)
        uses->members |= rbi_acc_sure_members(directive);
    return count;
}

void rbi_acc_note_uses(const struct rbi_acc_job *job)
{
    const struct rootball_acc_directive *directive = job->directive;
    if (rbi_relies_on_inference(job->device) || !rbi_may_rely_on_inference(job->device))
        return;
    bool has_structure = false;
    for (size_t i = 0; i < directive->item_count; i++)
        has_structure |= rbi_acc_has_pointers(&directive->items[i]);
    rbi_note_kernel_uses(job->device, directive->members & ~directive->optional_members,
                         has_structure);
}

void rbi_acc_refresh_stack(const struct rbi_acc_job *job, const void *frame)
{
    const struct rbi_extent stack = rbi_acc_stack_to_watch((uintptr_t)frame);
    if (stack.size)
        rbi_acc_require(rbi_refresh_stack(job->device, stack, (uintptr_t)frame, job->thread),
                        &(struct rbi_origin){NULL, job->directive->file, job->directive->line});
}

void rbi_acc_prepare_pointers(struct rbi_acc_job *job)
{
    const struct rootball_acc_directive *directive = job->directive;
    const struct rbi_origin origin = {NULL, directive->file, directive->line};
    struct rbi_sure_use uses[directive->item_count + 1];
    struct rbi_kernel_needs needs = {directive->members, uses, list_sure_uses(directive, uses),
                                     false};
    rbi_acc_note_uses(job);
    rbi_acc_follow_unseen(job);
    refresh_items(job);
    rbi_acc_require(rbi_follow_for_kernel(job->device, &needs, job->thread), &origin);
    /* What has just been followed may lead to more structures. */
    if (needs.has_followed) {
        rbi_acc_note_uses(job);
        refresh_items(job);
    }
    rbi_acc_refresh_stack(job, __builtin_frame_address(0));
    rbi_acc_require(rbi_link_before_kernel(job->device, job->thread), &origin);
}
