/* What must be true before code runs on the device: transfers have landed, the pointers that it
 * follows are current, and its stores will be noticed, by marks or else by twins. */
#include "engine/linked.h"
#include "engine/transfer/overwrites.h"

/* Unlocks. */
static rootball_status let_device_run(rootball_device *device, rootball_status status)
{
    if (!status)
        status = rbi_deferred_flush(device);
    device->tracking.last_kernel = device->table.clock;
    if (device->tracking.deleted.count)
        RBI_RELEASE(device->tracking.deleted);
    device->table.departed.count = 0;
    RBI_CLEAR(device->table.departed.carried);
    device->bus->read_cache.unfinished++;
    rbi_read_cache_drop(&device->bus->read_cache, 0, SIZE_MAX);
    return rbi_unlock(device, status);
}

static rootball_status prepare_to_mark(rootball_device *device, struct rbi_mark_map *map)
{
    struct rbi_tracking *tracking = &device->tracking;
    rootball_status status = ROOTBALL_OK;
    if (tracking->unprepared.count && !(status = rbi_renew_baselines(device)))
        status =
            device->backend->take_marks ? rbi_prepare_marks(device) : rbi_make_all_twins(device);
    if (!status && !tracking->launching && !tracking->queued)
        status = rbi_trim_marks(device, false);
    if (status == ROOTBALL_ERROR_MEMORY)
        rbi_fail(status,
                 "%s\n  inferred data takes a quarter as much again, to mark what kernels store\n"
                 "  fix: name large arrays in clauses, or take other data off the device",
                 rbi_cause());
    *map = tracking->map;
    map->count = tracking->granules_in_use ? map->count : 0;
    tracking->kernels++;
    return status;
}

rootball_status rbi_begin_launch(rootball_device *device, struct rbi_mark_map *map)
{
    rbi_lock_for_kernel(device);
    rootball_status status = rbi_send_stale(device);
    if (!status)
        status = map ? prepare_to_mark(device, map) : rbi_make_all_twins(device);
    rbi_count_launch(device);
    if ((status = let_device_run(device, status)))
        rbi_end_launch(device, true);
    return status;
}

rootball_status rbi_before_kernel(rootball_device *device)
{
    rbi_lock_for_kernel(device);
    const rootball_status status = rbi_send_stale(device);
    return let_device_run(device, status ? status : rbi_make_all_twins(device));
}

rootball_status rbi_before_access(rootball_device *device)
{
    rbi_lock_for_kernel(device);
    return let_device_run(device, rbi_send_stale(device));
}

void rbi_after_kernel(rootball_device *device)
{
    device->bus->read_cache.unfinished--;
}

uint64_t rbi_move_count(const rootball_device *device)
{
    return device->table.moves;
}

rootball_status rbi_copy(rootball_device *device, enum rbi_direction direction,
                         struct rbi_piece piece)
{
    const struct rbi_request plain = {0};
    rootball_status status = rbi_wait_for_program(device, &plain);
    if (status || (direction != RBI_TO_HOST && (status = rbi_before_access(device))))
        return status;
    rbi_lock(device, NULL);
    status = rbi_copy_pieces(device, direction, &piece, 1);
    if (direction != RBI_TO_HOST)
        rbi_after_kernel(device);
    return rbi_unlock(device, status);
}

/* ---- Addresses that are handed out ---- */

rootball_status rbi_expose(rootball_device *device, uintptr_t start, uintptr_t end)
{
    struct rbi_table *table = &device->table;
    struct rbi_tracking *tracking = &device->tracking;
    struct rbi_entry *entry = rbi_table_find(table, start, start + 1).entry;
    rootball_status status = ROOTBALL_OK;
    end = RBI_MAX(end, start + 1);
    if (entry && end <= entry->end) {
        if (!entry->handed_out && !tracking->twins_everywhere &&
            rbi_table_has_slots(table, entry->start, entry->end))
            status = rbi_make_all_twins(device);
        else if (!entry->handed_out && entry->is_linked)
            status = rbi_make_twins(device, entry->start, entry->end);
        entry->handed_out = !status;
    } else {
        rbi_table_pin(table, start, end);
        if (!tracking->twins_everywhere) {
            rbi_table_widen(table, &start, &end);
            status = rbi_table_has_slots(table, start, end) ? rbi_make_all_twins(device)
                                                            : rbi_make_twins(device, start, end);
        }
    }
    tracking->exposed = true;
    return status ? status : rbi_deferred_flush(device);
}

/* ---- Members that are managed by hand ---- */

/* If not, there is nothing to follow, in the entry or behind it. */
static bool has_unattached_pointer(const struct rbi_table *table, const struct rbi_entry *entry)
{
    RBI_EACH_SLOT (at, table, entry->start, entry->end)
        if (!rbi_slot_extra(at.window, at.index).attachments && rbi_load64((const void *)at.where))
            return true;
    return false;
}

struct kept_search {
    const struct rbi_table *table;
    uintptr_t pointer;
    const struct rbi_entry *target; /* if set, any pointer into what that carries will do */
    size_t looks;
};

static bool has_kept_pointer(struct kept_search *search, uintptr_t start, uintptr_t end)
{
    RBI_EACH_SLOT (at, search->table, start, end) {
        const rbi_slot slot = at.window->slots[at.index];
        if (!rbi_is_followed(at) &&
            (search->target ? rbi_footprint_has(search->table, search->target->footprint,
                                                slot & RBI_SLOT_VALUE_MASK)
                            : rbi_slot_holds(slot, search->pointer)))
            return true;
        if (++search->looks >= RBI_LAUNCH_LOOKS)
            break;
    }
    return false;
}

static bool search_kept_pointers(struct kept_search search)
{
    enum { COST_OF_ENTRY = 16 };
    bool found = false;
    for (const struct rbi_entry *entry = search.table->entries;
         entry && !found && search.looks < RBI_LAUNCH_LOOKS;
         entry = entry->next, search.looks += COST_OF_ENTRY) {
        if (search.target ? entry->birth >= search.target->birth : !entry->by_hand)
            continue;
        const struct rbi_footprint *carried = entry->footprint;
        found = has_kept_pointer(&search, entry->start, entry->end);
        for (size_t i = 0;
             carried && i < carried->count && !found && search.looks < RBI_LAUNCH_LOOKS;
             i++, search.looks += COST_OF_ENTRY)
            found = has_kept_pointer(&search, carried->claims[i].start,
                                     carried->claims[i].start + carried->claims[i].size);
    }
    return found;
}

bool rbi_has_deferred_pointer(const struct rbi_table *table, uintptr_t pointer)
{
    return search_kept_pointers((struct kept_search){.table = table, .pointer = pointer});
}

bool rbi_carries_left_member(const struct rbi_table *table, const struct rbi_entry *entry)
{
    return search_kept_pointers((struct kept_search){.table = table, .target = entry});
}

bool rbi_relies_on_inference(const rootball_device *device)
{
    return device->tracking.is_relied_on;
}

bool rbi_may_rely_on_inference(const rootball_device *device)
{
    const struct rbi_tracking *tracking = &device->tracking;
    return tracking->is_relied_on || tracking->has_inferred_member || tracking->has_inferred_row;
}

void rbi_note_kernel_uses(rootball_device *device, uint64_t members, bool has_structure)
{
    enum { ROWS = 1 };
    struct rbi_tracking *tracking = &device->tracking;
    if (!tracking->is_relied_on &&
        ((tracking->has_inferred_member && (members & ~(device->table.by_hand | ROWS))) ||
         (tracking->has_inferred_row && has_structure)))
        tracking->is_relied_on = true;
}

bool rbi_is_deferred_target(rootball_device *device, const void *pointer)
{
    if (!device->table.by_hand)
        return false;
    rbi_lock(device, NULL);
    const bool found = rbi_has_deferred_pointer(&device->table, (uintptr_t)pointer);
    rbi_unlock(device, ROOTBALL_OK);
    return found;
}

typedef RBI_VECTOR(struct rbi_request) requests;

/* Lists the entries that must be walked again, and leaves in the table's list those that still wait
 * for other members. */
static bool take_deferring(struct rbi_table *table, uint64_t members, requests *roots)
{
    bool complete = true;
    for (struct rbi_entry *entry = table->entries; table->defers_all && entry; entry = entry->next)
        complete = complete && rbi_entry_defer(table, entry, entry->by_hand);
    table->defers_all = !complete;
    if (!complete || !(table->deferred & members))
        return complete;
    size_t kept = 0;
    table->deferred = 0;
    for (size_t i = 0; i < table->deferring.count; i++) {
        const uintptr_t start = table->deferring.items[i];
        struct rbi_entry *entry = rbi_table_find(table, start, start + 1).entry;
        if (!entry || entry->start != start)
            continue;
        if ((entry->deferred & members) && has_unattached_pointer(table, entry))
            complete = complete && RBI_PUSH(*roots, entry->request);
        table->deferred |= entry->deferred &= ~members;
        if (entry->deferred)
            table->deferring.items[kept++] = start;
    }
    table->deferring.count = kept;
    return complete;
}

/* The walk has listed the entry again for members that are attached, or that did not fit. */
static void settle_deferred(rootball_device *device, const struct rbi_request *root, bool for_good)
{
    rbi_lock(device, NULL);
    struct rbi_entry *entry =
        rbi_table_find(&device->table, (uintptr_t)root->host, (uintptr_t)root->host + 1).entry;
    if (entry) {
        entry->deferred &= ~root->follows;
        entry->by_hand &= for_good ? ~root->follows : ~UINT64_C(0);
    }
    rbi_unlock(device, ROOTBALL_OK);
}

rootball_status rbi_link_before_kernel(rootball_device *device, void *scope)
{
    if (!device->tracking.has_deep_updates)
        return ROOTBALL_OK;
    rbi_lock(device, NULL);
    return rbi_unlock(device, rbi_link_noted(device, scope));
}

rootball_status rbi_follow_for_kernel(rootball_device *device, uint64_t members,
                                      const struct rbi_sure_use *uses, size_t use_count,
                                      void *scope)
{
    /* Kernels may reach what lies behind an array of structs by other ways, and but for a standard
     * program, the array's holder expects their results. */
    members |= device->tracking.is_relied_on ? device->table.to_objects : 0;
    if (!(device->table.by_hand & members))
        return ROOTBALL_OK;
    /* A thread must not launch while another is still following the members of its entries. */
    rbi_begin_exclusive(device);
    requests roots = {0};
    rbi_lock(device, NULL);
    rootball_status status =
        take_deferring(&device->table, members, &roots) ? ROOTBALL_OK : rbi_fail_host_memory();
    /* A clause's copy of that data back to the host may still be on a queue. */
    if (!status && roots.count)
        status = rbi_wait_for_device(device);
    status = rbi_unlock(device, status);
    for (size_t i = 0; i < roots.count && !status; i++) {
        struct rbi_request root = rbi_relinking(&roots.items[i], scope);
        root.flags |= RBI_IF_PRESENT;
        root.follows = members;
        for (size_t k = 0; k < use_count; k++)
            root.surely_used |= uses[k].host == root.host ? uses[k].members : 0;
        status = rbi_update(device, &root, RBI_TO_DEVICE);
        settle_deferred(device, &root, status == ROOTBALL_ERROR_MEMORY);
        status = status == ROOTBALL_ERROR_MEMORY ? ROOTBALL_OK : status;
    }
    rbi_end_exclusive(device);
    RBI_RELEASE(roots);
    return status;
}
