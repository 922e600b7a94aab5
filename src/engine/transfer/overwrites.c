/* Finds the stores that the host has overwritten. overwrites.h has the idea. */
#include "engine/transfer/overwrites.h"
#include "engine/table/baseline.h"
#include "engine/table/pointers.h"
#include "shape/visit.h"

/* How far back from a slice's end it is searched. */
enum { EDGE_BYTES = 2 * RBI_WINDOW };

/* Taking marks is a trip to the device, which is worth it only if the host has written here. */
static bool may_be_overwritten(const rootball_device *device, const struct rbi_window *window)
{
    if (!rbi_has_baseline(window) ||
        (!window->marks && !window->twin && window->taken_at == device->tracking.kernels))
        return false;
    for (size_t i = 0; i < window->run_count; i++)
        if (rbi_run_takes_marks(window, i) &&
            rbi_baseline_differs(window, window->runs[i].start, window->runs[i].last + (size_t)1))
            return true;
    return false;
}

/* ---- Overwritten bytes ---- */

/* Lists the marked bytes of [start, end); with `compared`, only those that have a baseline. */
static bool list_marked(const struct rbi_table *table, uintptr_t start, uintptr_t end,
                        bool compared, rbi_ranges *marked)
{
    for (uintptr_t base = rbi_window_base(start); base < end; base += RBI_WINDOW) {
        const struct rbi_window *window = rbi_table_window(table, base);
        if (!window || !window->marks || (compared && !rbi_has_baseline(window)))
            continue;
        RBI_EACH_RUN (at, table, RBI_MAX(start, base), RBI_MIN(end, base + RBI_WINDOW)) {
            const size_t stop = RBI_MIN(end, rbi_at_end(at)) - base;
            size_t from = rbi_run_takes_marks(window, at.index)
                              ? RBI_MAX(start, rbi_at_start(at)) - base
                              : stop;
            while ((from = rbi_marks_next(window->marks, from, stop, true)) < stop) {
                const size_t to = rbi_marks_next(window->marks, from, stop, false);
                if (!rbi_ranges_add(marked, base + from, base + to, RBI_SELECT_ALL))
                    return false;
                from = to;
            }
        }
    }
    return true;
}

/* Of marked bytes. */
struct tally {
    size_t changed, unchanged;
};

/* Lists the elements in which the marked bytes differ from their baseline, but for pointers, which
 * have a record of their own. Adds to the tally. */
static bool list_changed(struct rbi_table *table, struct rbi_extent slice, size_t element,
                         rbi_ranges *changed, struct tally *tally)
{
    rbi_ranges marked = {0};
    /* In a pool, a guess may have taken a named array's numbers for pointers. */
    const struct rbi_entry *entry = rbi_table_entry(table, slice.start);
    const bool is_plain = entry && !rbi_request_shape(&entry->request) && !entry->request.rows.size;
    size_t all = 0, some = 0;
    bool complete = list_marked(table, slice.start, slice.start + slice.size, true, &marked);
    for (size_t i = 0; i < marked.count; i++) {
        struct rbi_window *window = rbi_table_window(table, marked.items[i].start);
        const size_t start = (uint16_t)marked.items[i].start, end = start + marked.items[i].size;
        all += end - start;
        for (size_t from = rbi_baseline_differs(window, start, end) ? start : end, to; from < end;
             from = to) {
            to = RBI_MIN(end, rbi_round_up(from + 1, element));
            if (!rbi_baseline_differs(window, from, to) ||
                (!is_plain && rbi_window_has_slots(window, from, from)))
                continue;
            some += to - from;
            complete = complete && rbi_ranges_add(changed, window->base + from, window->base + to,
                                                  RBI_SELECT_ALL);
        }
    }
    RBI_RELEASE(marked);
    tally->changed += some;
    tally->unchanged += all - some;
    return complete;
}

/* Structs are compared by words. */
static size_t element_size(const struct rbi_table *table, const struct rbi_known_pointer *pointer,
                           uintptr_t host)
{
    const struct rbi_entry *entry = rbi_table_entry(table, host);
    const size_t size = entry                      ? entry->request.size
                        : pointer && pointer->site ? pointer->site->size
                                                   : 0;
    return size == 1 || size == 2 || size == 4 ? size : sizeof(double);
}

/* Clears the marks of one slice's overwritten bytes, and appends those to `cleared`. */
static rootball_status unmark_slice(rootball_device *device, struct rbi_extent slice,
                                    const struct rbi_known_pointer *pointer, rbi_ranges *cleared)
{
    const size_t element = element_size(&device->table, pointer, slice.start),
                 first = cleared->count;
    struct tally tally = {0, 0};
    if (!list_changed(&device->table, slice, element, cleared, &tally))
        return rbi_fail_host_memory();
    /* Most have changed: by far, if the others may be other components. */
    if (tally.changed >
        tally.unchanged * (rbi_interleaved_views(&device->table, slice.start) ? 15 : 1)) {
        const struct rbi_range last = cleared->items[cleared->count - 1];
        const size_t tail = slice.start + slice.size - last.start - last.size;
        uintptr_t end = slice.start + slice.size;
        const struct rbi_entry *entry = rbi_table_entry(&device->table, end - 1);
        if (!(entry && entry->end == end) && tail <= rbi_ghost_bytes(&device->table, end))
            end -= tail;
        const rootball_status status = rbi_find_stores(device, slice.start, end);
        cleared->count = first;
        if (status || !list_marked(&device->table, slice.start, end, false, cleared))
            return status ? status : rbi_fail_host_memory();
    }
    for (size_t i = first; i < cleared->count; i++) {
        const size_t start = (uint16_t)cleared->items[i].start;
        rbi_marks_clear(&rbi_table_window(&device->table, cleared->items[i].start)->marks, start,
                        start + cleared->items[i].size);
    }
    return ROOTBALL_OK;
}

/* Where the first marked bytes start that differ from their baseline, or `end`. */
static uintptr_t next_change(const struct rbi_table *table, uintptr_t start, uintptr_t end)
{
    for (uintptr_t base = rbi_window_base(start); base < end; base += RBI_WINDOW) {
        const struct rbi_window *window = rbi_table_window(table, base);
        if (!rbi_has_baseline(window) || !window->marks)
            continue;
        RBI_EACH_RUN (at, table, RBI_MAX(start, base), RBI_MIN(end, base + RBI_WINDOW)) {
            const size_t stop = RBI_MIN(end, rbi_at_end(at)) - base;
            for (size_t from = RBI_MAX(start, rbi_at_start(at)) - base, to;
                 rbi_run_takes_marks(window, at.index) &&
                 (from = rbi_marks_next(window->marks, from, stop, true)) < stop;
                 from = to)
                if (rbi_baseline_differs(window, from,
                                         to = rbi_marks_next(window->marks, from, stop, false)))
                    return base + from;
        }
    }
    return end;
}

static rootball_status unmark_slices(rootball_device *device, uintptr_t start, uintptr_t end,
                                     rbi_ranges *cleared)
{
    struct rbi_table *table = &device->table;
    rootball_status status = ROOTBALL_OK;
    for (uintptr_t at;
         !status && device->tracking.watches && (at = next_change(table, start, end)) < end;) {
        const struct rbi_known_pointer *pointer = rbi_slice_around(table, at);
        const struct rbi_entry *entry = rbi_table_entry(table, at);
        uintptr_t first = entry ? entry->start : at, last = entry ? entry->end : at + 1;
        if (!entry && pointer)
            first = pointer->anchor, last = pointer->end;
        else if (!entry)
            rbi_table_widen(table, &first, &last);
        first = RBI_MAX(first, pointer ? RBI_MAX(start, pointer->anchor) : start);
        start = rbi_slice_end(table, at, RBI_MIN(end, last));
        status = unmark_slice(device, (struct rbi_extent){first, start - first}, pointer, cleared);
    }
    return status;
}

rootball_status rbi_unmark_overwritten(rootball_device *device, uintptr_t start, uintptr_t end)
{
    rbi_ranges cleared = {0};
    const rootball_status status = unmark_slices(device, start, end, &cleared);
    RBI_RELEASE(cleared);
    return status;
}

rootball_status rbi_find_overwrite(rootball_device *device, uintptr_t start, uintptr_t end,
                                   bool *found)
{
    const rootball_status status = rbi_find_stores(device, start, end);
    *found = !status && next_change(&device->table, start, end) < end;
    return status;
}

rootball_status rbi_fetch_later_stores(rootball_device *device, uintptr_t start, uintptr_t end)
{
    rootball_status status = ROOTBALL_OK;
    if (device->tracking.watches && !(status = rbi_find_stores(device, start, end)))
        status = rbi_unmark_overwritten(device, start, end);
    return status ? status : rbi_fetch_marked(device, start, end);
}

rootball_status rbi_find_spared_tail(rootball_device *device, uintptr_t start, uintptr_t end,
                                     size_t *tail)
{
    struct rbi_table *table = &device->table;
    *tail = 0;
    if (start >= end || !may_be_overwritten(device, rbi_table_window(table, end - 1)))
        return ROOTBALL_OK;
    const size_t element = element_size(table, rbi_slice_around(table, start), start);
    start = RBI_MAX(start, end - EDGE_BYTES);
    const rootball_status status = rbi_find_stores(device, start, end);
    size_t spared = 0, changed = 0, others = 0, kept = 0;
    for (uintptr_t at = end; !status && at - start >= element; at -= element) {
        struct rbi_at run;
        if (at % element || !rbi_table_run_near(table, at - element, &run) ||
            rbi_at_end(run) < at || !rbi_has_baseline(run.window) ||
            !rbi_run_takes_marks(run.window, run.index))
            return ROOTBALL_OK;
        const size_t from = (uint16_t)(at - element), to = from + element;
        const bool is_marked = rbi_marks_next(run.window->marks, from, to, true) < to;
        if (rbi_baseline_differs(run.window, from, to))
            changed += element;
        else if (!is_marked)
            others += element;
        else if (changed + others)
            kept += element;
        else
            spared += element;
        if (!spared)
            break;
    }
    const size_t ghosts = spared ? rbi_ghost_bytes(table, end) : 0;
    /* Ghost cells of its own may have got the values that they had. */
    if (kept)
        *tail = changed && spared >= ghosts ? ghosts : 0;
    else if (spared <= ghosts || changed > RBI_MAX(others, spared))
        *tail = spared;
    return status;
}

/* Advances *at over the elements that the host has changed, or those that it has not. */
static size_t pass_over(const struct rbi_table *table, uintptr_t *at, uintptr_t end, size_t element,
                        bool changed)
{
    const uintptr_t start = *at;
    while (*at + element <= end && rbi_host_has_changed(table, *at, *at + element) == changed)
        *at += element;
    return *at - start;
}

/* The start alone, or stretches of one length at equal distances. */
static bool is_changed_as_view(const struct rbi_table *table, uintptr_t start, uintptr_t end,
                               size_t element)
{
    enum { PERIODS = 3 };
    uintptr_t at = start;
    const size_t width = pass_over(table, &at, end, element, true);
    if (!rbi_host_has_changed(table, at, end))
        return rbi_table_has_marks(table, start, at) &&
               rbi_table_has_marks(table, at, RBI_MIN(end, at + width));
    const size_t gap = pass_over(table, &at, end, element, false);
    for (int period = 1; pass_over(table, &at, end, element, true) == width; period++) {
        if (period == PERIODS || !rbi_host_has_changed(table, at, end))
            return period > 1 || width > element;
        if (pass_over(table, &at, end, element, false) != gap)
            break;
    }
    return false;
}

rootball_status rbi_find_overwritten_view(rootball_device *device, uintptr_t start, uintptr_t end,
                                          bool *found)
{
    struct rbi_table *table = &device->table;
    const size_t element = element_size(table, rbi_slice_around(table, start), start);
    *found = false;
    if (!rbi_host_has_changed(table, start, RBI_MIN(end, start + element)))
        return ROOTBALL_OK;
    rbi_ranges changed = {0};
    struct tally tally = {0, 0};
    rootball_status status = rbi_find_stores(device, start, end);
    RBI_EACH_RUN (at, table, start, end) {
        const uintptr_t from = RBI_MAX(start, rbi_at_start(at));
        changed.count = 0;
        if (!status && rbi_run_is_tracked(at.window, at.index) &&
            !list_changed(table, (struct rbi_extent){from, RBI_MIN(end, rbi_at_end(at)) - from},
                          element, &changed, &tally))
            status = rbi_fail_host_memory();
    }
    RBI_RELEASE(changed);
    /* A few elements may have got their old values by chance. */
    *found = 3 * tally.unchanged > tally.changed && is_changed_as_view(table, start, end, element);
    return status;
}

/* ---- Fetches ---- */

struct owner {
    const struct rbi_table *table;
    const struct rbi_request *root;
    const struct rbi_entry *entry; /* NULL if the root is only carried, or a part */
};

/* One structure may have brought the data of another, which has been named since. */
static bool is_anothers(const struct rbi_known_pointer *pointer, const void *context)
{
    const struct owner *owner = context;
    if (!owner->entry)
        return pointer->where < (uintptr_t)owner->root->host ||
               pointer->where >= rbi_request_end(owner->root);
    const struct rbi_entry *around = rbi_table_entry(owner->table, pointer->where);
    return around ? around != owner->entry
                  : !rbi_chain_has(owner->entry->footprint, pointer->footprint);
}

static rootball_status withhold_in(rootball_device *device, const struct owner *owner,
                                   uintptr_t start, uintptr_t end, rbi_ranges *withheld)
{
    struct rbi_table *table = &device->table;
    rootball_status status = ROOTBALL_OK;
    while (!status && (start = next_change(table, start, end)) < end) {
        const struct rbi_known_pointer *pointer = rbi_slice_around(table, start);
        start = rbi_slice_end(table, start, pointer ? pointer->end : end);
        if (!pointer)
            continue;
        const bool is_shared =
            rbi_search_pointers(table, pointer->anchor, pointer->anchor + 1, is_anothers, owner);
        /* Of its own slice, only the next one's ghost cells can be another's. */
        const size_t size = start - pointer->anchor,
                     foreign = is_shared ? size : rbi_ghost_bytes(table, start);
        if (foreign && (is_shared || 2 * foreign <= size))
            status = unmark_slice(device, (struct rbi_extent){start - foreign, foreign}, pointer,
                                  withheld);
    }
    return status;
}

rootball_status rbi_withhold_overwritten(rootball_device *device,
                                         const struct rbi_transfer *transfer,
                                         const struct rbi_item *items, size_t count,
                                         rbi_ranges *withheld)
{
    const struct rbi_request *request = device->call.request;
    const uintptr_t root = request ? (uintptr_t)request->host : 0;
    const struct rbi_entry *entry = request && (request->flags & RBI_UNNAMED)
                                        ? request->handle
                                        : rbi_table_find(&device->table, root, root + 1).entry;
    rootball_status status = ROOTBALL_OK;
    const bool is_deep =
        entry ? entry->footprint || entry->borrows : request && rbi_request_shape(request);
    if (transfer->sparing == RBI_SPARE_OTHERS && !is_deep)
        return status;
    if (entry && !(request->flags & RBI_UNNAMED) && request->count &&
        rbi_request_end(request) - root < entry->end - entry->start)
        entry = NULL;
    for (size_t i = 0; i < count && !status; i++) {
        const uintptr_t start = items[i].window->base, end = start + RBI_WINDOW;
        if (items[i].window->twin && may_be_overwritten(device, items[i].window))
            status = rbi_find_stores(device, start, end);
        if (status || !items[i].window->marks)
            continue;
        status = transfer->sparing == RBI_SPARE_OTHERS
                     ? withhold_in(device, &(struct owner){&device->table, request, entry}, start,
                                   end, withheld)
                     : unmark_slices(device, start, end, withheld);
    }
    return status;
}

bool rbi_restore_withheld(rootball_device *device, rbi_ranges *withheld)
{
    bool complete = true;
    for (size_t i = 0; i < withheld->count && complete; i++) {
        struct rbi_window *window = rbi_table_window(&device->table, withheld->items[i].start);
        const size_t start = (uint16_t)withheld->items[i].start;
        if ((complete = rbi_marks_open(window)))
            rbi_marks_set(window->marks, start, start + withheld->items[i].size);
    }
    device->call.has_withheld |= withheld->count != 0;
    RBI_RELEASE(*withheld);
    return complete;
}
