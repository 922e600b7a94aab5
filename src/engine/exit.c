/* Exit: count down, and with the last count bring the data back and end the entry. */
#include "engine/footprints.h"
#include "engine/linked.h"
#include "engine/plan/explain.h"
#include "engine/plan/plan.h"
#include "engine/transfer/baselines.h"
#include "engine/verb.h"
#include "shape/visit.h"

/* Bytes that stay for another holder are tracked from now on, and count as unchanged. */
static bool unname_run(rootball_device *device, const struct rbi_entry *entry, struct rbi_at at)
{
    RBI_ASSERT(rbi_run_entry(at.window, at.index) == entry);
    struct rbi_run *run = rbi_at_run(at);
    at.window->extras[at.index].entry = NULL;
    run->state = (uint16_t)((run->state & ~(unsigned)RBI_RUN_PINNED) | RBI_RUN_WAS_NAMED |
                            (entry->mapped ? RBI_RUN_DOOMED : 0));
    if (entry->mapped || !at.window->extras[at.index].holders || !(run->state & RBI_RUN_TRACKED))
        return false;
    const struct rbi_room room = {.twin = device->tracking.twins_everywhere};
    if (rbi_reserve_tracking(device, 1) && rbi_window_reserve(at.window, room)) {
        rbi_start_tracking(device, at.window);
    } else {
        run->state &= (uint16_t)~RBI_RUN_TRACKED;
        device->table.has_untracked = true;
    }
    return true;
}

static bool has_other_holders(const struct rbi_table *table, const struct rbi_entry *entry)
{
    RBI_EACH_RUN (at, table, entry->start, entry->end)
        if (at.window->extras[at.index].holders)
            return true;
    return false;
}

static void keep_first(rootball_status *status, rootball_status later)
{
    *status = *status ? *status : later;
}

void rbi_drop_stores(rootball_device *device, uintptr_t start, uintptr_t end)
{
    RBI_EACH_RUN (at, &device->table, start, end)
        rbi_marks_clear(&at.window->marks, RBI_MAX(start, rbi_at_start(at)) - at.window->base,
                        RBI_MIN(end, rbi_at_end(at)) - at.window->base);
}

/* To a standard program, what it stored under a clause that copies nothing out is lost. */
static rootball_status drop_stores_if_standard(rootball_device *device,
                                               const struct rbi_entry *entry)
{
    const rootball_status status = rbi_settle_reliance(device);
    if (!device->tracking.is_relied_on)
        rbi_drop_stores(device, entry->start, entry->end);
    return status;
}

/* What the host wrote while the bytes were named overwrites nothing. */
static rootball_status start_baseline(rootball_device *device, const struct rbi_entry *entry)
{
    const rootball_status status = rbi_deferred_flush(device);
    return status || rbi_watch(device, entry->start, entry->end,
                               rbi_table_has_marks(&device->table, entry->start, entry->end))
               ? status
               : rbi_fail_host_memory();
}

rootball_status rbi_end_entry(rootball_device *device, struct rbi_entry *entry,
                              enum rbi_parting parting)
{
    if (entry->published && !rbi_bind(device))
        device->backend->withdraw(device->self, entry->request.host);
    /* A structure that goes on holding a linked entry's bytes expects the stores in them. */
    entry->keeps_marks |= entry->is_linked && parting == RBI_DELETED &&
                          device->tracking.is_relied_on && has_other_holders(&device->table, entry);
    const bool had_baseline = entry->is_linked || entry->keeps_marks;
    if (entry->spares_host_fields && !entry->keeps_marks)
        rbi_drop_stores(device, entry->start, entry->end);
    entry->spares_host_fields = false;
    rbi_unlink(&device->table, entry);
    if (entry->was_sent)
        --*(uintptr_t *)rbi_map_get(&device->tracking.sent_types, (uintptr_t)entry->request.shape,
                                    0);
    rootball_status status = rbi_footprint_release(device, entry->footprint, entry, parting);
    if (entry->lender && !--entry->lender->dependants)
        keep_first(&status, rbi_footprint_release(device, entry->lender, entry, parting));

    /* Marks that were set while the bytes were named are taken now. */
    if (device->tracking.map.count && has_other_holders(&device->table, entry))
        keep_first(&status, rbi_find_stores(device, entry->start, entry->end));
    const bool has_new_stores = entry->keeps_marks && !entry->had_marks &&
                                rbi_table_has_marks(&device->table, entry->start, entry->end);
    if (has_new_stores)
        keep_first(&status, drop_stores_if_standard(device, entry));
    bool any_stays = false;
    RBI_EACH_RUN (at, &device->table, entry->start, entry->end)
        any_stays |= unname_run(device, entry, at);
    rbi_table_sweep_range(device, entry->start, entry->end);
    if (any_stays) {
        keep_first(&status, had_baseline ? ROOTBALL_OK : start_baseline(device, entry));
        keep_first(&status, rbi_reset_twins(device, entry->start, entry->end));
    }
    /* The program may take them for absent again, and write them. */
    if (any_stays && has_new_stores)
        keep_first(&status, rbi_fetch_marked(device, entry->start, entry->end));
    struct rbi_departed *departed = &device->table.departed;
    if ((entry->request.flags & RBI_DIRECTIVE) && !entry->mapped && !entry->handed_out)
        departed->list[departed->count++ % RBI_MOST_DEPARTED] =
            (struct rbi_departure){entry->address, entry->start, entry->end};
    rbi_entry_destroy(&device->table, entry);
    return status;
}

/* ---- Rows that entered together ---- */

/* Gives the rows before `host` an entry of their own. The two share what the one held. */
static bool split_entry(rootball_device *device, struct rbi_entry *entry, uintptr_t host)
{
    struct rbi_table *table = &device->table;
    struct rbi_request front = entry->request;
    front.count = (ptrdiff_t)((host - entry->start) / front.size);
    struct rbi_entry *made = rbi_table_cut(table, host) && rbi_merge_chain(device, entry)
                                 ? rbi_entry_create(table, &front)
                                 : NULL;
    if (!made)
        return false;
    if (entry->footprint &&
        (!(made->footprint = rbi_footprint_create(0, ++table->clock)) ||
         !rbi_footprint_share(made->footprint, (struct rbi_share){entry->footprint, true}))) {
        rbi_footprint_abandon(table, made->footprint);
        rbi_entry_destroy(table, made);
        return false;
    }
    if (entry->footprint) /* either half may leave, and its data stays for the other */
        rbi_footprint_leave_over(table, entry->footprint);
    made->address = entry->address;
    made->structured = entry->structured;
    made->dynamic = entry->dynamic;
    made->handed_out = entry->handed_out;
    made->is_pointed_at = entry->is_pointed_at;
    made->is_watched = entry->is_watched;
    made->spares_host_fields = entry->spares_host_fields;
    table->linked_count += made->is_linked = entry->is_linked;
    RBI_EACH_RUN (at, table, made->start, made->end)
        at.window->extras[at.index].entry = made;
    entry->address += host - entry->start;
    entry->start = host;
    entry->request.host = (const void *)host;
    entry->request.count -= front.count;
    entry->deferred = 0;
    return rbi_entry_defer(table, made, entry->by_hand) &&
           rbi_entry_defer(table, entry, entry->by_hand);
}

rootball_status rbi_split_rows(rootball_device *device, struct rbi_found *found, uintptr_t start,
                               uintptr_t end)
{
    struct rbi_entry *entry = found->entry;
    const size_t row = entry->request.row_size;
    if (!row || start == end || entry->structured || entry->borrows ||
        (start - entry->start) % row || (end - start) % row)
        return ROOTBALL_OK;
    if ((start > entry->start && !split_entry(device, entry, start)) ||
        (end < entry->end && !split_entry(device, entry, end)))
        return rbi_fail_host_memory();
    *found = rbi_table_find(&device->table, start, end);
    return ROOTBALL_OK;
}

/* ---- Exit ---- */

/* For a root that has no record of what lies behind it now. */
static rootball_status fetch_by_walking(struct rbi_attempt *attempt, const struct rbi_request *root)
{
    struct rbi_request request = *root;
    request.scope = attempt->request->scope;
    struct rbi_plan plan = {
        .device = attempt->device, .request = &request, .stop = RBI_STOP_AT_ONCE_NAMED};
    rootball_status status = rbi_plan_make(&plan);
    if (!status && !(status = rbi_plan_settle(&plan, false)))
        status = rbi_plan_fetch(
            &plan, &(struct rbi_transfer){.kind = RBI_FETCH, .sparing = RBI_SPARE_OTHERS}, false);
    for (size_t i = 0; i < plan.overlaps.count && !status; i++)
        status = rbi_fetch_share(attempt->device, plan.overlaps.items[i].share, RBI_SPARE_OTHERS);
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
    const bool is_marked = entry->keeps_marks || entry->is_linked;
    entry->keeps_marks &= start != entry->start || end != entry->end;
    if (entry->footprint && !rbi_has_outdated_record(entry))
        status = rbi_footprint_fetch(attempt->device, entry, start, end, false);
    else if (start < end)
        status = is_marked ? rbi_transfer_flat(attempt->device, RBI_FETCH, start, end)
                           : rbi_fetch_flat(attempt, start, end, found);
    return status;
}

static bool can_stay_on_queue(const struct rbi_attempt *attempt, const struct rbi_entry *entry)
{
    const struct rbi_table *table = &attempt->device->table;
    if (!rbi_is_queued(attempt->device, attempt->request) || entry->footprint || entry->borrows ||
        rbi_table_has_slots(table, entry->start, entry->end))
        return false;
    return !has_other_holders(table, entry);
}

/* The memory is not reused until the queue has passed this point. */
static rootball_status end_on_queue(struct rbi_attempt *attempt, struct rbi_entry *entry,
                                    uintptr_t start, uintptr_t end)
{
    rootball_device *device = attempt->device;
    rootball_status status =
        start < end ? rbi_queue_flat(attempt, RBI_TO_HOST, start, end, rbi_entry_delta(entry))
                    : ROOTBALL_OK;
    if (status || (status = rbi_end_entry(device, entry, RBI_DELETED)) || !device->call.released)
        return status;
    if (!(status = rbi_pool_retire(device, device->call.released, attempt->request->queue)))
        device->call.released = NULL;
    return status;
}

/* A borrower has nothing to bequeath, but a holder whose walk stopped at it may outlast the one
 * that it has borrowed from. */
static rootball_status end_for_holders(rootball_device *device, struct rbi_entry *entry,
                                       enum rbi_parting parting, void *scope)
{
    const uintptr_t start = entry->start;
    struct rbi_at at;
    const bool has_several =
        entry->borrows && !entry->is_freed && !(entry->request.flags & RBI_FOR_KERNEL) &&
        rbi_table_run(&device->table, start, &at) && rbi_run_extra(at.window, at.index).holders > 1;
    const rootball_status status = rbi_end_entry(device, entry, parting);
    return status || !has_several ? status : rbi_retrace_holders(device, NULL, &start, 1, scope);
}

static rootball_status end_last_count(struct rbi_attempt *attempt, struct rbi_found found)
{
    rootball_device *device = attempt->device;
    struct rbi_entry *entry = found.entry;
    const unsigned flags = attempt->request->flags;
    bool whole = attempt->start == attempt->end;
    void *scope = attempt->request->scope;
    bool is_buffer = false;
    rootball_status status =
        flags & RBI_COPY ? ROOTBALL_OK : rbi_is_buffer(device, entry, scope, &is_buffer);
    if (status)
        return status;
    uintptr_t start = whole ? entry->start : attempt->start,
              end = whole ? entry->end : attempt->end;

    /* Bytes that another runtime also has stay on the device, so its own count decides. */
    struct rbi_at at;
    unsigned const_flags = flags & RBI_DIRECTIVE ? flags : entry->request.flags;
    if (!(flags & RBI_COPY) || (const_flags & RBI_READ_ONLY) ||
        (rbi_table_run_near(&device->table, start, &at) &&
         rbi_run_place(at.window, at.index)->foreign))
        end = start;

    if (rbi_must_release_alone(device, entry))
        return ROOTBALL_OK;
    if (!is_buffer && can_stay_on_queue(attempt, entry))
        return end_on_queue(attempt, entry, start, end);
    if (rbi_must_wait(attempt))
        return ROOTBALL_OK;
    device->call.ends_all = device->table.entry_count == 1;
    const bool has_moved = rbi_has_moved_links(device, entry, scope);
    status = flags & RBI_COPY     ? fetch(attempt, found, start, end)
             : is_buffer          ? rbi_fetch_buffer(device, entry, scope)
             : entry->was_carried ? rbi_fetch_behind_carried(device, entry, scope)
                                  : ROOTBALL_OK;
    for (bool walks = entry->borrows || has_moved || rbi_has_outdated_record(entry) ||
                      device->call.has_withheld;
         !status && (flags & RBI_COPY) && (walks || rbi_may_have_traded(device, entry));
         walks = false) {
        device->call.relinked = false;
        status = fetch_by_walking(attempt, &entry->request);
    }
    if (!status && (flags & RBI_COPY))
        status = rbi_fetch_buffers(device, entry, scope);
    if (!status && (flags & (RBI_COPY | RBI_FOR_KERNEL)) == RBI_COPY &&
        rbi_request_shape(&entry->request))
        status = rbi_update_unfollowed(attempt, entry);
    if (status || (status = rbi_retrace_donors(device, entry, scope)))
        return status;
    if (!rbi_bequeath(device, entry))
        return rbi_fail_host_memory();
    /* What has passed to another structure keeps the device's stores. */
    const bool has_passed =
        entry->has_let_go ||
        (flags & RBI_COPY ? has_moved : rbi_may_be_wanted(device, entry, scope));
    return end_for_holders(device, entry,
                           has_passed         ? RBI_REPLACED
                           : flags & RBI_COPY ? RBI_COPIED_OUT
                                              : RBI_DELETED,
                           scope);
}

/* The copyin may have been left to inference, and the copyout not. The bytes stay for their holder.
 */
static rootball_status copy_out_carried(struct rbi_attempt *attempt, struct rbi_found found)
{
    const struct rbi_request *request = attempt->request;
    if (rbi_must_wait(attempt))
        return ROOTBALL_OK;
    const rootball_status status =
        request->flags & RBI_READ_ONLY
            ? ROOTBALL_OK
            : rbi_fetch_marked(attempt->device, attempt->start, attempt->end);
    return !status && found.presence == RBI_CARRIED && rbi_request_shape(request)
               ? fetch_by_walking(attempt, request)
               : status;
}

static rootball_status exit_without_entry(struct rbi_attempt *attempt, struct rbi_found found)
{
    const struct rbi_request *request = attempt->request;
    bool by_directive = request->flags & RBI_DIRECTIVE;
    if (found.entry)
        return rbi_explain_presence(attempt->device, request, RBI_PARTLY_PRESENT);
    const bool is_carried = by_directive && found.presence != RBI_ABSENT;
    if (is_carried && (request->flags & RBI_COPY))
        return copy_out_carried(attempt, found);
    /* The host may have moved the struct since it entered, as a growing vector does. */
    if (by_directive && (request->flags & RBI_COPY) && rbi_request_shape(request) &&
        attempt->device->table.has_freed_holder && !rbi_is_dangling(request->scope, attempt->start))
        return rbi_must_wait(attempt) ? ROOTBALL_OK : fetch_by_walking(attempt, request);
    if (is_carried &&
        !rbi_map_put(&attempt->device->tracking.deleted, attempt->start, attempt->end))
        return rbi_fail_host_memory();
    attempt->only_counted = true;
    if ((request->flags & RBI_IF_PRESENT) || is_carried)
        return ROOTBALL_OK;
    if (found.presence == RBI_ABSENT)
        return rbi_explain_presence(attempt->device, request, RBI_ABSENT);
    return rbi_explain_root(request, ROOTBALL_ERROR_ABSENT,
                            "is not present by name: another structure carries it\n"
                            "  fix: pass that structure's root, or use an update");
}

static rootball_status leave_unnamed(struct rbi_attempt *attempt)
{
    struct rbi_entry *entry = attempt->request->handle;
    const bool copies = attempt->request->flags & RBI_COPY;
    if (rbi_must_wait(attempt) || rbi_must_release_alone(attempt->device, entry))
        return ROOTBALL_OK;
    const rootball_status status =
        copies ? rbi_footprint_fetch(attempt->device, entry, 0, 0, false) : ROOTBALL_OK;
    return status ? status
                  : rbi_end_entry(attempt->device, entry, copies ? RBI_COPIED_OUT : RBI_DELETED);
}

static rootball_status leave(struct rbi_attempt *attempt)
{
    unsigned flags = attempt->request->flags;
    if (flags & RBI_UNNAMED)
        return leave_unnamed(attempt);
    struct rbi_found found = rbi_table_find(&attempt->device->table, attempt->start,
                                            RBI_MAX(attempt->end, attempt->start + 1));
    if (found.presence != RBI_NAMED)
        return exit_without_entry(attempt, found);
    const rootball_status status =
        rbi_split_rows(attempt->device, &found, attempt->start, attempt->end);
    if (status)
        return status;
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
