/* Which bytes have a baseline, and when it is copied. baselines.h has the idea. */
#include "engine/transfer/baselines.h"
#include "base/host.h"
#include "engine/transfer/stream.h"
#include "engine/transfer/tracking.h"

static bool is_due(const struct rbi_baseline *baseline)
{
    return baseline && (baseline->is_new || baseline->outdated);
}

/* Advances *run past those that can be copied in one with it, and returns where they end. A short
 * gap lies in pages that are mapped, but a checker would object to reading it. */
static size_t join_runs(const struct rbi_window *window, size_t *run)
{
    const size_t longest_gap = rbi_host_is_checked() ? 0 : 4 * RBI_LINE;
    size_t end = window->runs[*run].last + 1U;
    for (++*run; *run < window->run_count && window->runs[*run].start - end <= longest_gap &&
                 rbi_run_has_marks(window, *run);
         ++*run)
        end = window->runs[*run].last + 1U;
    return end;
}

static bool open_baseline(struct rbi_window *window)
{
    if (!window->baseline && (window->baseline = rbi_alloc_zeroed(sizeof *window->baseline)))
        window->baseline->is_new = true;
    return window->baseline;
}

static bool renew(struct rbi_window *window)
{
    if (!open_baseline(window))
        return false;
    struct rbi_baseline *baseline = window->baseline;
    const struct rbi_marks *only = baseline->is_new ? NULL : baseline->outdated;
    for (size_t run = 0; is_due(baseline) && run < window->run_count;) {
        size_t from = window->runs[run].start;
        if (!rbi_run_has_marks(window, run)) {
            run++;
            continue;
        }
        for (size_t end = join_runs(window, &run), to; from < end; from = to) {
            from = only ? rbi_marks_next(only, from, end, true) : from;
            to = only ? rbi_marks_next(only, from, end, false) : end;
            if (!rbi_baseline_copy(window, from, to))
                return false;
        }
    }
    rbi_free(baseline->outdated, sizeof *baseline->outdated);
    baseline->outdated = NULL;
    baseline->is_new = false;
    return true;
}

static bool renew_now(struct rbi_window *window, size_t start, size_t end)
{
    rbi_marks_clear(&window->baseline->outdated, start, end);
    return rbi_baseline_copy(window, start, end);
}

static bool renew_later(rootball_device *device, struct rbi_window *window)
{
    rbi_window_bases *list = &device->tracking.outdated;
    window->has_moved = false;
    /* Where there is a twin, code may store with no launch. */
    if (window->twin)
        return renew(window);
    if (window->is_outdated)
        return true;
    if (!rbi_reserve_window_bases(&device->table, list, 1))
        return false;
    list->items[list->count++] = window->base;
    window->is_outdated = true;
    return true;
}

static bool may_have_stores(const struct rbi_window *window)
{
    for (size_t i = 0; i < window->place_capacity; i++)
        if (window->places[i] && window->places[i]->has_marks)
            return true;
    return window->marks;
}

bool rbi_watch_window(rootball_device *device, struct rbi_window *window, bool is_fresh)
{
    device->tracking.watches = true;
    return rbi_has_baseline(window) ||
           (!is_fresh && may_have_stores(window) ? renew(window) : renew_later(device, window));
}

/* ---- Copying on several threads, each of which has a window to itself ---- */

typedef bool window_step(const struct rbi_table *table, const void *context, size_t index);

struct copying {
    rootball_device *device;
    window_step *step;
    const void *context;
    size_t count;
    bool stops_at_free;
    atomic_size_t next;
    atomic_bool out_of_memory;
};

static void take_steps(void *context, unsigned worker)
{
    (void)worker;
    struct copying *copying = context;
    rootball_device *device = copying->device;
    device->host_readers += copying->stops_at_free;
    for (size_t i; !(copying->stops_at_free && device->has_forgotten) &&
                   (i = copying->next++) < copying->count;)
        if (!copying->step(&device->table, copying->context, i))
            copying->out_of_memory = true;
    device->host_readers -= copying->stops_at_free;
}

static bool copy_on_team(struct copying *copying)
{
    rbi_team_run(rbi_stream_threads(copying->device, copying->count * RBI_WINDOW), take_steps,
                 copying);
    return !copying->out_of_memory;
}

static bool renew_in_extent(const struct rbi_table *table, const void *context, size_t index)
{
    const struct rbi_extent *bytes = context;
    const uintptr_t base = rbi_window_base(bytes->start) + index * RBI_WINDOW;
    struct rbi_window *window = rbi_table_window(table, base);
    return !window || renew_now(window, RBI_MAX(bytes->start, base) - base,
                                RBI_MIN(bytes->start + bytes->size - base, RBI_WINDOW));
}

bool rbi_watch(rootball_device *device, uintptr_t start, uintptr_t end, bool now)
{
    size_t count = 0;
    for (uintptr_t base = rbi_window_base(start); base < end; base += RBI_WINDOW, count++) {
        struct rbi_window *window = rbi_table_window(&device->table, base);
        if (window && !(open_baseline(window) && rbi_watch_window(device, window, false)))
            return false;
        if (window && !now &&
            !(rbi_baseline_outdate(window, RBI_MAX(start, base) - base,
                                   RBI_MIN(end - base, RBI_WINDOW)) &&
              renew_later(device, window)))
            return false;
    }
    return !now ||
           copy_on_team(&(struct copying){.device = device,
                                          .step = renew_in_extent,
                                          .context = &(struct rbi_extent){start, end - start},
                                          .count = count});
}

/* Named bytes move only where they are asked for. */
static bool renew_watched(const struct rbi_table *table, const void *items, size_t index)
{
    const struct rbi_item *item = (const struct rbi_item *)items + index;
    const uintptr_t base = item->window->base;
    if (!item->window->extras)
        return true;
    for (const struct rbi_range *range = item->ranges; range < item->ranges + item->count;
         range++) {
        const uintptr_t end = range->start + (range->pick == RBI_SELECT_ALL ? range->size : 0);
        RBI_EACH_RUN (at, table, range->start, end) {
            const struct rbi_entry *entry = rbi_run_entry(at.window, at.index);
            if (entry && entry->is_watched && !entry->is_linked &&
                !renew_now(at.window, RBI_MAX(range->start, rbi_at_start(at)) - base,
                           RBI_MIN(end, rbi_at_end(at)) - base))
                return false;
        }
    }
    return true;
}

bool rbi_note_moved(rootball_device *device, const struct rbi_item *items, size_t count)
{
    bool complete = !device->tracking.watches_named ||
                    copy_on_team(&(struct copying){
                        .device = device, .step = renew_watched, .context = items, .count = count});
    for (size_t i = 0; i < count; i++)
        if (items[i].window->has_moved)
            complete = renew_later(device, items[i].window) && complete;
    return complete;
}

/* ---- Before a launch ---- */

static bool renew_listed(const struct rbi_table *table, const void *bases, size_t index)
{
    return renew(rbi_table_window(table, ((const uintptr_t *)bases)[index]));
}

/* A window that has gone and come again is listed twice. */
static void keep_each_once(const struct rbi_table *table, rbi_window_bases *list)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct rbi_window *window = rbi_table_window(table, list->items[i]);
        if (window && window->is_outdated) {
            window->is_outdated = false;
            list->items[kept++] = window->base;
        }
    }
    list->count = kept;
}

rootball_status rbi_renew_baselines(rootball_device *device)
{
    rbi_window_bases *list = &device->tracking.outdated;
    keep_each_once(&device->table, list);
    struct copying renewal = {.device = device,
                              .step = renew_listed,
                              .context = list->items,
                              .count = list->count,
                              .stops_at_free = true};
    const size_t done = copy_on_team(&renewal) ? RBI_MIN(renewal.next, list->count) : 0;
    memmove(list->items, list->items + done, (list->count -= done) * sizeof *list->items);
    for (size_t i = 0; i < list->count; i++)
        rbi_table_window(&device->table, list->items[i])->is_outdated = true;
    if (!renewal.out_of_memory)
        return ROOTBALL_OK;
    return rbi_fail(
        ROOTBALL_ERROR_MEMORY,
        "the host has no memory for a copy of the inferred data, by which its own "
        "writes are told from the kernels'\n"
        "  fix: name large arrays in clauses and in updates, or take other data off the device");
}
