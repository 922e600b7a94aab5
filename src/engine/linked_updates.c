/* A deep update's way through linked entries; see linked.h. A walk stops at an entry, so each one
 * that it meets gets a walk of its own. */
#include "engine/linked.h"
#include "engine/plan/plan.h"
#include "engine/transfer/overwrites.h"

struct tour {
    rootball_device *device;
    const struct rbi_request *root;
    bool sends;
    rootball_shape *passed_over; /* entries of this type */
    uint64_t stamp;              /* of a fetch: it changes whenever there may be more to bring */
    RBI_VECTOR(struct rbi_entry *) entries;
    struct rbi_map seen;
};

static bool meet(struct rbi_entry *entry, void *context)
{
    struct tour *tour = context;
    if (!entry || !entry->is_linked || entry->torn || entry->fetched_at == tour->stamp ||
        (tour->passed_over && entry->request.shape == tour->passed_over) ||
        rbi_map_get(&tour->seen, (uintptr_t)entry, 0))
        return true;
    return rbi_map_put(&tour->seen, (uintptr_t)entry, 0) && RBI_PUSH(tour->entries, entry);
}

/* Block by block, since each is overwritten or not by itself. */
static bool note_all_stale(const struct rbi_plan *plan)
{
    struct rbi_extent block = {0, 0};
    bool complete = true;
    for (size_t i = 0; i < plan->parts.count; i++) {
        const struct rbi_part *part = plan->parts.items[i];
        for (size_t k = 0; k < part->segment_count; k++) {
            const struct rbi_need segment = part->segments[k];
            const uintptr_t start = part->base + segment.start;
            if (!(segment.flags & RBI_NEED_JOINED) || start != block.start + block.size) {
                complete = complete && (!block.size || rbi_note_stale(plan->device, block));
                block.start = start;
            }
            block.size = part->base + segment.last + 1 - block.start;
        }
    }
    for (size_t i = 0; i < plan->overlaps.count; i++)
        complete = complete && rbi_note_stale(plan->device, plan->overlaps.items[i].allocation);
    return complete && rbi_note_stale(plan->device, block);
}

static rootball_status walk_from(struct tour *tour, const struct rbi_request *request)
{
    struct rbi_plan plan = {.device = tour->device, .request = request};
    const rootball_status status = rbi_plan_make(&plan);
    const bool complete =
        status || ((request == tour->root || !tour->sends || note_all_stale(&plan)) &&
                   rbi_each_entry_met(&plan, meet, tour));
    rbi_plan_discard(&plan);
    return complete ? status : rbi_fail_host_memory();
}

static rootball_status visit(struct tour *tour, struct rbi_entry *entry)
{
    rootball_device *device = tour->device;
    rootball_status status = ROOTBALL_OK;
    if (!tour->sends)
        status = rbi_fetch_later_stores(device, entry->start, entry->end);
    else if (!rbi_note_stale(device, (struct rbi_extent){entry->start, entry->end - entry->start}))
        status = rbi_fail_host_memory();
    if (status)
        return status;
    if (!rbi_request_shape(&entry->request))
        return rbi_each_target(&device->table, entry, meet, tour) ? ROOTBALL_OK
                                                                  : rbi_fail_host_memory();
    const struct rbi_request request = rbi_relinking(&entry->request, tour->root->scope);
    status = rbi_update_behind(device, &request, tour->sends ? RBI_TO_DEVICE : RBI_TO_HOST);
    return status || (status = rbi_link_noted(device, request.scope)) ? status
                                                                      : walk_from(tour, &request);
}

/* Where a program sends many structs of one type one by one, going through their links to each
 * other would send all of them for each. */
static bool note_peers(struct tour *tour, struct rbi_entry *own)
{
    enum { MOST_PEERS = 16 }; /* more than the levels of a multigrid */
    uintptr_t *sent =
        rbi_map_put(&tour->device->tracking.sent_types, (uintptr_t)own->request.shape, 0);
    if (!sent)
        return false;
    *sent += !own->was_sent;
    own->was_sent = true;
    tour->passed_over = *sent > MOST_PEERS ? own->request.shape : NULL;
    return true;
}

/* Entries may wait for the proof that a kernel has stored in tracked bytes. The search for it takes
 * time for all that is present, so many updates share one. */
static rootball_status settle_reliance_once(rootball_device *device)
{
    struct rbi_tracking *tracking = &device->tracking;
    if (!tracking->has_pointed_at || !tracking->granules_in_use ||
        tracking->settled_after == tracking->kernels)
        return ROOTBALL_OK;
    tracking->settled_after = tracking->kernels;
    return rbi_settle_reliance(device);
}

rootball_status rbi_update_linked(const struct rbi_attempt *attempt, struct rbi_entry *own)
{
    rootball_device *device = attempt->device;
    const struct rbi_tracking *tracking = &device->tracking;
    rootball_status status = settle_reliance_once(device);
    if (!status)
        status = rbi_link_noted(device, attempt->request->scope);
    if (!status && own)
        status = rbi_update_unfollowed(attempt, own);
    if (attempt->verb == RBI_VERB_UPDATE_DEVICE)
        device->tracking.last_deep_send = device->table.clock;
    if (status || device->table.linked_count == (own && own->is_linked))
        return status;
    const bool sends = attempt->verb == RBI_VERB_UPDATE_DEVICE;
    const bool is_settled = !sends && !tracking->exposed && !tracking->twins_everywhere &&
                            !tracking->launching && !tracking->queued;
    struct tour tour = {.device = device,
                        .root = attempt->request,
                        .sends = sends,
                        .stamp =
                            is_settled ? tracking->kernels + tracking->links_made : UINT64_MAX};
    status = !own || (rbi_map_put(&tour.seen, (uintptr_t)own, 0) &&
                      (!sends || !own->request.shape || note_peers(&tour, own)))
                 ? walk_from(&tour, tour.root)
                 : rbi_fail_host_memory();
    for (size_t i = 0; !status && i < tour.entries.count; i++)
        status = visit(&tour, tour.entries.items[i]);
    for (size_t i = 0; !status && is_settled && i < tour.entries.count; i++)
        tour.entries.items[i]->fetched_at = tour.stamp;
    RBI_RELEASE(tour.entries);
    RBI_RELEASE(tour.seen);
    return status ? status : rbi_send_stale(device);
}
