/* Takes marks from the device. How long a report will be is known only there, so the first pass
 * shares a batch's room evenly among as many portions as it can. When little was stored, that one
 * launch is all. Portions that needed more room are then streamed, each with just what it needs. */
#include "engine/transfer/report.h"

enum {
    REPORT_ALIGNMENT = 128,
    LONGEST_REPORT = RBI_MARKED_PIECE_MAX / RBI_GRAIN * (RBI_GRAIN + sizeof(struct rbi_store_note)),
    /* What reading takes, in bytes' worth of time: a report and a note each meet cold memory. */
    REPORT_COST = 8 << 10,
    NOTE_COST = 128,
    TURNS_A_THREAD = 4
};

bool rbi_add_portions(rbi_portions *portions, struct rbi_placement *placement,
                      const struct rbi_item *item, bool with_bytes)
{
    for (uintptr_t low = placement->low, high; low < placement->high; low = high) {
        high = RBI_MIN(placement->high, low + RBI_MARKED_PIECE_MAX);
        high = RBI_MIN(high, (low | (RBI_GRANULE - 1)) + 1);
        if (!RBI_PUSH(*portions, (struct rbi_portion){placement, placement->window, item, low,
                                                      (uint32_t)(high - low), 0, with_bytes}))
            return false;
    }
    return true;
}

/* ---- One pass. A window's portions are next to each other, and go to one thread. ---- */

struct pass {
    rootball_device *device;
    struct rbi_transfer_state *moving; /* NULL if marks are only cleared */
    rbi_portions *portions;
    struct rbi_stream stream;
    pthread_mutex_t lock;
    size_t next, taken;
    _Atomic uint64_t blocks, bytes;
    struct cursor {
        size_t at, end;
    } cursors[RBI_MAX_THREADS];
    size_t first_of[2 * RBI_MAX_THREADS];
};

static bool continues_window(const struct rbi_portion *portion)
{
    return portion->window == portion[-1].window;
}

static struct cursor take_share(struct pass *pass)
{
    const struct rbi_portion *portions = pass->portions->items;
    pthread_mutex_lock(&pass->lock);
    struct cursor share = {pass->next, pass->next};
    /* One thread's batches are read by a team, which a small batch would not be worth. */
    const size_t most =
        pass->stream.threads > 1 ? rbi_stream_share(&pass->stream, pass->taken) : RBI_BATCH_BYTES;
    size_t room = 0;
    for (; share.end < pass->portions->count; room += portions[share.end++].room)
        if (share.end > share.at && !continues_window(&portions[share.end]) &&
            (room + portions[share.end].room > most || share.end - share.at >= RBI_BATCH_PIECES))
            break;
    pass->next = share.end;
    pass->taken += room;
    pthread_mutex_unlock(&pass->lock);
    return share;
}

static bool fill(void *context, unsigned worker, struct rbi_batch *batch)
{
    struct pass *pass = context;
    struct cursor *cursor = &pass->cursors[worker];
    if (cursor->at == cursor->end)
        *cursor = take_share(pass);
    pass->first_of[batch - pass->device->bus->ring.batches] = cursor->at;
    for (; cursor->at < cursor->end && batch->piece_count < RBI_BATCH_PIECES; cursor->at++) {
        const struct rbi_portion portion = pass->portions->items[cursor->at];
        if (batch->used + portion.room > RBI_BATCH_BYTES)
            break;
        const struct rbi_granule *granule =
            rbi_granule(&pass->device->tracking, portion.low >> RBI_GRANULE_BITS);
        batch->marked_pieces[batch->piece_count++] = (struct rbi_marked_piece){
            .marks = granule->marks->low + portion.low % RBI_GRANULE / RBI_BYTES_A_MARK,
            .bytes = portion.with_bytes ? portion.low : 0,
            .size = portion.size,
            .report = (uint32_t)batch->used,
            .room = portion.room};
        batch->used += portion.room;
    }
    return true;
}

struct reading {
    struct pass *pass;
    const struct rbi_batch *batch;
    struct rbi_portion *portions;
    size_t turn;
    _Alignas(64) atomic_size_t next;
};

static bool has_report(struct rbi_marked_piece piece)
{
    return piece.counts && rbi_report_size(piece) <= piece.room;
}

/* A turn is for the windows that start in it. */
static void read_reports(void *context, unsigned worker)
{
    (void)worker;
    struct reading *reading = context;
    const struct rbi_batch *batch = reading->batch;
    const size_t count = batch->piece_count;
    struct rbi_mover mover = {0};
    for (size_t i; (i = atomic_fetch_add(&reading->next, reading->turn)) < count;) {
        size_t end = RBI_MIN(i + reading->turn, count);
        while (i && i < end && continues_window(&reading->portions[i]))
            i++;
        while (i < end && end < count && continues_window(&reading->portions[end]))
            end++;
        for (; i < end; i++)
            if (has_report(batch->marked_pieces[i]))
                rbi_read_report(reading->pass->moving, &mover, &reading->portions[i],
                                batch->marked_pieces[i],
                                (uintptr_t)batch->staging + batch->marked_pieces[i].report);
    }
    reading->pass->blocks += mover.blocks;
    reading->pass->bytes += mover.bytes;
}

static void drain(void *context, unsigned worker, struct rbi_batch *batch)
{
    (void)worker;
    struct pass *pass = context;
    struct rbi_portion *portions =
        &pass->portions->items[pass->first_of[batch - pass->device->bus->ring.batches]];
    size_t cost = 0;
    for (size_t i = 0; i < batch->piece_count; i++) {
        const struct rbi_marked_piece piece = batch->marked_pieces[i];
        const size_t size = rbi_report_size(piece);
        portions[i].room = size > piece.room ? (uint32_t)rbi_round_up(size, REPORT_ALIGNMENT) : 0;
        if (has_report(piece)) {
            rbi_host_define(batch->staging + piece.report, size);
            cost += REPORT_COST + size + (size_t)piece.note_count * NOTE_COST;
        }
    }
    const unsigned threads = pass->stream.threads > 1 ? 1 : rbi_stream_threads(pass->device, cost);
    if (cost)
        rbi_team_run(threads, read_reports,
                     &(struct reading){pass, batch, portions,
                                       batch->piece_count / threads / TURNS_A_THREAD + 1, 0});
}

/* A few batches are read faster by a team for each than by a thread for each. */
static rootball_status run_pass(rootball_device *device, struct rbi_transfer_state *moving,
                                rbi_portions *portions, size_t bytes)
{
    const unsigned threads =
        bytes <= 4 * (size_t)RBI_BATCH_BYTES ? 1 : rbi_stream_threads(device, bytes);
    struct pass pass = {.device = device,
                        .moving = moving,
                        .portions = portions,
                        .stream = rbi_stream_by_kernel(moving ? RBI_TAKE_MARKS : RBI_CLEAR_MARKS,
                                                       RBI_TO_HOST, bytes, threads),
                        .lock = PTHREAD_MUTEX_INITIALIZER};
    pass.stream.fill = fill;
    pass.stream.drain = drain;
    pass.stream.context = &pass;
    const rootball_status status = rbi_stream_run(device, &pass.stream);
    rbi_transfer_count(device, RBI_TO_HOST, pass.blocks, pass.bytes);
    return !status && moving && moving->out_of_memory ? rbi_fail_host_memory() : status;
}

/* ---- All passes ---- */

/* Lists the portions that lacked room, and adds up what they need. */
static bool list_unfinished(const rbi_portions *portions, rbi_portions *unfinished, size_t *bytes)
{
    for (size_t i = 0; i < portions->count; i++) {
        *bytes += portions->items[i].room;
        if (portions->items[i].room && !RBI_PUSH(*unfinished, portions->items[i]))
            return false;
    }
    return true;
}

/* Other threads' kernels may have stored more since a report's size was found. */
static rootball_status finish_passes(struct rbi_transfer_state *moving,
                                     const rbi_portions *portions, bool has_grown)
{
    rbi_portions unfinished = {0};
    size_t bytes = 0;
    rootball_status status =
        list_unfinished(portions, &unfinished, &bytes) ? ROOTBALL_OK : rbi_fail_host_memory();
    for (size_t i = 0; has_grown && i < unfinished.count; i++)
        unfinished.items[i].room = LONGEST_REPORT;
    if (!status && unfinished.count &&
        !(status = run_pass(moving->device, moving, &unfinished, bytes)))
        status = finish_passes(moving, &unfinished, true);
    RBI_RELEASE(unfinished);
    return status;
}

static rootball_status take(rootball_device *device, struct rbi_transfer_state *moving,
                            rbi_portions *portions)
{
    const struct rbi_tracking *tracking = &device->tracking;
    const bool is_idle = !tracking->launching && !tracking->queued;
    const size_t count = portions->count,
                 share = RBI_BATCH_BYTES / RBI_MIN(count, RBI_BATCH_PIECES);
    for (size_t i = 0; moving && i < count; i++)
        portions->items[i].room =
            (uint32_t)RBI_MIN(share - share % REPORT_ALIGNMENT, LONGEST_REPORT);
    rootball_status status = run_pass(device, moving, portions, count * portions->items->room);
    if (!status && moving)
        status = finish_passes(moving, portions, false);
    for (size_t i = 0; !status && is_idle && i < count; i++)
        portions->items[i].placement->taken_at = tracking->kernels;
    return status;
}

rootball_status rbi_clear_marks(rootball_device *device, rbi_portions *portions)
{
    return portions->count ? take(device, NULL, portions) : ROOTBALL_OK;
}

/* ---- Which portions a transfer needs ---- */

/* What a program names for itself is not worth a look at its neighbours' marks. */
static bool is_only_named(const struct rbi_item *item)
{
    struct rbi_window *window = item->window;
    if (item->count > 1 || !window->extras)
        return false;
    const struct rbi_range range = *item->ranges;
    const size_t run = rbi_first_run_near(window, (uint16_t)range.start);
    const struct rbi_entry *entry = run < window->run_count ? rbi_run_entry(window, run) : NULL;
    return entry && !rbi_run_has_marks(window, run) && entry->start <= range.start &&
           range.start + range.size <= entry->end && range.pick == RBI_SELECT_ALL;
}

/* Twins and observers need the ordinary way, and bytes that are named come whole in any case. */
static bool wants_bytes(const struct rbi_transfer_state *moving, const struct rbi_item *item)
{
    return moving->transfer->kind == RBI_FETCH && !item->window->twin &&
           !moving->device->call.watched &&
           (item->count > 1 || item->ranges->pick != RBI_SELECT_ALL);
}

static bool list_window(struct rbi_transfer_state *moving, const struct rbi_item *item,
                        rbi_portions *portions)
{
    const uint64_t kernels = moving->device->tracking.kernels;
    struct rbi_window *window = item->window;
    if (!window->tracked || window->taken_at == kernels || is_only_named(item))
        return true;
    const size_t before = portions->count;
    for (size_t i = 0; i < window->place_capacity; i++) {
        struct rbi_placement *placement = window->places[i];
        if (placement && placement->has_marks && placement->taken_at != kernels &&
            !rbi_add_portions(portions, placement, item, wants_bytes(moving, item)))
            return false;
    }
    if (portions->count == before)
        window->taken_at = kernels;
    return true;
}

/* Each window costs two misses, of which the second needs the first. */
static void prefetch_windows(const struct rbi_item *items, size_t count)
{
    enum { AHEAD = 6 };
    if (count <= 2 * (size_t)AHEAD)
        return;
    __builtin_prefetch(&items[2 * (size_t)AHEAD].window->tracked);
    __builtin_prefetch(&items[2 * (size_t)AHEAD].window->places);
    const char *placement = (const char *)items[AHEAD].window->places[0];
    __builtin_prefetch(placement);
    __builtin_prefetch((void *)((uintptr_t)placement + offsetof(struct rbi_placement, taken_at)));
}

static rootball_status wait_for_queues(rootball_device *device)
{
    struct rbi_tracking *tracking = &device->tracking;
    if (!tracking->shared || !tracking->queued || !device->backend->wait)
        return ROOTBALL_OK;
    tracking->queued = false;
    return rbi_wait_for_device(device);
}

rootball_status rbi_take_marks(struct rbi_transfer_state *moving)
{
    rootball_device *device = moving->device;
    if (!device->tracking.map.count)
        return ROOTBALL_OK;
    rbi_portions portions = {0};
    bool complete = true;
    for (size_t i = 0; i < moving->item_count && complete; i++) {
        prefetch_windows(&moving->items[i], moving->item_count - i);
        complete = list_window(moving, &moving->items[i], &portions);
    }
    rootball_status status = !complete        ? rbi_fail_host_memory()
                             : portions.count ? wait_for_queues(device)
                                              : ROOTBALL_OK;
    if (!status && portions.count)
        status = take(device, moving, &portions);
    RBI_RELEASE(portions);
    return status;
}
