/* Entry: count an entry that is there, name bytes that are carried, or bring what is absent. */
#include "engine/footprints.h"
#include "engine/plan/explain.h"
#include "engine/plan/plan.h"
#include "engine/verb.h"
#include "shape/visit.h"

static rootball_status succeed(struct rbi_attempt *attempt, uintptr_t delta, bool counted)
{
    rootball_device *device = attempt->device;
    unsigned flags = attempt->request->flags;
    *attempt->entered = (struct rbi_entered){attempt->start + delta, counted};
    if (!(flags & RBI_HAND_OUT))
        return ROOTBALL_OK;
    if (!counted)
        rbi_table_pin(&device->table, attempt->start, attempt->end);
    return rbi_expose(device);
}

/* For present and no_create, and for sections of no length. */
static rootball_status only_find(struct rbi_attempt *attempt, const struct rbi_found *found)
{
    rootball_device *device = attempt->device;
    const struct rbi_request *request = attempt->request;
    size_t size = attempt->end - attempt->start;
    struct rbi_at at;
    attempt->only_counted = true;
    if (!size && rbi_table_target(&device->table, attempt->start, &at))
        return succeed(attempt, rbi_run_delta(at.window, at.index), false);
    if (found->presence == RBI_CARRIED)
        return succeed(attempt, found->delta, false);
    if (found->presence == RBI_PARTLY_PRESENT && (found->entry || (request->flags & RBI_PRESENT)))
        return rbi_explain_presence(device, request, found->presence);
    rootball_status status =
        rbi_find_foreign(device, attempt->start, size, &attempt->entered->address);
    if (status || attempt->entered->address || !size || (request->flags & RBI_IF_PRESENT))
        return status;
    return rbi_explain_presence(device, request, RBI_ABSENT);
}

/* Whether what is present of the root is all guarded and unchanged, and so counts as absent. */
static rootball_status is_as_if_absent(const struct rbi_attempt *attempt, struct rbi_at run,
                                       bool *as_if_absent)
{
    if (run.window && rbi_run_is_guarded(run.window, run.index) &&
        rbi_guard_is_untouched(attempt->device, run.window, run.index)) {
        *as_if_absent = run.window->hashes[run.index] != RBI_HASH_CHANGED;
        return ROOTBALL_OK;
    }
    rootball_status status = rbi_guard_cut(attempt->device, attempt->start, attempt->end);
    *as_if_absent = true;
    RBI_EACH_RUN (at, &attempt->device->table, attempt->start, attempt->end)
        if (!rbi_run_is_guarded(at.window, at.index) ||
            at.window->hashes[at.index] == RBI_HASH_CHANGED)
            *as_if_absent = false;
    return status;
}

/* Whether the root was carried as objects, and its pointers are still the ones that were sent. */
static bool has_same_links(const struct rbi_attempt *attempt)
{
    const struct rbi_table *table = &attempt->device->table;
    bool any = false;
    RBI_EACH_RUN (at, table, attempt->start, attempt->end) {
        struct rbi_window *window = at.window;
        for (size_t i = rbi_first_slot_near(window, rbi_at_run(at)->start);
             i < window->slot_count && rbi_slot_position(window->slots[i]) <= rbi_at_run(at)->last;
             i++) {
            if (rbi_table_link_changed(table, window, i) &&
                (rbi_slot_flags(window->slots[i]) & RBI_SLOT_KIND))
                return false;
            any = true;
        }
    }
    return any;
}

static void start_borrowing(struct rbi_table *table, struct rbi_entry *entry)
{
    entry->borrows = true;
    table->borrowers++;
}

/* Ends an entry that has its entry in the table, or takes it out again. */
static rootball_status conclude(struct rbi_attempt *attempt, struct rbi_entry *entry,
                                rootball_status status)
{
    rootball_device *device = attempt->device;
    struct rbi_at at;
    if (!status && device->backend->publish && !(entry->request.flags & RBI_WRAPPED) &&
        rbi_table_run(&device->table, entry->start, &at) &&
        !rbi_run_place(at.window, at.index)->foreign && !(status = rbi_bind(device))) {
        status = device->backend->publish(device->self, entry->request.host, entry->address,
                                          entry->end - entry->start);
        entry->published = !status;
    }
    if (!status)
        return succeed(attempt, rbi_entry_delta(entry), true);
    char cause[1024];
    strncpy(cause, rootball_last_error(), sizeof cause - 1);
    cause[sizeof cause - 1] = '\0';
    rbi_end_entry(device, entry);
    return rbi_fail(status, "%s", cause);
}

/* A hand-written deep copy names, one by one, blocks that inference has brought already. Walking
 * again from each would take quadratic time, so such an entry borrows from the first holder. */
static rootball_status name_carried(struct rbi_attempt *attempt, const struct rbi_found *found,
                                    bool as_if_absent)
{
    rootball_device *device = attempt->device;
    const struct rbi_request *request = attempt->request;
    bool deep = rbi_request_shape(request),
         sends = as_if_absent && (deep || (request->flags & RBI_COPY));
    rootball_status status =
        sends ? rbi_transfer_prepare(device, attempt->end - attempt->start) : ROOTBALL_OK;
    if (status)
        return status;
    RBI_EACH_RUN (at, &device->table, attempt->start, attempt->end)
        if (!at.window->extras && !rbi_window_reserve(at.window, (struct rbi_room){.extras = true}))
            return rbi_fail_host_memory();
    struct rbi_entry *entry = rbi_entry_create(&device->table, request);
    if (!entry)
        return rbi_fail_host_memory();
    if (deep)
        start_borrowing(&device->table, entry);
    RBI_EACH_RUN (at, &device->table, attempt->start, attempt->end)
        at.window->extras[at.index].entry = entry;
    attempt->only_counted = entry->has_changes = !as_if_absent;
    entry->address = entry->start + found->delta;
    if (sends && found->run.window)
        status = rbi_transfer_run(device, found->run, found->run.window->hashes[found->run.index]);
    else if (sends)
        status = rbi_transfer_flat(device, RBI_SEND, entry->start, entry->end);
    return conclude(attempt, entry, status);
}

static rootball_status send_entry(struct rbi_attempt *attempt, struct rbi_plan *plan,
                                  bool as_if_absent)
{
    bool copies = attempt->request->flags & RBI_COPY;
    struct rbi_part *part = plan->parts.items[0];
    if (copies && !plan->holds && plan->parts.count == 1 && part->segment_count == 1 &&
        part->fresh_count && !rbi_is_queued(plan->device, plan->request))
        return rbi_transfer_run(
            plan->device,
            (struct rbi_at){part->window, rbi_first_run(part->window, part->segments->start)},
            RBI_HASH_BLANK);
    if (attempt->waited || !rbi_is_queued(plan->device, plan->request))
        return rbi_plan_send(plan, as_if_absent);

    return copies && plan->fresh_count ? rbi_queue_flat(attempt, RBI_TO_DEVICE, attempt->start,
                                                        attempt->end, rbi_entry_delta(plan->entry))
                                       : ROOTBALL_OK;
}

static rootball_status bring(struct rbi_attempt *attempt, const struct rbi_found *found,
                             bool as_if_absent)
{
    rootball_device *device = attempt->device;
    const struct rbi_request *request = attempt->request;
    const char *problem =
        rbi_check_mapped((struct rbi_block){attempt->start, attempt->end - attempt->start, 0, 0});
    if (problem)
        return rbi_explain_root(request, ROOTBALL_ERROR_ARGUMENT, problem);
    bool borrows = found->presence == RBI_CARRIED && (request->flags & RBI_WRAPPED) &&
                   rbi_table_has_slots(&device->table, attempt->start, attempt->end);
    struct rbi_plan plan = {.device = device,
                            .request = request,
                            .stop = borrows ? RBI_STOP_AT_PRESENT : RBI_STOP_NOWHERE,
                            .sending =
                                request->flags & RBI_COPY ? RBI_SEND_FRESH : RBI_SEND_ESSENTIAL,
                            .holds = rbi_request_shape(request)};
    rootball_status status = rbi_plan_make(&plan);
    if (!status && !(status = rbi_plan_settle(&plan, true)) &&
        !(plan.entry = rbi_entry_create(&device->table, request)))
        status = rbi_fail_host_memory();
    if (!status && (status = rbi_plan_commit(&plan)))
        rbi_entry_destroy(&device->table, plan.entry);
    if (status) {
        rbi_plan_discard(&plan);
        return status;
    }
    plan.entry->footprint = plan.footprint;
    plan.entry->has_changes = found->presence != RBI_ABSENT && !as_if_absent;
    plan.entry->address = rbi_table_translate(&device->table, attempt->start, 0);
    if (borrows)
        start_borrowing(&device->table, plan.entry);
    status = send_entry(attempt, &plan, as_if_absent);
    rbi_plan_discard(&plan);
    return conclude(attempt, plan.entry, status);
}

static rootball_status enter(struct rbi_attempt *attempt)
{
    rootball_device *device = attempt->device;
    const struct rbi_request *request = attempt->request;
    struct rbi_found found = rbi_table_find(&device->table, attempt->start, attempt->end);
    if (found.presence == RBI_NAMED) {
        ++*(request->flags & RBI_STRUCTURED ? &found.entry->structured : &found.entry->dynamic);
        attempt->only_counted = true;
        if (!(request->flags & RBI_WRAPPED) && rbi_request_shape(request) &&
            !found.entry->footprint && !found.entry->borrows)
            rbi_warn_shape_ignored(device, request, found.entry);
        return succeed(attempt, found.delta, true);
    }
    if (attempt->start == attempt->end || (request->flags & (RBI_PRESENT | RBI_IF_PRESENT)))
        return only_find(attempt, &found);
    if (found.entry || (found.presence == RBI_ABSENT && !device->pool.foreign_slabs &&
                        rbi_pool_contains(&device->pool, attempt->start)))
        return rbi_explain_presence(device, request, RBI_PARTLY_PRESENT);

    bool deep = rbi_request_shape(request), absent = found.presence == RBI_ABSENT,
         as_if_absent = false;
    if (!(absent && !deep && rbi_is_queued(device, request)) && rbi_must_wait(attempt))
        return ROOTBALL_OK;
    rootball_status status =
        absent ? ROOTBALL_OK : is_as_if_absent(attempt, found.run, &as_if_absent);
    if (status)
        return status;
    if (found.presence == RBI_CARRIED &&
        (!deep || ((request->flags & RBI_WRAPPED) && has_same_links(attempt))))
        return name_carried(attempt, &found, as_if_absent);
    return bring(attempt, &found, as_if_absent);
}

rootball_status rbi_enter(rootball_device *device, const struct rbi_request *request,
                          struct rbi_entered *entered)
{
    *entered = (struct rbi_entered){0, false};
    struct rbi_attempt attempt = {
        .device = device, .request = request, .verb = RBI_VERB_ENTER, .entered = entered};
    return rbi_run_verb(&attempt, enter);
}
