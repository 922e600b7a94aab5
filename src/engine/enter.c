/* Entry: count an entry that is there, name bytes that are carried, or bring what is absent. */
#include "engine/footprints.h"
#include "engine/linked.h"
#include "engine/plan/explain.h"
#include "engine/plan/lone.h"
#include "engine/plan/walk.h"
#include "engine/table/pointers.h"
#include "engine/transfer/baselines.h"
#include "engine/verb.h"
#include "shape/visit.h"

static rootball_status succeed(struct rbi_attempt *attempt, uintptr_t delta, bool counted)
{
    *attempt->entered = (struct rbi_entered){attempt->start + delta, counted, NULL};
    if (!counted)
        rbi_note_uncounted_use(attempt->device, (struct rbi_found){.presence = RBI_CARRIED});
    /* A kernel takes carried data for present, as through a copy of a member. */
    if (!counted && attempt->start < attempt->end && (attempt->request->flags & RBI_FOR_KERNEL) &&
        rbi_may_rely_on_inference(attempt->device))
        attempt->device->tracking.is_relied_on = true;
    return attempt->request->flags & RBI_HAND_OUT
               ? rbi_expose(attempt->device, attempt->start, attempt->end)
               : ROOTBALL_OK;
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

/* To a program that names them, tracked bytes are absent, but for those that the device has stored.
 * Lists the ones to send. */
static rootball_status list_as_if_absent(const struct rbi_attempt *attempt, rbi_ranges *ranges)
{
    rootball_device *device = attempt->device;
    const struct rbi_request *request = attempt->request;
    device->tracking.shared = true;
    /* A delete and then a copyin is a usual way to send an array again. */
    if ((request->flags & RBI_COPY) && !rbi_request_shape(request) &&
        rbi_map_get(&device->tracking.deleted, attempt->start, attempt->end)) {
        const rootball_status status = rbi_find_stores(device, attempt->start, attempt->end);
        if (status)
            return status;
        rbi_drop_stores(device, attempt->start, attempt->end);
    }
    return rbi_request_shape(request) || (request->flags & RBI_COPY)
               ? rbi_list_unmarked(device, attempt->start, attempt->end, ranges)
               : rbi_find_stores(device, attempt->start, attempt->end);
}

struct link_check {
    rootball_walk visitor;
    const struct rbi_table *table; /* NULL once a pointer has differed */
};

static int check_link(rootball_walk *visitor, const rootball_site_ *site, const void *where,
                      ptrdiff_t first, ptrdiff_t count, rootball_shape *shape)
{
    struct link_check *check = (struct link_check *)visitor;
    (void)first;
    if (!rbi_site_has_slot(site)) {
        for (ptrdiff_t i = 0; shape && i < count; i++)
            shape(visitor, (const char *)where + (size_t)i * site->size);
        return check->table != NULL;
    }
    struct rbi_slot_at at;
    if (check->table && rbi_table_slot_near(check->table, (uintptr_t)where, &at) &&
        !(rbi_is_followed(at) && rbi_table_link_changed(check->table, at.window, at.index)))
        return 1;
    check->table = NULL;
    return 0;
}

/* Whether the root was carried as objects, and not as a pool's bytes, and its pointers are still
 * the ones that were sent. */
static bool has_same_links(const struct rbi_attempt *attempt)
{
    const struct rbi_table *table = &attempt->device->table;
    struct link_check check = {{.visit_ = check_link}, table};
    for (uintptr_t object = attempt->start; check.table && object < attempt->end;
         object += attempt->request->size)
        rbi_request_shape(attempt->request)(&check.visitor, (const void *)object);
    return check.table && rbi_table_has_slots(table, attempt->start, attempt->end);
}

/* For an entry whose bytes were all carried. */
static void keep_marks(const struct rbi_table *table, struct rbi_entry *entry)
{
    RBI_EACH_RUN (at, table, entry->start, entry->end)
        if (!(rbi_at_run(at)->state & RBI_RUN_TRACKED) || !at.window->tracked)
            return;
    entry->had_marks = rbi_table_has_marks(table, entry->start, entry->end);
    entry->keeps_marks = entry->request.flags & RBI_TRACKED;
    entry->spares_host_fields = entry->keeps_marks && rbi_request_shape(&entry->request) &&
                                !(entry->request.flags & RBI_FOR_KERNEL);
}

static void start_borrowing(struct rbi_table *table, struct rbi_entry *entry)
{
    entry->borrows = true;
    table->borrowers++;
}

/* An update of the device may come to go through any entry. One of the host would undo the host's
 * writes in an entry that only shares an allocation with its structure. Created bytes need not
 * exist on the host. */
static bool watch_named(const struct rbi_attempt *attempt, struct rbi_entry *entry)
{
    const unsigned flags = attempt->request->flags;
    const size_t size = entry->end - entry->start;
    struct rbi_extent around;
    entry->is_watched =
        !entry->keeps_marks && !entry->spares_host_fields &&
        (flags & (RBI_DEEP_UPDATES | RBI_FOR_KERNEL | RBI_UNNAMED)) == RBI_DEEP_UPDATES &&
        rbi_infer_extent(attempt->request->scope, entry->start, 0, 1, &around) &&
        entry->end <= around.start + around.size &&
        ((flags & RBI_DEEP_SENDS) || size < around.size);
    attempt->device->tracking.watches_named |= entry->is_watched;
    return !entry->is_watched || rbi_watch(attempt->device, entry->start, entry->end, true);
}

/* Completes an entry that is in the table, or after a failure takes it out again. */
static rootball_status conclude(struct rbi_attempt *attempt, struct rbi_entry *entry,
                                rootball_status status)
{
    rootball_device *device = attempt->device;
    struct rbi_at at;
    if (!status && !watch_named(attempt, entry))
        status = rbi_fail_host_memory();
    if (!status && device->backend->publish && !(entry->request.flags & RBI_UNPUBLISHED) &&
        rbi_table_run(&device->table, entry->start, &at) &&
        !rbi_run_place(at.window, at.index)->foreign && !(status = rbi_bind(device))) {
        status = device->backend->publish(device->self, entry->request.host, entry->address,
                                          entry->end - entry->start);
        entry->published = !status;
    }
    if (!status) {
        status = succeed(attempt, rbi_entry_delta(entry), true);
        attempt->entered->handle = entry;
        return status;
    }
    char cause[1024];
    strncpy(cause, rbi_cause(), sizeof cause - 1);
    cause[sizeof cause - 1] = '\0';
    rbi_end_entry(device, entry, RBI_DISCARDED);
    return rbi_fail(status, "%s", cause);
}

/* A hand-written deep copy may name, one by one, blocks that inference has brought already. Walking
 * again from each would take quadratic time, so such an entry borrows from the first holder. */
static rootball_status name_carried(struct rbi_attempt *attempt, const struct rbi_found *found,
                                    const rbi_ranges *unsent)
{
    rootball_device *device = attempt->device;
    struct rbi_table *table = &device->table;
    const struct rbi_request *request = attempt->request;
    rootball_status status =
        unsent->count ? rbi_transfer_prepare(device, attempt->end - attempt->start) : ROOTBALL_OK;
    if (status)
        return status;
    if (!rbi_table_cut(table, attempt->start) || !rbi_table_cut(table, attempt->end))
        return rbi_fail_host_memory();
    RBI_EACH_RUN (at, table, attempt->start, attempt->end)
        if (!at.window->extras && !rbi_window_reserve(at.window, (struct rbi_room){.extras = true}))
            return rbi_fail_host_memory();
    struct rbi_entry *entry = rbi_entry_create(table, request);
    if (!entry)
        return rbi_fail_host_memory();
    if (rbi_request_shape(request))
        start_borrowing(table, entry);
    RBI_EACH_RUN (at, table, attempt->start, attempt->end)
        at.window->extras[at.index].entry = entry;
    keep_marks(table, entry);
    attempt->only_counted = !unsent->count;
    entry->address = entry->start + found->delta;
    if (entry->borrows && !rbi_entry_defer(table, entry, table->by_hand))
        status = rbi_fail_host_memory();
    else if (unsent->count == 1 && found->run.window &&
             unsent->items->size == entry->end - entry->start)
        status = rbi_transfer_run(device, found->run);
    else
        status = rbi_transfer_ranges(device, &(struct rbi_transfer){.kind = RBI_SEND},
                                     unsent->items, unsent->count);
    return conclude(attempt, entry, status);
}

static rootball_status send_entry(struct rbi_attempt *attempt, struct rbi_plan *plan)
{
    const bool copies = attempt->request->flags & RBI_COPY;
    if (attempt->waited || !rbi_is_queued(plan->device, plan->request))
        return rbi_plan_send(plan);
    return copies && plan->fresh_count ? rbi_queue_flat(attempt, RBI_TO_DEVICE, attempt->start,
                                                        attempt->end, rbi_entry_delta(plan->entry))
                                       : ROOTBALL_OK;
}

/* A byte of the root that is on the device, once the root is. */
static uintptr_t anchor_of(const struct rbi_attempt *attempt)
{
    const struct rbi_request *request = attempt->request;
    return request->flags & RBI_AROUND
               ? RBI_MIN(RBI_MAX(rbi_request_base(request), attempt->start), attempt->end - 1)
               : attempt->start;
}

/* The pointers in them may be those of a structure that has left, while a pool kept its bytes. */
static bool may_be_abandoned(const struct rbi_table *table, uintptr_t objects)
{
    struct rbi_at at;
    return rbi_table_run(table, objects, &at) &&
           rbi_run_extra(at.window, at.index).birth <= table->last_parting &&
           (rbi_at_start(at) < objects || (rbi_at_run(at)->state & RBI_RUN_JOINED) ||
            (rbi_at_run(at)->state & RBI_RUN_WAS_NAMED));
}

/* Whether several objects are named, further on in a block that inference has read as objects. The
 * structure that holds it may mean only those before them. */
static bool is_part_of_array(const struct rbi_attempt *attempt)
{
    const struct rbi_table *table = &attempt->device->table;
    struct rbi_at at;
    return attempt->request->count > 1 && rbi_table_run(table, attempt->start, &at) &&
           rbi_run_is_tracked(at.window, at.index) &&
           (rbi_at_start(at) < attempt->start || (rbi_at_run(at)->state & RBI_RUN_JOINED)) &&
           rbi_table_has_slots(table, attempt->start, attempt->end);
}

/* Whether what led to the root has been changed, as when a node is taken out of a list. */
static bool was_let_go(const struct rbi_attempt *attempt)
{
    struct rbi_table *table = &attempt->device->table;
    const struct rbi_known_pointer *known =
        rbi_next_pointer(table, attempt->start, attempt->start + 1);
    return known && known->to_objects && !rbi_find_pointer(table, attempt->start, NULL);
}

/* Whether another structure may carry some of the objects, and stay for longer. */
static bool may_meet_carried(const struct rbi_table *table, const struct rbi_request *request)
{
    if (!(request->flags & RBI_TRACKED) || !rbi_request_shape(request) ||
        table->entry_count >= RBI_FEW_ENTRIES)
        return false;
    const struct rbi_entry *entry = table->entries;
    while (entry && (!entry->footprint || (entry->request.flags & RBI_FOR_KERNEL)))
        entry = entry->next;
    return entry;
}

static rootball_status bring(struct rbi_attempt *attempt, bool carried, bool borrows,
                             const rbi_ranges *unsent)
{
    rootball_device *device = attempt->device;
    const struct rbi_request *request = attempt->request;
    const bool unnamed = request->flags & RBI_UNNAMED;
    const char *problem =
        rbi_check_mapped((struct rbi_block){attempt->start, attempt->end - attempt->start, 0, 0});
    if (problem)
        return rbi_explain_root(request, ROOTBALL_ERROR_ARGUMENT, problem);
    struct rbi_plan plan = {.device = device,
                            .request = request,
                            .purpose = RBI_TO_ENTER,
                            .stop = borrows ? RBI_STOP_AT_PRESENT : RBI_STOP_NOWHERE,
                            .sending =
                                request->flags & RBI_COPY ? RBI_SEND_FRESH : RBI_SEND_ESSENTIAL,
                            .holds = unnamed || rbi_request_shape(request)};
    if (!unnamed && (is_part_of_array(attempt) || (carried && was_let_go(attempt))))
        plan.root_doubts = RBI_ANOTHERS;
    struct rbi_entry *entry = NULL;
    rbi_addresses changed = {0};
    rootball_status status = rbi_plan_make(&plan);
    if (!status && !(status = rbi_plan_settle(&plan, true)) &&
        ((may_meet_carried(&device->table, request) && !rbi_list_changed_links(&plan, &changed)) ||
         !(entry = rbi_entry_create(&device->table, request))))
        status = rbi_fail_host_memory();
    plan.entry = unnamed ? NULL : entry;
    if (!status && (status = rbi_plan_commit(&plan)))
        rbi_entry_destroy(&device->table, entry);
    if (status) {
        RBI_RELEASE(changed);
        rbi_plan_discard(&plan);
        return status;
    }
    const uintptr_t anchor = anchor_of(attempt);
    entry->footprint = plan.footprint;
    entry->address = rbi_table_translate(&device->table, anchor, 0) - (anchor - entry->start);
    if (carried)
        keep_marks(&device->table, entry);
    if (borrows)
        start_borrowing(&device->table, entry);
    if (!(status = send_entry(attempt, &plan)) && plan.holds)
        status = rbi_finish_inference(&plan, entry);
    if (!status && unsent->count)
        status = rbi_transfer_ranges(device, &(struct rbi_transfer){.kind = RBI_SEND},
                                     unsent->items, unsent->count);
    rbi_plan_discard(&plan);
    if (!status && changed.count)
        status = rbi_retrace_holders(device, entry, changed.items, changed.count, request->scope);
    RBI_RELEASE(changed);
    return conclude(attempt, entry, status);
}

static rootball_status bring_lone_block(struct rbi_attempt *attempt,
                                        const struct rbi_lone_block *block)
{
    struct rbi_at at;
    rootball_status status = rbi_place_lone_block(attempt->device, attempt->request, block, &at);
    if (status)
        return status;
    if ((attempt->request->flags & RBI_COPY) || block->slot_count)
        status = rbi_transfer_run(attempt->device, at);
    return conclude(attempt, rbi_run_entry(at.window, at.index), status);
}

/* Whether the program knows that a bare pointer's data is present, because it has entered a
 * structure with that very pointer, or one that does not reach the allocation by inference. */
static bool is_known_present(struct rbi_attempt *attempt, struct rbi_at *at)
{
    struct rbi_table *table = &attempt->device->table;
    if ((attempt->request->flags & (RBI_AROUND | RBI_ALONE)) != RBI_AROUND ||
        !rbi_table_run(table, anchor_of(attempt), at) || rbi_run_entry(at->window, at->index))
        return false;
    const struct rbi_known_pointer *known = rbi_find_pointer(table, anchor_of(attempt), NULL);
    if ((attempt->request->flags & RBI_INSIDE) && !table->leftovers)
        return rbi_is_in_held_slice(table, anchor_of(attempt), attempt->request->scope);
    /* The request has whole elements only, and a pointer may lead into the bytes after them. */
    if (!known)
        return !table->leftovers &&
               !rbi_next_pointer(table, attempt->start, attempt->end + attempt->request->size - 1);
    /* One to another kind of data is there by chance: it is an end pointer, or dangles. */
    return !known->footprint->implicit &&
           !rbi_is_taken_out(table, anchor_of(attempt), attempt->request->scope) &&
           ((attempt->request->flags & RBI_DERIVED) ||
            !rbi_is_to_part(known, attempt->request->size)) &&
           known->to_objects == (rbi_request_shape(attempt->request) != NULL);
}

static rootball_status enter_unnamed(struct rbi_attempt *attempt)
{
    struct rbi_at at;
    if ((attempt->only_counted = is_known_present(attempt, &at)))
        return succeed(attempt, rbi_run_delta(at.window, at.index), false);
    if (attempt->request->flags & RBI_IF_PRESENT)
        return ROOTBALL_OK;
    return rbi_must_wait(attempt) ? ROOTBALL_OK : bring(attempt, false, false, &(rbi_ranges){0});
}

static rootball_status count(struct rbi_attempt *attempt, struct rbi_found found)
{
    const struct rbi_request *request = attempt->request;
    if (!(request->flags & RBI_STRUCTURED)) {
        const rootball_status status =
            rbi_split_rows(attempt->device, &found, attempt->start, attempt->end);
        if (status)
            return status;
    }
    ++*(request->flags & RBI_STRUCTURED ? &found.entry->structured : &found.entry->dynamic);
    attempt->only_counted = true;
    if (!(request->flags & RBI_DIRECTIVE) && rbi_request_shape(request) &&
        !found.entry->footprint && !found.entry->borrows)
        rbi_warn_shape_ignored(attempt->device, request, found.entry);
    return succeed(attempt, found.delta, true);
}

static rootball_status link_new_entry(const struct rbi_attempt *attempt, bool was_carried)
{
    if (!attempt->device->tracking.has_deep_updates)
        return ROOTBALL_OK;
    return rbi_note_new_entry(attempt->device, attempt->entered->handle, was_carried)
               ? rbi_link_noted(attempt->device, attempt->request->scope)
               : rbi_fail_host_memory();
}

/* Whether another item of the same construct has just brought these bytes. */
static bool has_come_for_kernel(const struct rbi_table *table, const struct rbi_entry *named)
{
    struct rbi_at at;
    const uint64_t birth =
        rbi_table_run(table, named->start, &at) ? rbi_run_extra(at.window, at.index).birth : 0;
    for (const struct rbi_entry *entry = table->entries;
         entry && (entry->request.flags & RBI_FOR_KERNEL); entry = entry->next)
        if (entry != named && entry->birth <= birth)
            return true;
    return false;
}

static rootball_status enter(struct rbi_attempt *attempt)
{
    rootball_device *device = attempt->device;
    const struct rbi_request *request = attempt->request;
    if (request->flags & RBI_UNNAMED)
        return enter_unnamed(attempt);
    struct rbi_found found = rbi_table_find(&device->table, attempt->start, attempt->end);
    if (found.presence == RBI_NAMED)
        return count(attempt, found);
    if (attempt->start == attempt->end || (request->flags & (RBI_PRESENT | RBI_IF_PRESENT)))
        return only_find(attempt, &found);
    if (found.entry || (found.presence == RBI_ABSENT && !device->pool.foreign_slabs &&
                        rbi_pool_contains(&device->pool, attempt->start)))
        return rbi_explain_presence(device, request, RBI_PARTLY_PRESENT);

    const bool deep = rbi_request_shape(request), absent = found.presence == RBI_ABSENT,
               carried = found.presence == RBI_CARRIED;
    if (deep && (request->flags & RBI_DEEP_UPDATES) && !device->tracking.has_deep_updates)
        device->tracking.has_deep_updates = true;
    /* Whoever carries a pool need not hold what the objects in it lead to. */
    const struct rbi_extent root = {attempt->start, attempt->end - attempt->start};
    const bool may_borrow = carried && deep && (request->flags & RBI_TRACKED) &&
                            !is_part_of_array(attempt) && !was_let_go(attempt) &&
                            !rbi_leads_to_guess(&device->table, root) &&
                            !may_be_abandoned(&device->table, root.start) &&
                            !rbi_lies_in_pool(&device->table, root, request->size);
    if (!(absent && !deep && rbi_is_queued(device, request)) && rbi_must_wait(attempt))
        return ROOTBALL_OK;
    struct rbi_lone_block lone;
    rootball_status status;
    if (absent && !rbi_is_queued(device, request) && rbi_is_lone_block(device, request, &lone))
        return (status = bring_lone_block(attempt, &lone)) ? status
                                                           : link_new_entry(attempt, false);
    rbi_ranges unsent = {0};
    status = absent ? ROOTBALL_OK : list_as_if_absent(attempt, &unsent);
    if (!status && carried && (!deep || (may_borrow && has_same_links(attempt))))
        status = name_carried(attempt, &found, &unsent);
    else if (!status)
        status =
            bring(attempt, carried,
                  may_borrow && rbi_table_has_slots(&device->table, attempt->start, attempt->end),
                  &unsent);
    RBI_RELEASE(unsent);
    if (!status && !absent && deep &&
        (request->flags & (RBI_TRACKED | RBI_IMPLICIT)) == RBI_TRACKED &&
        !has_come_for_kernel(&device->table, attempt->entered->handle))
        attempt->entered->handle->was_carried = attempt->has_carried_root = true;
    return status ? status : link_new_entry(attempt, !absent);
}

rootball_status rbi_enter(rootball_device *device, const struct rbi_request *request,
                          struct rbi_entered *entered)
{
    *entered = (struct rbi_entered){0};
    struct rbi_attempt attempt = {
        .device = device, .request = request, .verb = RBI_VERB_ENTER, .entered = entered};
    const rootball_status status = rbi_run_verb(&attempt, enter);
    return !status && attempt.has_carried_root ? rbi_send_behind_carried(device, request) : status;
}
