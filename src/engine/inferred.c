/* After a plan is committed and sent: records what its inferred pointers mean for later verbs. That
 * is which members were left to the program or are swapped, which bytes are stale, and which need a
 * baseline. */
#include "engine/linked.h"
#include "engine/plan/plan.h"
#include "engine/table/pointers.h"
#include "engine/transfer/overwrites.h"
#include "engine/verb.h"
#include "shape/visit.h"

/* A twin must not differ from bytes that were created and never sent. */
static rootball_status reset_unsent_twins(const struct rbi_plan *plan)
{
    rootball_status status = ROOTBALL_OK;
    for (size_t i = 0; plan->sending == RBI_SEND_ESSENTIAL && i < plan->parts.count; i++) {
        const struct rbi_part *part = plan->parts.items[i];
        for (size_t k = 0; !status && k < part->segment_count && part->window->twin; k++) {
            const struct rbi_need segment = part->segments[k];
            if ((segment.flags & (RBI_NEED_FRESH | RBI_NEED_VACANT)) &&
                !(segment.flags & (RBI_NEED_ESSENTIAL | RBI_NEED_ROOT)))
                status = rbi_reset_twins(plan->device, part->base + segment.start,
                                         part->base + segment.last + 1);
        }
    }
    return status;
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

/* A buffer that is swapped out of the structure stays on the device. A program that names such
 * buffers takes it for absent, and may fill it before a clause sends it. */
static bool watch_swapped(const struct rbi_plan *plan, const struct rbi_entry *entry)
{
    rootball_device *device = plan->device;
    const bool has_followed_by_hand = plan->request->follows && device->table.by_hand;
    for (size_t i = 0; has_followed_by_hand && i < entry->swapped.count; i++) {
        struct rbi_extent buffer;
        if (rbi_leads_to_tracked(&device->table, entry->swapped.items[i]) &&
            rbi_infer_extent(plan->request->scope,
                             rbi_load64((const void *)entry->swapped.items[i]), 0, 1, &buffer) &&
            !rbi_watch(device, buffer.start, buffer.start + buffer.size, false))
            return false;
    }
    return true;
}

/* An update of a part meets the other parts' slices of a pool, as it would another structure's. */
static bool watch_own_pools(const struct rbi_plan *plan)
{
    const struct rbi_footprint *footprint =
        (plan->request->flags & RBI_PARTS_SENT) && !(plan->request->flags & RBI_FOR_KERNEL)
            ? plan->footprint
            : NULL;
    for (size_t i = 0; footprint && i < footprint->pointers.count; i++) {
        const uintptr_t anchor = footprint->pointers.items[i].anchor;
        struct rbi_extent allocation;
        if (rbi_infer_extent(plan->request->scope, anchor, 0, 1, &allocation) &&
            anchor != allocation.start && !rbi_watch_pointer(plan->device, anchor, allocation))
            return false;
    }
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
    const struct rbi_extent all = overlap->allocation;
    if (overlap->starts_pool)
        rbi_start_pool(device, plan->footprint, all);
    if (overlap->stale && !rbi_note_stale(device, stale_bytes(&device->table, overlap)))
        return false;
    if (overlap->is_watched)
        return rbi_watch(device, all.start, all.start + all.size,
                         device->tracking.last_kernel != 0);
    return (plan->request->flags & RBI_IMPLICIT) || rbi_watch_pointer(device, overlap->anchor, all);
}

rootball_status rbi_finish_inference(struct rbi_plan *plan, struct rbi_entry *entry)
{
    rootball_device *device = plan->device;
    bool complete = !entry || (rbi_entry_defer(&device->table, entry, plan->by_hand) &&
                               list_swapped(plan, entry) && watch_swapped(plan, entry) &&
                               watch_own_pools(plan));
    device->tracking.shared |= plan->overlaps.count != 0;
    if (proves_reliance(plan))
        device->tracking.is_relied_on = true;
    for (size_t i = 0; i < plan->overlaps.count; i++)
        complete = note_overlap(plan, &plan->overlaps.items[i]) && complete;
    return complete && (!entry || rbi_note_entries_met(plan, entry)) ? reset_unsent_twins(plan)
                                                                     : rbi_fail_host_memory();
}
