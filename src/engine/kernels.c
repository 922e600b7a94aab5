/* What must be true before code runs on the device: transfers have landed, the pointers that it
 * follows are current, and its stores will be noticed, by marks or else by twins. */
#include "engine/linked.h"
#include "engine/transfer/baselines.h"

rootball_status rbi_flush_and_renew(rootball_device *device)
{
    rootball_status status = rbi_deferred_flush(device);
    while (!status && device->tracking.outdated.count) {
        if (device->has_forgotten)
            rbi_drop_forgotten(device);
        status = rbi_renew_baselines(device);
    }
    return status;
}

/* Unlocks. */
static rootball_status let_device_run(rootball_device *device, rootball_status status)
{
    if (!status)
        status = rbi_flush_and_renew(device);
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
    if (tracking->unprepared.count)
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
        entry->is_watched = false; /* other code may copy it to the host */
    } else {
        rbi_table_pin(table, start, end);
        if (!tracking->twins_everywhere) {
            rbi_table_widen(table, &start, &end);
            status = rbi_table_has_slots(table, start, end) ? rbi_make_all_twins(device)
                                                            : rbi_make_twins(device, start, end);
        }
    }
    tracking->exposed = true;
    return status ? status : rbi_flush_and_renew(device);
}

/* ---- Whether the program relies on inference ---- */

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

rootball_status rbi_link_before_kernel(rootball_device *device, void *scope)
{
    if (!device->tracking.has_deep_updates)
        return ROOTBALL_OK;
    rbi_lock(device, NULL);
    return rbi_unlock(device, rbi_link_noted(device, scope));
}
