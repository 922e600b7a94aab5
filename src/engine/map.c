/* Entries whose device memory is the program's own. */
#include "engine/plan/explain.h"
#include "engine/verb.h"

static bool adopt(rootball_device *device, uintptr_t start, uintptr_t end, uintptr_t address)
{
    struct rbi_placement *placement = rbi_pool_adopt(device, address, end - start), *rest = NULL;
    for (unsigned flags = 0; placement; placement = rest, flags = RBI_RUN_JOINED) {
        uintptr_t stop = RBI_MIN(end, rbi_window_base(start) + RBI_WINDOW);
        rest = stop < end ? rbi_pool_split(placement, placement->low + (stop - start)) : NULL;
        if ((stop < end && !rest) || !rbi_table_adopt(device, start, placement, flags)) {
            rbi_release_placement(device, placement);
            if (rest)
                rbi_release_placement(device, rest);
            break;
        }
        start = stop;
    }
    return start == end;
}

/* Bytes that were only inferred give way, since the program does not know of them. */
static rootball_status clear_way(struct rbi_attempt *attempt)
{
    rootball_device *device = attempt->device;
    rootball_status status =
        rbi_table_cut(&device->table, attempt->start) && rbi_table_cut(&device->table, attempt->end)
            ? rbi_find_stores(device, attempt->start, attempt->end)
            : rbi_fail_host_memory();
    if (status)
        return status;
    RBI_EACH_RUN (at, &device->table, attempt->start, attempt->end)
        if (!rbi_run_is_tracked(at.window, at.index) ||
            rbi_marks_next(at.window->marks, rbi_at_run(at)->start, rbi_at_run(at)->last + 1U,
                           true) <= rbi_at_run(at)->last)
            return rbi_explain_root(attempt->request, ROOTBALL_ERROR_PARTIAL,
                                    "cannot be mapped: it is already present\n"
                                    "  fix: take it off the device first");
    RBI_EACH_RUN (at, &device->table, attempt->start, attempt->end)
        rbi_at_run(at)->state |= RBI_RUN_DOOMED;
    rbi_table_sweep_range(device, attempt->start, attempt->end);
    return ROOTBALL_OK;
}

static rootball_status map(struct rbi_attempt *attempt)
{
    rootball_device *device = attempt->device;
    uintptr_t address = attempt->entered->address;
    if (attempt->start == attempt->end || !address)
        return rbi_explain_root(attempt->request, ROOTBALL_ERROR_ARGUMENT,
                                "cannot be mapped with no length, or to a null address");
    rootball_status status = clear_way(attempt);
    if (status)
        return status;
    struct rbi_entry *entry = adopt(device, attempt->start, attempt->end, address)
                                  ? rbi_entry_create(&device->table, attempt->request)
                                  : NULL;
    if (!entry) {
        rbi_table_sweep_range(device, attempt->start, attempt->end);
        return rbi_fail_host_memory();
    }
    entry->mapped = true;
    entry->address = address;
    RBI_EACH_RUN (at, &device->table, attempt->start, attempt->end)
        at.window->extras[at.index].entry = entry;
    return attempt->request->flags & RBI_HAND_OUT ? rbi_expose(device, entry->start, entry->end)
                                                  : ROOTBALL_OK;
}

static rootball_status unmap(struct rbi_attempt *attempt)
{
    rootball_device *device = attempt->device;
    struct rbi_entry *entry =
        rbi_table_find(&device->table, attempt->start, attempt->start + 1).entry;
    if (!entry || !entry->mapped || entry->start != attempt->start)
        return rbi_explain_root(attempt->request, ROOTBALL_ERROR_ABSENT,
                                "is not the start of mapped data\n"
                                "  fix: pass the address that acc_map_data was given");
    if (entry->structured && !(entry->request.flags & RBI_STRUCTURED))
        return rbi_explain_root(attempt->request, ROOTBALL_ERROR_ARGUMENT,
                                "cannot be unmapped inside a data region that names it\n"
                                "  fix: unmap it after the region");
    if (rbi_must_wait(attempt))
        return ROOTBALL_OK;
    rootball_status status = rbi_end_entry(device, entry, RBI_DELETED);
    /* The program may free the memory next. */
    return status ? status : rbi_deferred_flush(device);
}

rootball_status rbi_map(rootball_device *device, const struct rbi_request *request,
                        uintptr_t address)
{
    struct rbi_entered entered = {.address = address};
    struct rbi_attempt attempt = {
        .device = device, .request = request, .verb = RBI_VERB_ENTER, .entered = &entered};
    return rbi_run_verb(&attempt, map);
}

rootball_status rbi_unmap(rootball_device *device, const struct rbi_request *request)
{
    struct rbi_attempt attempt = {.device = device, .request = request, .verb = RBI_VERB_EXIT};
    return rbi_run_verb(&attempt, unmap);
}
