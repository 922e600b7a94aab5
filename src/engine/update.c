/* Updates. One to the device walks the host's structure again; if that is a whole entry, the new
 * footprint replaces the old, and otherwise it joins it. One to the host uses the record for a
 * whole entry, and walks for a part. */
#include "engine/changes.h"
#include "engine/linked.h"
#include "engine/plan/explain.h"
#include "engine/plan/replay.h"
#include "engine/slices.h"
#include "engine/table/pointers.h"
#include "shape/visit.h"

rootball_status rbi_check_not_torn(const struct rbi_entry *entry)
{
    if (!entry || !entry->torn)
        return ROOTBALL_OK;
    return rbi_fail(ROOTBALL_ERROR_DEVICE,
                    "it is incomplete on the device, since an update failed half way\n"
                    "  fix: update all of it on the device again, or delete it");
}

static bool is_directive(const struct rbi_request *request)
{
    return request->flags & RBI_DIRECTIVE;
}

/* Each file of a wrapped program has its own copy of a type's shape. */
static bool is_whole(const struct rbi_attempt *attempt, struct rbi_found found)
{
    return found.entry && found.presence == RBI_NAMED && found.entry->start == attempt->start &&
           found.entry->end == attempt->end &&
           (is_directive(attempt->request) ||
            attempt->request->shape == found.entry->request.shape);
}

static rootball_status check_all_present(const struct rbi_plan *plan)
{
    for (size_t i = 0; i < plan->parts.count; i++) {
        const struct rbi_part *part = plan->parts.items[i];
        for (size_t k = 0; part->fresh_count && k < part->segment_count; k++)
            if (part->segments[k].flags & RBI_NEED_FRESH)
                return rbi_explain_block(
                    plan->request, part->base + part->segments[k].start, ROOTBALL_ERROR_ABSENT,
                    "is not present on the device, or not all of it is\n"
                    "  fix: update the device first, or use a shape without it");
    }
    return ROOTBALL_OK;
}

static rootball_status fetch_reached(struct rbi_attempt *attempt, bool with_root)
{
    const struct rbi_request *request = attempt->request;
    struct rbi_plan plan = {.device = attempt->device, .request = request};
    rootball_status status = rbi_plan_make(&plan);
    if (!status && !(status = rbi_plan_settle(&plan, false)) && !is_directive(request))
        status = check_all_present(&plan);
    const struct rbi_transfer transfer = {
        .kind = RBI_FETCH, .sparing = RBI_SPARE_OTHERS, .takes_named = !is_directive(request)};
    if (!status)
        status = rbi_plan_fetch(&plan, &transfer, with_root);
    for (size_t i = 0; i < plan.overlaps.count && !status; i++)
        status = rbi_fetch_share(attempt->device, plan.overlaps.items[i].share, RBI_SPARE_OTHERS);
    rbi_plan_discard(&plan);
    return status;
}

typedef RBI_VECTOR(struct rbi_footprint *) footprints;

static bool is_held_as_is(const struct rbi_plan *plan, const struct rbi_footprint *footprint)
{
    return footprint && !footprint->older && !plan->fresh_count &&
           footprint->digest == plan->digest && plan->youngest <= footprint->birth;
}

/* Bytes that a failed send was to fill count as absent again. */
static void drop_unsent(const struct rbi_plan *plan)
{
    for (size_t i = 0; plan->footprint && i < plan->footprint->count; i++) {
        struct rbi_range claim = plan->footprint->claims[i];
        if (claim.pick != RBI_SELECT_OWN)
            continue;
        RBI_EACH_CLAIMED_RUN (at, &plan->device->table, plan->footprint, claim)
            rbi_at_run(at)->state |= RBI_RUN_DOOMED;
        rbi_table_sweep_range(plan->device, claim.start, claim.start + claim.size);
    }
}

/* Commits and sends a settled plan. With `whole`, it is all that `entry` is to hold, and the old
 * footprint goes to `replaced`: a block may be passing from one structure to another. */
static rootball_status apply(struct rbi_plan *plan, struct rbi_entry *entry, bool whole,
                             enum rbi_sending sending, footprints *replaced)
{
    struct rbi_footprint *old = entry ? entry->footprint : NULL;
    plan->sending = sending;
    plan->replaces_slots = whole;
    plan->own_holders = old != NULL;
    plan->holds =
        plan->holds || (whole ? !is_held_as_is(plan, old) : rbi_plan_has_changed_link(plan));
    if (plan->holds && !entry)
        return rbi_explain_root(plan->request, ROOTBALL_ERROR_ABSENT,
                                "has new pointers, but no structure on the device holds it\n"
                                "  fix: enter it with its shape first");
    const bool keeps_old_targets = plan->holds && (!whole || plan->device->table.entry_count > 1) &&
                                   (plan->request->flags & RBI_TRACKED);
    rootball_status status =
        RBI_RESERVE(*replaced, 1) && (!keeps_old_targets || rbi_doubt_old_targets(plan))
            ? rbi_plan_commit(plan)
            : rbi_fail_host_memory();
    if (status)
        return status;
    if ((status = rbi_plan_send(plan)))
        drop_unsent(plan);
    else
        status = rbi_finish_inference(plan, entry);
    if (entry && (status || (whole && sending >= RBI_SEND_LINKS)))
        entry->torn = status;
    if (entry && whole && !status)
        entry->has_let_go = false;
    plan->device->call.has_new_links |= plan->holds;
    if (plan->holds && whole) {
        replaced->items[replaced->count++] = old;
        entry->footprint = plan->footprint;
    } else if (plan->holds) {
        rbi_footprint_add(plan->device, entry, plan->footprint);
    }
    return status;
}

static rootball_status prepare(struct rbi_plan *plan)
{
    rootball_status status = rbi_plan_make(plan);
    return status ? status : rbi_plan_settle(plan, true);
}

/* Brings an entry's record and pointers up to date with the host. */
static rootball_status relink(rootball_device *device, struct rbi_entry *entry,
                              footprints *replaced)
{
    struct rbi_plan plan = {.device = device, .request = &entry->request};
    rootball_status status = prepare(&plan);
    if (!status)
        status = apply(&plan, entry, true, entry->torn ? RBI_SEND_LINKS : RBI_SEND_FRESH, replaced);
    rbi_plan_discard(&plan);
    return status;
}

/* Has an entry hold what the host's pointers lead to now. With `lets_go`, it holds no more. */
static rootball_status retrace(rootball_device *device, struct rbi_entry *entry, void *scope,
                               bool lets_go)
{
    const struct rbi_request request = rbi_relinking(&entry->request, scope);
    struct rbi_plan plan = {
        .device = device, .request = &request, .purpose = RBI_TO_RELINK, .holds = !lets_go};
    footprints replaced = {0};
    rootball_status status = prepare(&plan);
    if (!status)
        status = apply(&plan, entry, lets_go, RBI_SEND_FRESH, &replaced);
    rbi_plan_discard(&plan);
    const rootball_status released =
        replaced.count ? rbi_footprint_release(device, *replaced.items, NULL, RBI_REPLACED)
                       : ROOTBALL_OK;
    RBI_RELEASE(replaced);
    return status ? status : released;
}

rootball_status rbi_retrace_donors(rootball_device *device, const struct rbi_entry *entry,
                                   void *scope)
{
    if (!entry->has_taken_over)
        return ROOTBALL_OK;
    rbi_note_all_handovers(device, scope);
    rootball_status status = ROOTBALL_OK;
    for (struct rbi_entry *other = device->table.entries; other && !status; other = other->next)
        if (other != entry && other->has_let_go && !rbi_is_dangling(scope, other->start))
            status = retrace(device, other, scope, true);
    return status;
}

/* What an entry is about to let go of, another may have been given. It then stays on the device,
 * and in a pool does not pass for part of the slice before it. */
static rootball_status retrace_partners(rootball_device *device, const struct rbi_entry *entry,
                                        void *scope)
{
    rootball_status status = ROOTBALL_OK;
    for (struct rbi_entry *other = device->table.entries;
         other && !status && device->table.entry_count <= RBI_FEW_ENTRIES; other = other->next)
        if (other != entry && rbi_has_moved_links(device, other, scope))
            status = retrace(device, other, scope, false);
    return status;
}

static bool may_outlast(const struct rbi_entry *other, const struct rbi_entry *entry)
{
    return other != entry && other->footprint && !other->is_freed &&
           (other->request.flags & (RBI_UNNAMED | RBI_TRACKED)) == RBI_TRACKED;
}

rootball_status rbi_retrace_holders(rootball_device *device, const struct rbi_entry *entry,
                                    const uintptr_t *objects, size_t count, void *scope)
{
    rootball_status status = ROOTBALL_OK;
    for (struct rbi_entry *other = device->table.entries;
         other && !status && device->table.entry_count <= RBI_FEW_ENTRIES; other = other->next) {
        size_t i = may_outlast(other, entry) ? 0 : count;
        while (i < count && !rbi_footprint_has(&device->table, other->footprint, objects[i]))
            i++;
        if (i < count)
            status = retrace(device, other, scope, false);
    }
    return status;
}

bool rbi_may_have_traded(const rootball_device *device, const struct rbi_entry *entry)
{
    return device->call.relinked && (entry->request.flags & RBI_TRACKED) &&
           rbi_request_shape(&entry->request) && device->table.entry_count > 1;
}

static rootball_status fetch_deep(struct rbi_attempt *attempt, struct rbi_found found,
                                  bool with_root)
{
    rootball_device *device = attempt->device;
    rootball_status status = rbi_check_not_torn(found.entry);
    bool has_traded = false;
    if (!status && is_whole(attempt, found) && found.entry->footprint && !found.entry->borrows) {
        const bool has_moved = rbi_has_moved_links(device, found.entry, attempt->request->scope);
        if (!rbi_has_outdated_record(found.entry))
            status = rbi_footprint_fetch(device, found.entry, attempt->start,
                                         with_root ? attempt->end : attempt->start,
                                         !is_directive(attempt->request));
        has_traded = rbi_may_have_traded(device, found.entry);
        if (!has_moved && !has_traded && !rbi_has_outdated_record(found.entry) &&
            !device->call.has_withheld)
            return status;
    }
    /* A pointer that came back changed leads to blocks that the walk did not see. */
    for (device->call.relinked = true; !status && atomic_exchange(&device->call.relinked, false);) {
        status = fetch_reached(attempt, with_root);
        has_traded |= found.entry && rbi_may_have_traded(device, found.entry);
    }
    if (status || !has_traded)
        return status;
    /* A kernel may have given the entry another's data. It lets go of nothing yet, since other
     * pointers on the device may lead there unseen. */
    found.entry->has_taken_over = found.entry->has_let_go = true;
    return retrace(device, found.entry, attempt->request->scope, false);
}

typedef RBI_VECTOR(struct rbi_entry *) entry_list;

/* Lists the plan's runs that hold pointers and have more than `own` holders. */
static bool list_shared_objects(const struct rbi_plan *plan, unsigned own, rbi_addresses *shared)
{
    for (size_t i = 0; i < plan->parts.count; i++) {
        const struct rbi_part *part = plan->parts.items[i];
        const struct rbi_window *window = part->window;
        if (!window || (own && (part->identical || !window->extras)))
            continue;
        for (size_t k = 0, done = 0;
             k < part->slot_count && done <= part->slots[part->slot_count - 1]; k++) {
            size_t position = part->slots[k] & ~7U, run;
            if (position < done || (run = rbi_first_run(window, position)) == window->run_count ||
                window->runs[run].start > position)
                continue;
            done = window->runs[run].last + (size_t)1;
            if (rbi_run_extra(window, run).holders > own &&
                !RBI_PUSH(*shared, part->base + position))
                return false;
        }
    }
    return true;
}

static bool can_relink(const struct rbi_entry *entry)
{
    return entry->footprint && !(entry->request.flags & RBI_TRACKED) &&
           rbi_request_shape(&entry->request);
}

/* The library does not see `free`. So when pointers have changed, every structure that holds them
 * must be brought up to date now, or it would keep freed blocks on record and later write to them.
 */
static bool list_stale_holders(struct rbi_plan *plan, struct rbi_entry *root, bool whole,
                               entry_list *stale)
{
    const struct rbi_table *table = &plan->device->table;
    bool holds_itself = root && root->footprint;
    rbi_addresses shared = {0};
    bool complete = list_shared_objects(plan, holds_itself, &shared);
    if ((shared.count || !whole) &&
        (rbi_plan_has_changed_link(plan) ||
         (whole && holds_itself && !is_held_as_is(plan, root->footprint)))) {
        if (!whole && root && can_relink(root))
            complete = complete && RBI_PUSH(*stale, root);
        for (struct rbi_entry *entry = table->entries; entry && shared.count; entry = entry->next) {
            size_t i = entry != root && can_relink(entry) ? 0 : shared.count;
            while (i < shared.count && !rbi_footprint_has(table, entry->footprint, shared.items[i]))
                i++;
            complete = complete && (i == shared.count || RBI_PUSH(*stale, entry));
        }
    }
    RBI_RELEASE(shared);
    return complete;
}

/* Others may hold it only as part of an array. */
struct rbi_entry *rbi_holder_of(struct rbi_table *table, uintptr_t host)
{
    const struct rbi_known_pointer *known = rbi_find_pointer(table, host, NULL);
    for (struct rbi_entry *entry = table->entries; known && entry; entry = entry->next)
        if (rbi_chain_has(entry->footprint, known->footprint))
            return entry;
    struct rbi_entry *entry = table->entries;
    while (entry && !rbi_footprint_has(table, entry->footprint, host) &&
           !rbi_footprint_has(table, entry->lender, host))
        entry = entry->next;
    return entry;
}

static enum rbi_sending sending_of(const struct rbi_request *request)
{
    if (!(request->flags & RBI_LINKS_ONLY))
        return RBI_SEND_ALL;
    return request->flags & RBI_CHANGES_ONLY ? RBI_SEND_FRESH : RBI_SEND_LINKS;
}

static enum rbi_purpose purpose_of(const struct rbi_request *request, bool whole)
{
    if (request->flags & RBI_LINKS_ONLY)
        return RBI_TO_RELINK;
    return whole ? RBI_TO_UPDATE_WHOLE : RBI_TO_UPDATE_PART;
}

static rootball_status walk_to_device(struct rbi_attempt *attempt, struct rbi_found found,
                                      bool wants_replay)
{
    rootball_device *device = attempt->device;
    const struct rbi_request *request = attempt->request;
    struct rbi_entry *entry = found.presence == RBI_NAMED ? found.entry : NULL;
    const bool whole = is_whole(attempt, found) && !(request->flags & RBI_CHANGES_ONLY),
               tracked = request->flags & RBI_TRACKED;
    /* No launch can walk an entry that has no shape, so nothing may be left for one. */
    struct rbi_request walked = *request;
    if (entry && !rbi_request_shape(&entry->request))
        walked.follows = UINT64_MAX;
    const struct rbi_plan unmade = {.device = device,
                                    .request = &walked,
                                    .purpose = purpose_of(request, whole),
                                    .updated = entry ? entry->footprint : NULL,
                                    .wants_replay = wants_replay};
    struct rbi_plan plan = unmade;
    entry_list stale = {0};
    footprints replaced = {0};
    rbi_addresses changed = {0}; /* links, perhaps in objects that other structures have too */
    rootball_status status = rbi_plan_make(&plan);
    if (!status && !tracked && !list_stale_holders(&plan, entry, whole, &stale))
        status = rbi_fail_host_memory();
    if (!status && stale.count) {
        rbi_plan_discard(&plan);
        for (size_t i = 0; i < stale.count && !status; i++)
            status = relink(device, stale.items[i], &replaced);
        plan = unmade;
        status = status ? status : rbi_plan_make(&plan);
    }
    if (!status && !(status = rbi_plan_settle(&plan, true))) {
        if (!entry && (plan.by_hand || rbi_plan_has_changed_link(&plan)))
            entry = rbi_holder_of(&device->table, attempt->start);
        /* Another entry's walk may have just linked the members that this one is to follow. */
        plan.holds = entry && (request->follows || device->call.has_new_links) &&
                     (request->flags & RBI_CHANGES_ONLY);
        const bool may_change_others = tracked && whole && device->table.entry_count > 1 &&
                                       !is_held_as_is(&plan, entry->footprint);
        status = !may_change_others || rbi_list_changed_links(&plan, &changed)
                     ? apply(&plan, entry, whole, sending_of(request), &replaced)
                     : rbi_fail_host_memory();
    }
    if (!status && entry && !plan.holds && rbi_wants_replay(&plan))
        rbi_keep_replay(&plan, entry->footprint);
    const bool has_grown_carried = tracked && plan.holds && found.presence == RBI_CARRIED;
    rbi_overlaps overlaps = plan.overlaps;
    plan.overlaps = unmade.overlaps;
    rbi_plan_discard(&plan);
    if (!status && overlaps.count && replaced.count && tracked)
        status = retrace_partners(device, entry, request->scope);
    for (size_t i = 0; i < replaced.count; i++) {
        const rootball_status released = rbi_footprint_release(
            device, replaced.items[i], NULL, tracked && !status ? RBI_REPLACED : RBI_DISCARDED);
        status = status ? status : released;
    }
    if (!status && has_grown_carried)
        status = rbi_retrace_holders(device, entry, &attempt->start, 1, request->scope);
    if (!status && changed.count)
        status = rbi_retrace_holders(device, entry, changed.items, changed.count, request->scope);
    if (!status)
        status = rbi_send_slices(device, request, &overlaps);
    RBI_RELEASE(overlaps);
    RBI_RELEASE(stale);
    RBI_RELEASE(changed);
    RBI_RELEASE(replaced);
    return status;
}

static rootball_status deep_to_device(struct rbi_attempt *attempt, struct rbi_found found)
{
    struct rbi_entry *entry = found.entry;
    const struct rbi_request *request = attempt->request;
    if (is_whole(attempt, found) && rbi_must_release_alone(attempt->device, entry))
        return ROOTBALL_OK;
    /* No launch will see the swaps that this sends. */
    if (entry && entry->swapped.count && attempt->device->table.entry_count > 1 &&
        !(request->flags & RBI_LINKS_ONLY))
        rbi_has_moved_links(attempt->device, entry, request->scope);
    if (!is_whole(attempt, found) || !entry->footprint || entry->torn ||
        (request->flags & (RBI_TRACKED | RBI_LINKS_ONLY)) != RBI_TRACKED)
        return walk_to_device(attempt, found, false);
    if (!rbi_can_replay(attempt->device, request, entry->footprint)) {
        /* A lone update does not pay for a replay, and ever fewer do while pointers change. */
        const uint64_t walks = entry->walks++;
        return walk_to_device(attempt, found, walks && !(walks & (walks - 1)));
    }
    const rootball_status status = rbi_send_replay(attempt->device, entry->footprint);
    entry->torn = status;
    entry->walks = 0;
    return status;
}

static rootball_status flat_foreign(struct rbi_attempt *attempt, enum rbi_direction direction,
                                    uintptr_t address)
{
    size_t size = attempt->end - attempt->start;
    struct rbi_piece segment = direction == RBI_TO_HOST
                                   ? (struct rbi_piece){attempt->start, address, size}
                                   : (struct rbi_piece){address, attempt->start, size};
    rbi_transfer_count(attempt->device, direction, 1, size);
    return rbi_copy_pieces(attempt->device, direction, &segment, 1);
}

static rootball_status update_present(struct rbi_attempt *attempt, struct rbi_found found,
                                      uintptr_t foreign)
{
    rootball_device *device = attempt->device;
    const struct rbi_request *request = attempt->request;
    bool sends = attempt->verb == RBI_VERB_UPDATE_DEVICE, deep = rbi_request_shape(request);
    enum rbi_direction direction = sends ? RBI_TO_DEVICE : RBI_TO_HOST;
    bool with_root = sends ? !(request->flags & RBI_LINKS_ONLY) : !(request->flags & RBI_READ_ONLY);
    if (!deep && !with_root)
        return ROOTBALL_OK;
    const bool may_be_stale =
        found.presence == RBI_CARRIED || (found.entry && found.entry->is_linked);
    const bool is_marked = may_be_stale || (found.entry && found.entry->keeps_marks);
    if (!deep && rbi_is_queued(device, request) && !is_marked &&
        !rbi_table_has_slots(&device->table, attempt->start, attempt->end))
        return rbi_queue_flat(attempt, direction, attempt->start, attempt->end,
                              foreign ? foreign - attempt->start : found.delta);
    if (rbi_must_wait(attempt))
        return ROOTBALL_OK;

    /* To a program that names all its data, inferred bytes are absent, and if_present skips them.
     */
    if (!sends && with_root && found.presence == RBI_CARRIED && is_directive(request) &&
        (request->flags & RBI_IF_PRESENT) && !found.entry) {
        rootball_status status = rbi_fetch_marked(device, attempt->start, attempt->end);
        return status || !deep ? status : fetch_deep(attempt, found, false);
    }
    if (!sends && may_be_stale) {
        const rootball_status status = rbi_send_stale(device);
        if (status)
            return status;
    }
    if (deep)
        return sends ? deep_to_device(attempt, found) : fetch_deep(attempt, found, with_root);
    if (foreign)
        return flat_foreign(attempt, direction, foreign);
    return sends || is_marked ? rbi_transfer_flat(device, sends ? RBI_SEND : RBI_FETCH,
                                                  attempt->start, attempt->end)
                              : rbi_fetch_flat(attempt, attempt->start, attempt->end, found);
}

rootball_status rbi_update_behind(rootball_device *device, const struct rbi_request *request,
                                  enum rbi_direction direction)
{
    struct rbi_attempt attempt = {.device = device,
                                  .request = request,
                                  .start = (uintptr_t)request->host,
                                  .end = rbi_request_end(request)};
    const struct rbi_found found = rbi_table_find(&device->table, attempt.start, attempt.end);
    return direction == RBI_TO_DEVICE ? walk_to_device(&attempt, found, false)
                                      : fetch_deep(&attempt, found, false);
}

/* Not if the step is to start again. */
static bool goes_on_through_entries(const struct rbi_attempt *attempt)
{
    return (attempt->request->flags & (RBI_DIRECTIVE | RBI_LINKS_ONLY)) == RBI_DIRECTIVE &&
           rbi_request_shape(attempt->request) && !attempt->wants_wait &&
           !attempt->device->call.restarts;
}

static rootball_status update(struct rbi_attempt *attempt)
{
    rootball_device *device = attempt->device;
    if (attempt->start == attempt->end)
        return ROOTBALL_OK;
    struct rbi_found found = rbi_table_find(&device->table, attempt->start, attempt->end);
    uintptr_t foreign = 0;
    rootball_status status =
        found.presence == RBI_ABSENT
            ? rbi_find_foreign(device, attempt->start, attempt->end - attempt->start, &foreign)
            : ROOTBALL_OK;
    if (status)
        return status;
    /* To a standard program these bytes would be absent, and the update an error. */
    if (found.presence == RBI_CARRIED && !found.entry &&
        (attempt->request->flags & (RBI_DIRECTIVE | RBI_IF_PRESENT | RBI_LINKS_ONLY)) ==
            RBI_DIRECTIVE)
        device->tracking.is_relied_on = true;
    if (foreign || found.presence >= RBI_CARRIED) {
        if (is_whole(attempt, found) && !(attempt->request->flags & RBI_LINKS_ONLY))
            found.entry->updated_after = device->tracking.kernels;
        if ((status = update_present(attempt, found, foreign)) ||
            (goes_on_through_entries(attempt) &&
             (status = rbi_update_linked(attempt, found.entry))) ||
            !device->call.handed_out)
            return status;
        device->tracking.exposed = true;
        return rbi_make_all_twins(device);
    }
    if ((attempt->request->flags & RBI_IF_PRESENT) && !found.entry)
        return ROOTBALL_OK;
    return rbi_explain_presence(device, attempt->request, found.presence);
}

rootball_status rbi_update(rootball_device *device, const struct rbi_request *request,
                           enum rbi_direction direction)
{
    struct rbi_attempt attempt = {.device = device,
                                  .request = request,
                                  .verb = direction == RBI_TO_HOST ? RBI_VERB_UPDATE_SELF
                                                                   : RBI_VERB_UPDATE_DEVICE};
    return rbi_run_verb(&attempt, update);
}
