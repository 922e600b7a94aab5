/* The marks in device memory: the map by which kernels find them, and giving them to new bytes. A
 * placement's marks are its own, since it consists of whole lines. */
#include "engine/transfer/report.h"

enum { SLACK = 2048 }; /* granules that a new map covers beyond those that it must: 4 GB each way */

/* ---- The map ---- */

static rootball_status write_map(rootball_device *device, uint64_t number, uintptr_t marks)
{
    const struct rbi_mark_map *map = &device->tracking.map;
    const struct rbi_piece piece = {map->table + (number - map->first) * sizeof marks,
                                    (uintptr_t)&marks, sizeof marks};
    return rbi_deferred_write(device, &piece, 1);
}

static rootball_status send_map(rootball_device *device, struct rbi_mark_map map,
                                const struct rbi_granule *granules)
{
    const size_t size = map.count * sizeof(uintptr_t);
    uintptr_t *table = rbi_alloc(size);
    if (!table)
        return rbi_fail_host_memory();
    for (size_t i = 0; i < map.count; i++)
        table[i] = granules[i].marks ? granules[i].marks->low : 0;
    const rootball_status status = rbi_copy_pieces(
        device, RBI_TO_DEVICE, &(struct rbi_piece){map.table, (uintptr_t)table, size}, 1);
    rbi_free(table, size);
    return status;
}

static rootball_status widen_map(rootball_device *device, uint64_t number)
{
    struct rbi_tracking *tracking = &device->tracking;
    const struct rbi_mark_map old = tracking->map;
    const uint64_t slack = RBI_MAX(SLACK, old.count / 2);
    uint64_t first = number - RBI_MIN(number, slack), end = number + slack;
    if (old.count) {
        first = RBI_MIN(first, old.first);
        end = RBI_MAX(end, old.first + old.count);
    }
    struct rbi_mark_map map = {first, end - first, 0, old.version + 1};
    struct rbi_placement *table = NULL;
    rootball_status status =
        rbi_pool_take(device, rbi_round_up(map.count * sizeof(uintptr_t), RBI_LINE), &table);
    if (status)
        return status;
    map.table = table->low;
    struct rbi_granule *granules = rbi_alloc_zeroed(map.count * sizeof *granules);
    if (granules && old.count)
        memcpy(granules + (old.first - first), tracking->granules, old.count * sizeof *granules);
    if ((status = granules ? send_map(device, map, granules) : rbi_fail_host_memory())) {
        rbi_free(granules, map.count * sizeof *granules);
        rbi_release_placement(device, table);
        return status;
    }
    rbi_free(tracking->granules, old.count * sizeof *granules);
    tracking->granules = granules;
    tracking->map = map;
    table->next = tracking->tables;
    tracking->tables = table;
    return ROOTBALL_OK;
}

static rootball_status open_granule(rootball_device *device, uint64_t number)
{
    struct rbi_tracking *tracking = &device->tracking;
    rootball_status status = number - tracking->map.first < tracking->map.count
                                 ? ROOTBALL_OK
                                 : widen_map(device, number);
    if (status || rbi_granule(tracking, number)->marks)
        return status;
    struct rbi_placement *marks;
    if ((status = rbi_pool_take(device, RBI_GRANULE / RBI_BYTES_A_MARK, &marks)))
        return status;
    if ((status = write_map(device, number, marks->low))) {
        rbi_release_placement(device, marks);
        return status;
    }
    rbi_granule(tracking, number)->marks = marks;
    tracking->granules_in_use++;
    return ROOTBALL_OK;
}

static rootball_status give_marks(rootball_device *device, struct rbi_placement *placement)
{
    const uint64_t first = placement->low >> RBI_GRANULE_BITS,
                   last = (placement->high - 1) >> RBI_GRANULE_BITS;
    for (uint64_t number = first; number <= last; number++) {
        const rootball_status status = open_granule(device, number);
        if (status) {
            while (number-- > first)
                rbi_granule(&device->tracking, number)->users--;
            return status;
        }
        rbi_granule(&device->tracking, number)->users++;
    }
    placement->has_marks = true;
    placement->taken_at = 0;
    return ROOTBALL_OK;
}

rootball_status rbi_trim_marks(rootball_device *device, bool all)
{
    struct rbi_tracking *tracking = &device->tracking;
    rootball_status status = ROOTBALL_OK;
    while (!status && !all && tracking->unused.count) {
        const uint64_t number = tracking->unused.items[--tracking->unused.count];
        struct rbi_granule *granule = rbi_granule(tracking, number);
        if (granule->users || !granule->marks || (status = write_map(device, number, 0)))
            continue;
        rbi_release_placement(device, granule->marks);
        granule->marks = NULL;
        tracking->granules_in_use--;
    }
    if (!all)
        return status;
    for (size_t i = 0; i < tracking->map.count; i++)
        if (tracking->granules[i].marks)
            rbi_release_placement(device, tracking->granules[i].marks);
    while (tracking->tables) {
        struct rbi_placement *table = tracking->tables;
        tracking->tables = table->next;
        rbi_release_placement(device, table);
    }
    rbi_free(tracking->granules, tracking->map.count * sizeof *tracking->granules);
    RBI_RELEASE(tracking->unused);
    tracking->granules = NULL;
    tracking->granules_in_use = 0;
    tracking->map = (struct rbi_mark_map){.version = tracking->map.version};
    return ROOTBALL_OK;
}

/* ---- Before a kernel ---- */

static rootball_status prepare_window(rootball_device *device, struct rbi_window *window,
                                      rbi_portions *portions)
{
    for (size_t i = 0; i < window->run_count; i++) {
        struct rbi_placement *placement = rbi_run_place(window, i);
        if (placement->has_marks || placement->foreign || !rbi_run_has_marks(window, i))
            continue;
        const size_t before = portions->count;
        const rootball_status status = rbi_add_portions(portions, placement, NULL, false)
                                           ? give_marks(device, placement)
                                           : rbi_fail_host_memory();
        if (status) {
            portions->count = before;
            return status;
        }
        if (window->place_count == 1)
            break;
    }
    window->unprepared = false;
    return ROOTBALL_OK;
}

rootball_status rbi_prepare_marks(rootball_device *device)
{
    struct rbi_tracking *tracking = &device->tracking;
    rbi_portions portions = {0};
    rootball_status status = ROOTBALL_OK;
    while (!status && tracking->unprepared.count) {
        struct rbi_window *window = rbi_table_window(
            &device->table, tracking->unprepared.items[tracking->unprepared.count - 1]);
        if (window && window->unprepared)
            status = prepare_window(device, window, &portions);
        tracking->unprepared.count -= !status;
    }
    const rootball_status cleared = rbi_clear_marks(device, &portions);
    RBI_RELEASE(portions);
    return status ? status : cleared;
}
