/* The marks in device memory: the map by which kernels find them, clearing them for new bytes, and
 * taking them to the host. A placement's marks are its own, since it consists of whole lines. */
#include "engine/transfer/stage.h"

#include <limits.h>

enum {
    GRANULE = 1 << RBI_GRANULE_BITS,
    SLACK = 2048 /* granules that a new map covers beyond those that it must: 4 GB each way */
};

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
    if ((status = rbi_pool_take(device, GRANULE / RBI_BYTES_A_MARK, &marks)))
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

/* ---- Taking and clearing ---- */

typedef RBI_VECTOR(struct rbi_placement *) placements;

/* The placements of one window are next to each other in the list, and go to one thread. */
struct taking {
    rootball_device *device;
    placements list;
    bool only_clears;
    size_t share, next;
    pthread_mutex_t lock;
    atomic_bool out_of_memory;
    struct cursor {
        size_t at, end;
    } cursors[RBI_MAX_THREADS];
};

static bool take_share(struct taking *taking, struct cursor *cursor)
{
    struct rbi_placement *const *list = taking->list.items;
    pthread_mutex_lock(&taking->lock);
    *cursor =
        (struct cursor){taking->next, RBI_MIN(taking->next + taking->share, taking->list.count)};
    while (cursor->end < taking->list.count &&
           list[cursor->end]->window == list[cursor->end - 1]->window)
        cursor->end++;
    taking->next = cursor->end;
    pthread_mutex_unlock(&taking->lock);
    return cursor->at < cursor->end;
}

/* A piece and a span for each granule that the placement lies in. */
static void add_pieces(const struct taking *taking, struct rbi_batch *batch,
                       const struct rbi_placement *placement)
{
    for (uintptr_t low = placement->low, high; low < placement->high; low = high) {
        high = RBI_MIN(placement->high, (low | (GRANULE - 1)) + 1);
        const uintptr_t marks =
            rbi_granule(&taking->device->tracking, low >> RBI_GRANULE_BITS)->marks->low;
        batch->spans.items[batch->piece_count] =
            (struct rbi_span){low, high, placement, 0, (uint32_t)batch->used};
        batch->pieces[batch->piece_count++] = (struct rbi_piece){
            taking->only_clears ? 0 : (uintptr_t)batch->staging + batch->used,
            marks + low % GRANULE / RBI_BYTES_A_MARK, (high - low) / RBI_BYTES_A_MARK};
        batch->used += taking->only_clears ? 0 : (high - low) / CHAR_BIT;
    }
}

static bool fill(void *context, unsigned worker, struct rbi_batch *batch)
{
    struct taking *taking = context;
    struct cursor *cursor = &taking->cursors[worker];
    if (cursor->at == cursor->end && !take_share(taking, cursor))
        return true;
    batch->spans.count = 0;
    if (!RBI_RESERVE(batch->spans, RBI_MIN(2 * (cursor->end - cursor->at), RBI_BATCH_PIECES)))
        return false;
    while (cursor->at < cursor->end && batch->piece_count + 2 <= RBI_BATCH_PIECES &&
           batch->used + RBI_WINDOW <= RBI_BATCH_BYTES)
        add_pieces(taking, batch, taking->list.items[cursor->at++]);
    return true;
}

/* A line of the host is a line of the device, so this goes a word at a time. */
static void merge_marks(struct rbi_window *window)
{
    for (size_t i = 0; i < window->run_count; i++) {
        const struct rbi_placement *placement = rbi_run_place(window, i);
        if (!placement->taken || !rbi_run_is_tracked(window, i))
            continue;
        const size_t start = window->runs[i].start, end = window->runs[i].last + (size_t)1;
        const uintptr_t address = window->base + start + rbi_run_delta(window, i);
        const uint64_t *line = placement->taken + (address - placement->low) / RBI_LINE;
        for (size_t word = start / RBI_LINE; word * RBI_LINE < end; word++, line++)
            if (*line)
                rbi_marks_add(window->marks, word, *line & rbi_mark_mask(word, start, end));
    }
    rbi_marks_clear(window, 0, 0);
}

/* Pieces [first, end) are of one window. */
static void drain_window(struct taking *taking, struct rbi_batch *batch, size_t first, size_t end)
{
    const struct rbi_span *spans = batch->spans.items;
    struct rbi_window *window = spans[first].placement->window;
    bool any = false;
    for (size_t i = first; i < end; i++) {
        struct rbi_placement *placement = (struct rbi_placement *)spans[i].placement;
        if (!batch->pieces[i].size)
            continue;
        any = true;
        placement->taken = (const void *)(batch->staging + spans[i].staged -
                                          (spans[i].low - placement->low) / CHAR_BIT);
    }
    for (size_t i = first; i < end; i++)
        if (!batch->pieces[i].size && spans[i].placement->taken)
            memset(batch->staging + spans[i].staged, 0, (spans[i].high - spans[i].low) / CHAR_BIT);
    if (any && rbi_marks_open(window))
        merge_marks(window);
    else if (any)
        taking->out_of_memory = true;
    for (size_t i = first; i < end; i++)
        ((struct rbi_placement *)spans[i].placement)->taken = NULL;
}

static void drain(void *context, unsigned worker, struct rbi_batch *batch)
{
    (void)worker;
    struct taking *taking = context;
    const struct rbi_span *spans = batch->spans.items;
    for (size_t first = 0, end = 0; !taking->only_clears && first < batch->piece_count;
         first = end) {
        while (end < batch->piece_count &&
               spans[end].placement->window == spans[first].placement->window)
            end++;
        drain_window(taking, batch, first, end);
    }
}

/* Frees the list. */
static rootball_status take(rootball_device *device, placements list, bool only_clears)
{
    struct rbi_tracking *tracking = &device->tracking;
    const bool is_idle = !tracking->launching && !tracking->queued;
    size_t bytes = 0;
    for (size_t i = 0; !only_clears && i < list.count; i++)
        bytes += list.items[i]->high - list.items[i]->low;
    const unsigned threads = rbi_stream_threads(device, bytes / RBI_BYTES_A_MARK);
    struct taking taking = {.device = device,
                            .list = list,
                            .only_clears = only_clears,
                            .share = threads > 1 ? list.count / threads / 2 + 1 : list.count,
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    const struct rbi_stream stream = {.direction = RBI_TO_HOST,
                                      .threads = threads,
                                      .takes_marks = true,
                                      .fill = fill,
                                      .drain = drain,
                                      .context = &taking};
    rootball_status status = list.count ? rbi_stream_run(device, &stream) : ROOTBALL_OK;
    if (!status && taking.out_of_memory)
        status = rbi_fail_host_memory();
    for (size_t i = 0; !status && is_idle && i < list.count; i++)
        list.items[i]->taken_at = tracking->kernels;
    RBI_RELEASE(list);
    return status;
}

/* What a program names for itself is not worth a look at its neighbours' marks. */
static bool is_only_named(const struct rbi_item *item)
{
    struct rbi_window *window = item->window;
    if (item->count > 1 || !window->extras)
        return false;
    const struct rbi_range range = *item->ranges;
    const size_t run = rbi_first_run_near(window, (uint16_t)range.start);
    const struct rbi_entry *entry = run < window->run_count ? rbi_run_entry(window, run) : NULL;
    return entry && entry->start <= range.start && range.start + range.size <= entry->end &&
           range.pick == RBI_SELECT_ALL;
}

static rootball_status wait_for_queues(rootball_device *device)
{
    struct rbi_tracking *tracking = &device->tracking;
    if (!tracking->shared || !tracking->queued || !device->backend->wait)
        return ROOTBALL_OK;
    tracking->queued = false;
    const rootball_status status = rbi_bind(device);
    return status ? status : device->backend->wait(device->self, RBI_WAIT_EVERYTHING);
}

rootball_status rbi_take_marks(rootball_device *device, const struct rbi_item *items, size_t count)
{
    if (!device->tracking.map.count)
        return ROOTBALL_OK;
    placements list = {0};
    bool complete = true;
    for (const struct rbi_item *item = items; item < items + count; item++) {
        struct rbi_window *window = item->window;
        if (!window->tracked || window->taken_at == device->tracking.kernels || is_only_named(item))
            continue;
        const size_t before = list.count;
        for (size_t i = 0; i < window->place_capacity; i++) {
            struct rbi_placement *placement = window->places[i];
            if (placement && placement->has_marks &&
                placement->taken_at != device->tracking.kernels)
                complete = complete && RBI_PUSH(list, placement);
        }
        if (complete && list.count == before)
            window->taken_at = device->tracking.kernels;
    }
    const rootball_status status = !complete    ? rbi_fail_host_memory()
                                   : list.count ? wait_for_queues(device)
                                                : ROOTBALL_OK;
    if (!status)
        return take(device, list, false);
    RBI_RELEASE(list);
    return status;
}

static rootball_status prepare_window(rootball_device *device, struct rbi_window *window,
                                      placements *list)
{
    for (size_t i = 0; i < window->run_count; i++) {
        struct rbi_placement *placement = rbi_run_place(window, i);
        if (placement->has_marks || !rbi_run_is_tracked(window, i))
            continue;
        const rootball_status status =
            RBI_RESERVE(*list, 1) ? give_marks(device, placement) : rbi_fail_host_memory();
        if (status)
            return status;
        list->items[list->count++] = placement;
        if (window->place_count == 1)
            break;
    }
    window->unprepared = false;
    return ROOTBALL_OK;
}

rootball_status rbi_prepare_marks(rootball_device *device)
{
    struct rbi_tracking *tracking = &device->tracking;
    placements list = {0};
    rootball_status status = ROOTBALL_OK;
    while (!status && tracking->unprepared.count) {
        struct rbi_window *window = rbi_table_window(
            &device->table, tracking->unprepared.items[tracking->unprepared.count - 1]);
        if (window && window->unprepared)
            status = prepare_window(device, window, &list);
        tracking->unprepared.count -= !status;
    }
    const rootball_status cleared = list.items ? take(device, list, true) : ROOTBALL_OK;
    return status ? status : cleared;
}
