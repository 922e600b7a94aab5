/* Which entries are linked. linked.h has the idea. */
#include "engine/linked.h"
#include "engine/plan/plan.h"
#include "engine/transfer/baselines.h"

/* ---- What leads to an entry ---- */

static struct rbi_entry *target_of(const struct rbi_table *table, struct rbi_slot_at at)
{
    return rbi_slot_kind(at.window->slots[at.index]) == RBI_SLOT_KEPT
               ? NULL
               : rbi_table_entry(table, rbi_slot_target(at));
}

bool rbi_each_target(const struct rbi_table *table, const struct rbi_entry *entry,
                     rbi_entry_visit *visit, void *context)
{
    RBI_EACH_SLOT (at, table, entry->start, entry->end)
        if (!visit(target_of(table, at), context))
            return false;
    return true;
}

static bool each_entry_reached(const struct rbi_plan *plan, rbi_entry_visit *visit, void *context)
{
    const struct rbi_table *table = &plan->device->table;
    for (size_t i = 0; i < plan->parts.count; i++) {
        const struct rbi_part *part = plan->parts.items[i];
        for (size_t k = 0; part->window && part->window->extras && k < part->segment_count; k++)
            if (!visit(rbi_table_entry(table, part->base + part->segments[k].start), context))
                return false;
    }
    for (size_t i = 0; i < plan->overlaps.count; i++)
        if (!visit(rbi_table_entry(table, plan->overlaps.items[i].anchor), context))
            return false;
    return true;
}

static bool each_entry_left(const struct rbi_plan *plan, rbi_entry_visit *visit, void *context)
{
    const struct rbi_table *table = &plan->device->table;
    for (size_t i = 0; i < plan->parts.count; i++) {
        const struct rbi_part *part = plan->parts.items[i];
        const bool may_have_any = part->window && (plan->by_hand || part->window->slot_extras);
        struct rbi_slot_at at;
        for (size_t k = 0; may_have_any && k < part->slot_count; k++)
            if (!(part->slots[k] & RBI_SLOT_FOLLOWED) &&
                rbi_table_slot_near(table, part->base + (part->slots[k] & ~7U), &at) &&
                !visit(target_of(table, at), context))
                return false;
    }
    return true;
}

bool rbi_each_entry_met(const struct rbi_plan *plan, rbi_entry_visit *visit, void *context)
{
    return each_entry_reached(plan, visit, context) && each_entry_left(plan, visit, context);
}

/* ---- Notes ---- */

/* No update comes between a compute construct's entry and its exit. */
static bool can_link(const struct rbi_entry *entry)
{
    return entry && !entry->is_linked &&
           (entry->request.flags & (RBI_TRACKED | RBI_FOR_KERNEL)) == RBI_TRACKED;
}

struct noting {
    rootball_device *device;
    const struct rbi_entry *except;
    bool is_inferred; /* a standard program would have had to attach the pointer */
};

static bool note(struct rbi_entry *entry, void *context)
{
    const struct noting *noting = context;
    struct rbi_tracking *tracking = &noting->device->tracking;
    if (entry == noting->except || !can_link(entry))
        return true;
    if (noting->is_inferred || tracking->is_relied_on)
        return RBI_PUSH(tracking->to_link, entry->start);
    entry->is_pointed_at = tracking->has_pointed_at = true;
    return true;
}

bool rbi_note_pointed_at(rootball_device *device, struct rbi_entry *entry)
{
    device->tracking.links_made++;
    return !device->tracking.has_deep_updates || note(entry, &(struct noting){.device = device});
}

/* An array that is named through a member is attached next. */
bool rbi_note_new_entry(rootball_device *device, struct rbi_entry *entry, bool is_pointed_at)
{
    if (!can_link(entry))
        return true;
    is_pointed_at = is_pointed_at || (device->table.by_hand && device->tracking.is_relied_on &&
                                      !entry->request.slot &&
                                      rbi_has_deferred_pointer(&device->table, entry->start));
    return (!is_pointed_at || rbi_note_pointed_at(device, entry)) &&
           (!entry->by_hand || entry->footprint ||
            rbi_each_target(&device->table, entry, note, &(struct noting){device, entry, false}));
}

/* A launch may have followed the member for another struct's sake, before the program attached it.
 */
static bool note_reached(struct rbi_entry *entry, void *context)
{
    struct noting noting = *(const struct noting *)context;
    noting.is_inferred =
        noting.is_inferred &&
        !(entry && entry->request.slot &&
          rbi_table_slot_extra(&noting.device->table, (uintptr_t)entry->request.slot).attachments);
    return note(entry, &noting);
}

/* A walk for a kernel proves nothing if the kernel's members are not known, or it may mean those of
 * another structure. */
bool rbi_note_entries_met(const struct rbi_plan *plan, struct rbi_entry *holder)
{
    rootball_device *device = plan->device;
    if (!device->tracking.has_deep_updates || device->table.entry_count < 2 ||
        (holder->request.flags & RBI_FOR_KERNEL))
        return true;
    device->tracking.links_made += plan->holds;
    const struct rbi_request *root = plan->request;
    struct noting reached = {device, holder, !root->follows || root->surely_used};
    return (!plan->holds || each_entry_reached(plan, note_reached, &reached)) &&
           each_entry_left(plan, note, &(struct noting){device, holder, false});
}

/* ---- Linking ---- */

static bool start_marking(rootball_device *device, const struct rbi_entry *entry, bool marks_all)
{
    if (!rbi_reserve_tracking(device, (entry->end - entry->start) / RBI_WINDOW + 2))
        return false;
    RBI_EACH_RUN (at, &device->table, entry->start, entry->end) {
        rbi_start_tracking(device, at.window);
        if (marks_all && !rbi_marks_open(at.window))
            return false;
        if (marks_all)
            rbi_marks_set(at.window->marks, rbi_at_run(at)->start, rbi_at_run(at)->last + 1U);
    }
    return entry->is_watched || entry->keeps_marks || (entry->spares_host_fields && !marks_all) ||
           rbi_watch(device, entry->start, entry->end, marks_all);
}

static rootball_status link_bytes(rootball_device *device, struct rbi_entry *entry)
{
    /* Kernels may have stored anywhere in it, with nothing to mark. */
    const bool was_used = entry->handed_out || (entry->birth <= device->tracking.last_kernel &&
                                                !entry->keeps_marks && !entry->spares_host_fields);
    rootball_status status = was_used ? rbi_wait_for_device(device) : ROOTBALL_OK;
    if (status)
        return status;
    entry->is_linked = device->tracking.shared = true;
    device->table.linked_count++;
    device->tracking.links_made++;
    if (!start_marking(device, entry, was_used)) {
        rbi_unlink(&device->table, entry);
        return rbi_fail_host_memory();
    }
    /* While the program could be a standard one, an update passed over it. */
    if (!was_used && entry->is_pointed_at && entry->birth <= device->tracking.last_deep_send &&
        !rbi_note_stale(device, (struct rbi_extent){entry->start, entry->end - entry->start}))
        return rbi_fail_host_memory();
    /* Memory that is not the pool's gets no marks. */
    status = rbi_reset_twins(device, entry->start, entry->end);
    return !status && (entry->handed_out || entry->mapped || device->tracking.twins_everywhere)
               ? rbi_make_twins(device, entry->start, entry->end)
               : status;
}

/* Whole walks from each of very many borrowers would take quadratic time. */
static rootball_status link_behind(rootball_device *device, struct rbi_entry *entry, void *scope)
{
    struct noting noting = {device, entry, true};
    const struct rbi_request request = rbi_relinking(&entry->request, scope);
    if (!rbi_request_shape(&request))
        return rbi_each_target(&device->table, entry, note, &noting) ? ROOTBALL_OK
                                                                     : rbi_fail_host_memory();
    struct rbi_plan plan = {.device = device,
                            .request = &request,
                            .stop = entry->borrows && device->table.borrowers > RBI_FEW_ENTRIES
                                        ? RBI_STOP_AT_PRESENT
                                        : RBI_STOP_NOWHERE};
    rootball_status status = rbi_plan_make(&plan);
    if (!status && !rbi_each_entry_met(&plan, note, &noting))
        status = rbi_fail_host_memory();
    rbi_plan_discard(&plan);
    /* The host may be rebuilding the structure, which only an update can object to. */
    return status == ROOTBALL_ERROR_ARGUMENT ? ROOTBALL_OK : status;
}

rootball_status rbi_link_noted(rootball_device *device, void *scope)
{
    struct rbi_tracking *tracking = &device->tracking;
    if (tracking->has_pointed_at && tracking->is_relied_on) {
        for (struct rbi_entry *entry = device->table.entries; entry; entry = entry->next)
            if (entry->is_pointed_at && !rbi_note_pointed_at(device, entry))
                return rbi_fail_host_memory();
        tracking->has_pointed_at = false;
    }
    rootball_status status = ROOTBALL_OK;
    while (!status && tracking->to_link.count) {
        struct rbi_entry *entry =
            rbi_table_entry(&device->table, tracking->to_link.items[--tracking->to_link.count]);
        if (can_link(entry) && !entry->is_freed && !(status = link_bytes(device, entry)))
            status = link_behind(device, entry, scope);
    }
    return status;
}

void rbi_unlink(struct rbi_table *table, struct rbi_entry *entry)
{
    if (!entry->is_linked)
        return;
    entry->is_linked = false;
    table->linked_count--;
    if (!entry->keeps_marks && !entry->spares_host_fields)
        RBI_EACH_RUN (at, table, entry->start, entry->end)
            rbi_marks_clear(&at.window->marks, rbi_at_run(at)->start, rbi_at_run(at)->last + 1U);
}
