/* After a plan is committed and sent: records what its inferred pointers mean for later verbs. That
 * is which members were left to the program or are swapped, which bytes are stale, and which need a
 * baseline. */
#include "engine/linked.h"
#include "engine/plan/plan.h"
#include "engine/table/pointers.h"
#include "engine/transfer/baselines.h"
#include "engine/verb.h"
#include "shape/visit.h"

/* Bytes that were created and never sent must differ from neither their twin nor their baseline. */
static rootball_status reset_unsent(const struct rbi_plan *plan, const struct rbi_part *part)
{
    rootball_status status = ROOTBALL_OK;
    for (size_t k = 0; !status && k < part->segment_count; k++) {
        const struct rbi_need segment = part->segments[k];
        const uintptr_t start = part->base + segment.start, end = part->base + segment.last + 1;
        if (!(segment.flags & (RBI_NEED_FRESH | RBI_NEED_VACANT)) ||
            (segment.flags & (RBI_NEED_ESSENTIAL | RBI_NEED_ROOT)))
            continue;
        if (part->window->baseline && !rbi_watch(plan->device, start, end, false))
            return rbi_fail_host_memory();
        if (part->window->twin)
            status = rbi_reset_twins(plan->device, start, end);
    }
    return status;
}

static rootball_status watch_parts(const struct rbi_plan *plan, const struct rbi_entry *holder)
{
    const bool outlasts_kernel =
        plan->holds && (holder->request.flags & (RBI_TRACKED | RBI_FOR_KERNEL)) == RBI_TRACKED;
    rootball_status status = ROOTBALL_OK;
    for (size_t i = 0; plan->holds && !status && i < plan->parts.count; i++) {
        const struct rbi_part *part = rbi_plan_part(plan, i);
        if (!part->segment_count)
            continue;
        if (outlasts_kernel && !rbi_watch_window(plan->device, part->window, part->unpublished))
            return rbi_fail_host_memory();
        if (plan->sending == RBI_SEND_ESSENTIAL && (part->window->twin || part->window->baseline))
            status = reset_unsent(plan, part);
    }
    return status;
}

static bool carries_data(const struct rbi_plan *plan, const struct rbi_entry *entry)
{
    if (plan->bytes <= entry->end - entry->start)
        return false;
    /* The rest may be entries that it only points at. */
    for (size_t i = 0; i < plan->parts.count; i++)
        for (size_t k = 0; k < plan->parts.items[i]->segment_count; k++)
            if ((plan->parts.items[i]->segments[k].flags & (RBI_NEED_FRESH | RBI_NEED_ROOT)) ==
                RBI_NEED_FRESH)
                return true;
    return rbi_may_rely_on_inference(plan->device);
}

/* Once its structure carries data, kernels mark their stores in any case. */
static bool mark_root(const struct rbi_plan *plan, struct rbi_entry *entry)
{
    rootball_device *device = plan->device;
    struct rbi_at first;
    if (entry->spares_host_fields || !plan->holds ||
        (entry->request.flags & (RBI_TRACKED | RBI_FOR_KERNEL | RBI_UNNAMED | RBI_READ_ONLY)) !=
            RBI_TRACKED ||
        !rbi_table_run(&device->table, entry->start, &first) || !rbi_is_untouched(device, first) ||
        rbi_run_place(first.window, first.index)->foreign || !carries_data(plan, entry))
        return true;
    if (!rbi_reserve_tracking(device, (entry->end - entry->start) / RBI_WINDOW + 2))
        return false;
    RBI_EACH_RUN (at, &device->table, entry->start, entry->end)
        rbi_start_tracking(device, at.window);
    entry->spares_host_fields = true;
    entry->is_watched = false;
    return rbi_watch(device, entry->start, entry->end, false);
}

/* The pointer after it may count from 1, and so lie in its last element. */
static struct rbi_extent stale_bytes(struct rbi_table *table, const struct rbi_overlap *overlap)
{
    const uintptr_t end = overlap->allocation.start + overlap->allocation.size;
    if (!overlap->only_slice)
        return overlap->allocation;
    const uintptr_t stop = RBI_MIN(end, rbi_slice_end(table, overlap->anchor, end) + RBI_LINE);
    return (struct rbi_extent){overlap->anchor, stop - overlap->anchor};
}

/* Only a walk from all of the root finds them all. */
static bool list_swapped(const struct rbi_plan *plan, struct rbi_entry *entry)
{
    if (plan->request->host != entry->request.host || rbi_request_end(plan->request) != entry->end)
        return true;
    entry->swapped.count = 0;
    if (!RBI_JOIN_LISTS(plan, entry->swapped, swapped))
        return false;
    if (entry->swapped.count)
        plan->device->table.has_swapped = true;
    return true;
}

/* A standard program may leave a member unattached in some structs, but not in all that a kernel
 * which is seen to use it could mean. */
static bool proves_reliance(const struct rbi_plan *plan)
{
    return plan->unattached & plan->request->surely_used & ~plan->by_hand & ~plan->attached;
}

static bool note_overlap(const struct rbi_plan *plan, const struct rbi_overlap *overlap)
{
    rootball_device *device = plan->device;
    if (overlap->starts_pool)
        rbi_start_pool(device, plan->footprint, overlap->allocation);
    return !overlap->stale || rbi_note_stale(device, stale_bytes(&device->table, overlap));
}

rootball_status rbi_finish_inference(struct rbi_plan *plan, struct rbi_entry *entry)
{
    rootball_device *device = plan->device;
    bool complete = !entry || (rbi_entry_defer(&device->table, entry, plan->by_hand) &&
                               list_swapped(plan, entry) && mark_root(plan, entry));
    device->tracking.shared |= plan->overlaps.count != 0;
    if (proves_reliance(plan))
        device->tracking.is_relied_on = true;
    for (size_t i = 0; i < plan->overlaps.count; i++)
        complete = note_overlap(plan, &plan->overlaps.items[i]) && complete;
    return complete && (!entry || rbi_note_entries_met(plan, entry)) ? watch_parts(plan, entry)
                                                                     : rbi_fail_host_memory();
}
