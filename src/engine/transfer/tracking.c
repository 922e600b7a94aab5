/* Twins, and the transfers that go by marks. tracking.h has the idea. */
#include "base/sort.h"
#include "engine/table/pointers.h"
#include "engine/transfer/overwrites.h"
#include "engine/transfer/stage.h"

/* A program may enter and leave for ever with no kernel that empties the list. */
bool rbi_reserve_window_bases(const struct rbi_table *table, rbi_window_bases *list, size_t windows)
{
    if (list->count + windows < list->capacity)
        return true;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (rbi_table_window(table, list->items[i]))
            list->items[kept++] = list->items[i];
    rbi_sort_by_address(list->items, kept, sizeof *list->items);
    list->count = 0;
    for (size_t i = 0; i < kept; i++)
        if (!i || list->items[i] != list->items[i - 1])
            list->items[list->count++] = list->items[i];
    return RBI_RESERVE(*list, list->count + 2 * windows + 1);
}

static rootball_status transfer_tracked(rootball_device *device, enum rbi_transfer_kind kind,
                                        uintptr_t start, uintptr_t end)
{
    rbi_ranges ranges = {0};
    bool complete = true;
    for (uintptr_t stop; start < end; start = stop) {
        stop = RBI_MIN(end, rbi_window_base(start) + RBI_WINDOW);
        const struct rbi_window *window = rbi_table_window(&device->table, start);
        if (window && window->tracked && (kind != RBI_SNAPSHOT || window->twin))
            complete = complete && rbi_ranges_add(&ranges, start, stop, RBI_SELECT_TRACKED);
    }
    const rootball_status status =
        complete
            ? rbi_transfer_ranges(device,
                                  &(struct rbi_transfer){.kind = kind, .sparing = RBI_SPARE_OTHERS},
                                  ranges.items, ranges.count)
            : rbi_fail_host_memory();
    RBI_RELEASE(ranges);
    return status;
}

rootball_status rbi_find_stores(rootball_device *device, uintptr_t start, uintptr_t end)
{
    return transfer_tracked(device, RBI_INSPECT, start, end);
}

rootball_status rbi_settle_reliance(rootball_device *device)
{
    rootball_status status = ROOTBALL_OK;
    for (const struct rbi_window *window = device->table.windows;
         window && !status && !device->tracking.is_relied_on; window = window->next)
        status = rbi_find_stores(device, window->base, window->base + RBI_WINDOW);
    return status;
}

rootball_status rbi_fetch_marked(rootball_device *device, uintptr_t start, uintptr_t end)
{
    return transfer_tracked(device, RBI_FETCH, start, end);
}

rootball_status rbi_reset_twins(rootball_device *device, uintptr_t start, uintptr_t end)
{
    return transfer_tracked(device, RBI_SNAPSHOT, start, end);
}

rootball_status rbi_list_unmarked(rootball_device *device, uintptr_t start, uintptr_t end,
                                  rbi_ranges *ranges)
{
    rootball_status status = rbi_find_stores(device, start, end);
    if (status || (status = rbi_unmark_overwritten(device, start, end)))
        return status;
    RBI_EACH_RUN (at, &device->table, start, end) {
        const uintptr_t base = at.window->base;
        const size_t stop = RBI_MIN(end, rbi_at_end(at)) - base;
        size_t from = rbi_run_takes_marks(at.window, at.index)
                          ? RBI_MAX(start, rbi_at_start(at)) - base
                          : stop;
        while ((from = rbi_marks_next(at.window->marks, from, stop, false)) < stop) {
            const size_t to = rbi_marks_next(at.window->marks, from, stop, true);
            if (!rbi_ranges_add(ranges, base + from, base + to, RBI_SELECT_ALL))
                return rbi_fail_host_memory();
            from = to;
        }
    }
    return ROOTBALL_OK;
}

/* ---- Stale bytes ---- */

bool rbi_note_stale(rootball_device *device, struct rbi_extent bytes)
{
    __typeof__(device->tracking.stale) *stale = &device->tracking.stale;
    const struct rbi_extent *last = stale->count ? &stale->items[stale->count - 1] : NULL;
    return (last && last->start == bytes.start && last->size == bytes.size) ||
           RBI_PUSH(*stale, bytes);
}

rootball_status rbi_send_stale(rootball_device *device)
{
    __typeof__(device->tracking.stale) *stale = &device->tracking.stale;
    if (!stale->count)
        return ROOTBALL_OK;
    rbi_sort_by_address(stale->items, stale->count, sizeof *stale->items);
    rbi_ranges ranges = {0};
    rootball_status status = ROOTBALL_OK;
    uintptr_t done = 0;
    for (size_t i = 0; i < stale->count && !status; i++) {
        const uintptr_t end = stale->items[i].start + stale->items[i].size;
        status = rbi_list_unmarked(device, RBI_MAX(done, stale->items[i].start), end, &ranges);
        done = RBI_MAX(done, end);
    }
    if (!status && !(status = rbi_send_list(device, &ranges, true)))
        RBI_CLEAR(*stale);
    RBI_RELEASE(ranges);
    return status;
}

/* ---- Twins ---- */

static bool add_twin(struct rbi_window *window, rbi_ranges *windows)
{
    return !window || !window->tracked || window->twin ||
           (RBI_RESERVE(*windows, 1) &&
            rbi_window_reserve(window, (struct rbi_room){.twin = true}) &&
            rbi_ranges_add(windows, window->base, window->base + RBI_WINDOW, RBI_SELECT_TRACKED));
}

/* Frees the list. A twin that could not be filled must not stay. */
static rootball_status fill_twins(rootball_device *device, rbi_ranges *windows, bool complete)
{
    const rootball_status status =
        complete ? rbi_transfer_ranges(device, &(struct rbi_transfer){.kind = RBI_SNAPSHOT},
                                       windows->items, windows->count)
                 : rbi_fail_host_memory();
    for (size_t i = 0; status && i < windows->count; i++) {
        struct rbi_window *window = rbi_table_window(&device->table, windows->items[i].start);
        rbi_free(window->twin, RBI_WINDOW);
        window->twin = NULL;
    }
    RBI_RELEASE(*windows);
    return status;
}

rootball_status rbi_make_twins(rootball_device *device, uintptr_t start, uintptr_t end)
{
    rbi_ranges windows = {0};
    bool complete = true;
    for (uintptr_t base = rbi_window_base(start); base < end; base += RBI_WINDOW)
        complete = complete && add_twin(rbi_table_window(&device->table, base), &windows);
    return fill_twins(device, &windows, complete);
}

rootball_status rbi_make_all_twins(rootball_device *device)
{
    if (device->tracking.twins_everywhere)
        return ROOTBALL_OK;
    rbi_ranges windows = {0};
    bool complete = true;
    for (struct rbi_window *window = device->table.windows; window; window = window->next)
        complete = complete && add_twin(window, &windows);
    const rootball_status status = fill_twins(device, &windows, complete);
    device->tracking.twins_everywhere = !status;
    return status;
}

static bool unmarked_bytes_differ(const struct rbi_stretch *stretch, size_t start, size_t end)
{
    const struct rbi_window *window = stretch->window;
    while ((start = rbi_marks_next(window->marks, start, end, false)) < end) {
        const size_t stop = rbi_marks_next(window->marks, start, end, true);
        if (memcmp(window->twin + start, (const void *)(stretch->staged + start), stop - start) !=
            0)
            return true;
        start = stop;
    }
    return false;
}

bool rbi_compare_with_twin(rootball_device *device, const struct rbi_stretch *stretch)
{
    struct rbi_window *window = stretch->window;
    if (!unmarked_bytes_differ(stretch, stretch->start, stretch->end))
        return true;
    if (!rbi_marks_open(window))
        return false;
    for (size_t start = stretch->start, end; start < stretch->end; start = end) {
        end = rbi_slice_end(&device->table, window->base + start, window->base + stretch->end) -
              window->base;
        if (unmarked_bytes_differ(stretch, start, end))
            rbi_marks_set(window->marks, start, end);
    }
    return true;
}
