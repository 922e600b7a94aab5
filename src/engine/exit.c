/* Exit: count down, and with the last count bring the data back and end the name. */
#include "engine/explain.h"
#include "engine/plan/plan.h"
#include "engine/table/hold.h"
#include "engine/table/outputs.h"
#include "engine/verb.h"

static void unname_run(rootball_device *device, const struct rbi_name *name, struct rbi_at at)
{
    struct rbi_run *run = rbi_at_run(at);
    at.window->extras[at.index].name = NULL;
    if (at.window->returned)
        at.window->returned[at.index] = RBI_NO_OUTPUT;
    run->state = (uint16_t)((run->state & ~(unsigned)RBI_RUN_PINNED) | RBI_RUN_WAS_NAMED |
                            (name->mapped ? RBI_RUN_DOOMED : 0));
    if (!at.window->extras[at.index].holders || !(run->state & RBI_RUN_GUARDED))
        return;
    if (!rbi_window_reserve(at.window, (struct rbi_room){.hashes = true}))
        run->state &= (uint16_t)~RBI_RUN_GUARDED;
    else if (name->has_changes)
        at.window->hashes[at.index] = RBI_HASH_CHANGED;
    else
        rbi_guard_reset(device, at);
}

rootball_status rbi_end_name(rootball_device *device, struct rbi_name *name)
{
    if (name->published && !rbi_bind(device))
        device->backend->withdraw(device->self, name->request.host);
    rootball_status status = rbi_hold_release(device, name->hold, name);
    struct rbi_hold *patron = name->patron;
    if (patron && !--patron->dependants) {
        rootball_status later = rbi_hold_release(device, patron, name);
        status = status ? status : later;
    }
    RBI_EACH_RUN (at, &device->table, name->start, name->end)
        unname_run(device, name, at);
    rbi_table_sweep_range(device, name->start, name->end);
    rbi_name_destroy(&device->table, name);
    return status;
}

/* A name that borrows has no record of what lies behind it, so that is found by walking. */
static rootball_status fetch_borrowed(struct rbi_attempt *attempt, const struct rbi_name *name)
{
    struct rbi_request request = name->request;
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
    struct rbi_name *name = found.name;
    rootball_status status = rbi_check_not_torn(name);
    if (status)
        return status;
    attempt->device->call.copies_out = true;
    if (name->hold)
        status = rbi_hold_fetch(attempt->device, name, start, end, false);
    else if (start < end)
        status = rbi_fetch_flat(attempt, start, end, found);
    if (!status && name->borrows)
        status = fetch_borrowed(attempt, name);
    if (!status && attempt->device->call.overwritten) {
        struct rbi_request described = name->request;
        described.scope = attempt->request->scope;
        described.origin = attempt->request->origin;
        rbi_warn_if_overwritten(attempt->device, &described);
    }
    return status;
}

static bool can_stay_on_queue(const struct rbi_attempt *attempt, const struct rbi_name *name)
{
    const struct rbi_table *table = &attempt->device->table;
    if (!rbi_is_queued(attempt->device, attempt->request) || name->hold || name->borrows ||
        rbi_table_has_slots(table, name->start, name->end))
        return false;
    RBI_EACH_RUN (at, table, name->start, name->end)
        if (at.window->extras[at.index].holders)
            return false;
    return true;
}

/* The memory is not reused until the queue has passed this point. */
static rootball_status end_on_queue(struct rbi_attempt *attempt, struct rbi_name *name,
                                    uintptr_t start, uintptr_t end)
{
    rootball_device *device = attempt->device;
    rootball_status status =
        start < end ? rbi_queue_flat(attempt, RBI_TO_HOST, start, end, name->delta) : ROOTBALL_OK;
    if (status || (status = rbi_end_name(device, name)) || !device->call.released)
        return status;
    if (!(status = rbi_pool_retire(device, device->call.released, attempt->request->queue)))
        device->call.released = NULL;
    return status;
}

static rootball_status end_last_count(struct rbi_attempt *attempt, struct rbi_found found)
{
    rootball_device *device = attempt->device;
    struct rbi_name *name = found.name;
    unsigned flags = attempt->request->flags;
    bool whole = attempt->start == attempt->end;
    uintptr_t start = whole ? name->start : attempt->start, end = whole ? name->end : attempt->end;

    /* Bytes that another runtime also has stay on the device, so its own count decides. */
    struct rbi_at at;
    rbi_table_run_near(&device->table, start, &at);
    unsigned const_flags = flags & RBI_WRAPPED ? flags : name->request.flags;
    if (!(flags & RBI_COPY) || (const_flags & RBI_READ_ONLY) ||
        rbi_run_place(at.window, at.index)->foreign)
        end = start;

    if (can_stay_on_queue(attempt, name))
        return end_on_queue(attempt, name, start, end);
    if (rbi_must_wait(attempt))
        return ROOTBALL_OK;
    rootball_status status = flags & RBI_COPY ? fetch(attempt, found, start, end) : ROOTBALL_OK;
    if (status)
        return status;
    name->has_changes = name->has_changes && end - start < name->end - name->start;
    return rbi_end_name(device, name);
}

static rootball_status exit_unnamed(struct rbi_attempt *attempt, struct rbi_found found)
{
    const struct rbi_request *request = attempt->request;
    bool wrapped = request->flags & RBI_WRAPPED;
    if (found.name)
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
    struct rbi_name *name = found.name;
    uint64_t *count = flags & RBI_STRUCTURED ? &name->structured : &name->dynamic;
    uint64_t ended = flags & RBI_FINALIZE ? *count : *count > 0;
    if (name->structured + name->dynamic == ended && !name->mapped)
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
