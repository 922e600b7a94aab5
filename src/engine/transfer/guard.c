/* Reading runs back, to compare or to take their hashes. */
#include "engine/transfer/guard.h"
#include "engine/transfer/bus.h"

static const struct rbi_transfer inspection = {.kind = RBI_INSPECT};

bool rbi_guard_is_untouched(const rootball_device *device, const struct rbi_window *window,
                            size_t run)
{
    return !device->guard.exposed && rbi_run_extra(window, run).birth > device->guard.last_kernel;
}

void rbi_guard_reset(rootball_device *device, struct rbi_at at)
{
    struct rbi_window *window = at.window;
    window->pending = window->pending || RBI_PUSH(device->guard.pending, window->base);
    window->hashes[at.index] = window->pending ? RBI_HASH_PENDING : RBI_HASH_CHANGED;
}

static struct rbi_range range_of(struct rbi_at at)
{
    return (struct rbi_range){rbi_at_start(at), (uint32_t)(rbi_at_end(at) - rbi_at_start(at)),
                              RBI_SELECT_ALL};
}

static bool add_once(rbi_ranges *runs, struct rbi_at at)
{
    return (runs->count && runs->items[runs->count - 1].start == rbi_at_start(at)) ||
           RBI_PUSH(*runs, range_of(at));
}

/* Deals with the runs that need no reading, and lists the others. */
static bool disturb_known(rootball_device *device, struct rbi_range range, rbi_ranges *unknown)
{
    RBI_EACH_RUN (at, &device->table, range.start, range.start + range.size) {
        if (!rbi_run_is_guarded(at.window, at.index))
            continue;
        uint64_t *hash = &at.window->hashes[at.index];
        bool untouched = rbi_guard_is_untouched(device, at.window, at.index);
        if (*hash == RBI_HASH_BLANK && !untouched)
            *hash = RBI_HASH_CHANGED;
        else if (*hash >= RBI_HASH_STATES && untouched)
            rbi_guard_reset(device, at);
        else if (*hash >= RBI_HASH_STATES && !add_once(unknown, at))
            return false;
    }
    return true;
}

rootball_status rbi_guard_disturb(rootball_device *device, const struct rbi_range *ranges,
                                  size_t count)
{
    rbi_ranges unknown = {0};
    rootball_status status = ROOTBALL_OK;
    for (size_t i = 0; i < count && !status; i++)
        if (!disturb_known(device, ranges[i], &unknown))
            status = rbi_fail_host_memory();
    if (!status && unknown.count)
        status = rbi_transfer_ranges(device, &inspection, unknown.items, unknown.count);
    for (size_t i = 0; i < unknown.count && !status; i++) {
        struct rbi_at at;
        if (rbi_table_run(&device->table, unknown.items[i].start, &at) &&
            at.window->hashes[at.index] != RBI_HASH_CHANGED)
            rbi_guard_reset(device, at);
    }
    RBI_RELEASE(unknown);
    return status;
}

rootball_status rbi_guard_disturb_bytes(rootball_device *device, uintptr_t start, uintptr_t end)
{
    if (rbi_window_base(start) == rbi_window_base(end - 1))
        return rbi_guard_disturb(
            device, &(struct rbi_range){start, (uint32_t)(end - start), RBI_SELECT_ALL}, 1);
    rbi_ranges ranges = {0};
    rootball_status status = rbi_ranges_add(&ranges, start, end, RBI_SELECT_ALL)
                                 ? rbi_guard_disturb(device, ranges.items, ranges.count)
                                 : rbi_fail_host_memory();
    RBI_RELEASE(ranges);
    return status;
}

rootball_status rbi_guard_cut(rootball_device *device, uintptr_t start, uintptr_t end)
{
    rootball_status status = rbi_guard_disturb_bytes(device, start, end);
    if (!status && !(rbi_table_cut(&device->table, start) && rbi_table_cut(&device->table, end)))
        status = rbi_fail_host_memory();
    return status;
}

/* Lists the run that has bytes on both sides of `position`, if it is guarded. */
static bool add_if_cut(rbi_ranges *cut, struct rbi_window *window, size_t position)
{
    struct rbi_at at = {window, rbi_first_run_near(window, position)};
    return at.index == window->run_count || rbi_at_run(at)->start >= position ||
           !rbi_run_is_guarded(window, at.index) || add_once(cut, at);
}

rootball_status rbi_guard_before_transfer(rootball_device *device, const struct rbi_item *items,
                                          size_t count)
{
    rbi_ranges cut = {0};
    bool complete = true;
    for (const struct rbi_item *item = items; item < items + count; item++) {
        for (size_t i = 0; !item->whole_runs && i < item->count &&
                           item->ranges[i].size < RBI_WINDOW && item->window->hashes;
             i++) {
            size_t start = (uint16_t)item->ranges[i].start;
            if (item->ranges[i].pick != RBI_SELECT_ALL)
                continue;
            complete = complete && add_if_cut(&cut, item->window, start) &&
                       add_if_cut(&cut, item->window, start + item->ranges[i].size);
        }
    }
    rootball_status status =
        complete ? rbi_guard_disturb(device, cut.items, cut.count) : rbi_fail_host_memory();
    RBI_RELEASE(cut);
    return status;
}

static bool has_pending_run(const struct rbi_window *window)
{
    for (size_t i = 0; i < window->run_count; i++)
        if (window->hashes[i] == RBI_HASH_PENDING && rbi_run_is_guarded(window, i))
            return true;
    return false;
}

rootball_status rbi_guard_settle(rootball_device *device)
{
    struct rbi_guard *guard = &device->guard;
    rbi_ranges windows = {0};
    if (!RBI_RESERVE(windows, guard->pending.count))
        return rbi_fail_host_memory();
    for (size_t i = 0; i < guard->pending.count; i++) {
        struct rbi_window *window = rbi_table_window(&device->table, guard->pending.items[i]);
        if (window && window->pending && has_pending_run(window))
            windows.items[windows.count++] =
                (struct rbi_range){window->base, RBI_WINDOW, RBI_SELECT_PENDING};
        if (window)
            window->pending = false;
    }
    rootball_status status = rbi_transfer_ranges(device, &inspection, windows.items, windows.count);
    guard->pending.count = 0;
    for (size_t i = 0; status && i < windows.count; i++) {
        rbi_table_window(&device->table, windows.items[i].start)->pending = true;
        guard->pending.items[guard->pending.count++] = windows.items[i].start;
    }
    RBI_RELEASE(windows);
    return status;
}
