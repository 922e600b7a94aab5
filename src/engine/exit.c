/* Exit: count down, and with the last count bring the data back and end the entry. */
#include "engine/footprints.h"
#include "engine/plan/explain.h"
#include "engine/plan/plan.h"
#include "engine/transfer/outputs.h"
#include "engine/verb.h"

static void unname_run(rootball_device *device, const struct rbi_entry *entry, struct rbi_at at)
{
    RBI_ASSERT(rbi_run_entry(at.window, at.index) == entry);
    struct rbi_run *run = rbi_at_run(at);
    at.window->extras[at.index].entry = NULL;
    if (at.window->returned)
        at.window->returned[at.index] = RBI_NO_OUTPUT;
    run->state = (uint16_t)((run->state & ~(unsigned)RBI_RUN_PINNED) | RBI_RUN_WAS_NAMED |
                            (entry->mapped ? RBI_RUN_DOOMED : 0));
    if (!at.window->extras[at.index].holders || !(run->state & RBI_RUN_GUARDED))
        return;
    if (!rbi_window_reserve(at.window, (struct rbi_room){.hashes = true}))
        run->state &= (uint16_t)~RBI_RUN_GUARDED;
    else if (entry->has_changes)
        at.window->hashes[at.index] = RBI_HASH_CHANGED;
    else
        rbi_guard_reset(device, at);
}

rootball_status rbi_end_entry(rootball_device *device, struct rbi_entry *entry)
{
    if (entry->published && !rbi_bind(device))
        device->backend->withdraw(device->self, entry->request.host);
    rootball_status status = rbi_footprint_release(device, entry->footprint, entry);
    struct rbi_footprint *lender = entry->lender;
    if (lender && !--lender->dependants) {
        rootball_status later = rbi_footprint_release(device, lender, entry);
        status = status ? status : later;
    }
    RBI_EACH_RUN (at, &device->table, entry->start, entry->end)
        unname_run(device, entry, at);
    rbi_table_sweep_range(device, entry->start, entry->end);
    rbi_entry_destroy(&device->table, entry);
    return status;
}

/* An entry that borrows has no record of what lies behind it, so that is found by walking. */
static rootball_status fetch_borrowed(struct rbi_attempt *attempt, const struct rbi_entry *entry)
{
    struct rbi_request request = entry->request;
    request.scope = attempt->request->scope;
    struct rbi_plan plan = {
        .device = attempt->device, .request = &request, .stop = RBI_STOP_AT_ONCE_NAMED};
    rootball_status status = rbi_plan_make(&plan);
    if (!status && !(status = rbi_plan_settle(&plan, false)))
        status = rbi_plan_fetch(&plan, &(struct rbi_transfer){.kind = RBI_FETCH}, false);
    rbi_plan_discard(&plan);
    return status;
}

static rootball_status fetch(struct rbi_attempt *attempt, struct rbi_found found, uintptr_t start,
                             uintptr_t end)
{
    struct rbi_entry *entry = found.entry;
    rootball_status status = rbi_check_not_torn(entry);
    if (status)
        return status;
    attempt->device->call.copies_out = true;
    if (entry->footprint)
        status = rbi_footprint_fetch(attempt->device, entry, start, end, false);
    else if (start < end)
        status = rbi_fetch_flat(attempt, start, end, found);
    if (!status && entry->borrows)
        status = fetch_borrowed(attempt, entry);
    if (!status && attempt->device->call.overwritten) {
        struct rbi_request described = entry->request;
        described.scope = attempt->request->scope;
        described.origin = attempt->request->origin;
        rbi_warn_if_overwritten(attempt->device, &described);
    }
    return status;
}

static bool can_stay_on_queue(const struct rbi_attempt *attempt, const struct rbi_entry *entry)
{
    const struct rbi_table *table = &attempt->device->table;
    if (!rbi_is_queued(attempt->device, attempt->request) || entry->footprint || entry->borrows ||
        rbi_table_has_slots(table, entry->start, entry->end))
        return false;
    RBI_EACH_RUN (at, table, entry->start, entry->end)
        if (at.window->extras[at.index].holders)
            return false;
    return true;
}

/* The memory is not reused until the queue has passed this point. */
static rootball_status end_on_queue(struct rbi_attempt *attempt, struct rbi_entry *entry,
                                    uintptr_t start, uintptr_t end)
{
    rootball_device *device = attempt->device;
    rootball_status status =
        start < end ? rbi_queue_flat(attempt, RBI_TO_HOST, start, end, rbi_entry_delta(entry))
                    : ROOTBALL_OK;
    if (status || (status = rbi_end_entry(device, entry)) || !device->call.released)
        return status;
    if (!(status = rbi_pool_retire(device, device->call.released, attempt->request->queue)))
        device->call.released = NULL;
    return status;
}

static rootball_status end_last_count(struct rbi_attempt *attempt, struct rbi_found found)
{
    rootball_device *device = attempt->device;
    struct rbi_entry *entry = found.entry;
    unsigned flags = attempt->request->flags;
    bool whole = attempt->start == attempt->end;
    uintptr_t start = whole ? entry->start : attempt->start,
              end = whole ? entry->end : attempt->end;

    /* Bytes that another runtime also has stay on the device, so its own count decides. */
    struct rbi_at at;
    rbi_table_run_near(&device->table, start, &at);
    unsigned const_flags = flags & RBI_WRAPPED ? flags : entry->request.flags;
    if (!(flags & RBI_COPY) || (const_flags & RBI_READ_ONLY) ||
        rbi_run_place(at.window, at.index)->foreign)
        end = start;

    if (can_stay_on_queue(attempt, entry))
        return end_on_queue(attempt, entry, start, end);
    if (rbi_must_wait(attempt))
        return ROOTBALL_OK;
    rootball_status status = flags & RBI_COPY ? fetch(attempt, found, start, end) : ROOTBALL_OK;
    if (status)
        return status;
    entry->has_changes = entry->has_changes && end - start < entry->end - entry->start;
    return rbi_end_entry(device, entry);
}

static rootball_status exit_unnamed(struct rbi_attempt *attempt, struct rbi_found found)
{
    const struct rbi_request *request = attempt->request;
    bool wrapped = request->flags & RBI_WRAPPED;
    if (found.entry)
        return rbi_explain_presence(attempt->device, request, RBI_PARTLY_PRESENT);
    /* The copyin may have been left to inference, and the copyout not. */
    if (wrapped && found.presence != RBI_ABSENT && (request->flags & RBI_COPY) &&
        !(request->flags & RBI_READ_ONLY))
        return rbi_must_wait(attempt) ? ROOTBALL_OK : rbi_fetch_changed(attempt);
    attempt->only_counted = true;
    if ((request->flags & RBI_IF_PRESENT) || (wrapped && found.presence != RBI_ABSENT))
        return ROOTBALL_OK;
    if (found.presence == RBI_ABSENT)
        return rbi_explain_presence(attempt->device, request, RBI_ABSENT);
    return rbi_explain_root(request, ROOTBALL_ERROR_ABSENT,
                            "is not present by name: another structure carries it\n"
                            "  fix: pass that structure's root, or use an update");
}

static rootball_status leave(struct rbi_attempt *attempt)
{
    unsigned flags = attempt->request->flags;
    struct rbi_found found = rbi_table_find(&attempt->device->table, attempt->start,
                                            RBI_MAX(attempt->end, attempt->start + 1));
    if (found.presence != RBI_NAMED)
        return exit_unnamed(attempt, found);
    struct rbi_entry *entry = found.entry;
    uint64_t *count = flags & RBI_STRUCTURED ? &entry->structured : &entry->dynamic;
    uint64_t ended = flags & RBI_FINALIZE ? *count : *count > 0;
    if (entry->structured + entry->dynamic == ended && !entry->mapped)
        return end_last_count(attempt, found);
    *count -= ended;
    attempt->only_counted = true;
    return ROOTBALL_OK;
}

rootball_status rbi_exit(rootball_device *device, const struct rbi_request *request)
{
    struct rbi_attempt attempt = {.device = device, .request = request, .verb = RBI_VERB_EXIT};
    return rbi_run_verb(&attempt, leave);
}
