/* Sets a transfer up: how many threads, how large their shares, and whether it may wait. */
#include "engine/transfer/baselines.h"
#include "engine/transfer/overwrites.h"
#include "engine/transfer/report.h"

void rbi_transfer_count(rootball_device *device, enum rbi_direction direction, uint64_t blocks,
                        uint64_t bytes)
{
    bool sent = direction == RBI_TO_DEVICE;
    device->totals[sent ? ROOTBALL_STAT_BLOCKS_SENT : ROOTBALL_STAT_BLOCKS_RECEIVED] += blocks;
    device->totals[sent ? ROOTBALL_STAT_BYTES_SENT : ROOTBALL_STAT_BYTES_RECEIVED] += bytes;
    device->call.blocks += blocks;
    device->call.bytes += bytes;
}

static void observe(struct rbi_transfer_state *moving, struct rbi_mover *mover,
                    const struct rbi_stretch *stretch)
{
    bool sent = moving->transfer->kind == RBI_SEND;
    for (uint32_t run = stretch->run; run < stretch->run_end; run++) {
        struct rbi_stretch part = rbi_stretch_part(stretch, run, run + 1);
        uintptr_t host = part.window->base + part.start;
        size_t size = part.end - part.start;
        if (sent && moving->device->call.digested)
            mover->digest += rbi_mix(host, rbi_hash((const void *)host, size));
        rbi_announce(moving->device,
                     (struct rbi_bytes){sent ? RBI_SENT : RBI_RECEIVED, host,
                                        host + rbi_run_delta(part.window, run), 0, size});
    }
}

RBI_WIDE size_t rbi_account(struct rbi_transfer_state *moving, struct rbi_mover *mover,
                            const struct rbi_stretch *stretch)
{
    const struct rbi_run *runs = stretch->window->runs + stretch->run;
    size_t count = stretch->run_end - stretch->run;
    unsigned joined = runs->state & RBI_RUN_JOINED, gaps = 0, widest = 0;
    for (size_t i = 1; i < count; i++) {
        unsigned gap = runs[i].start - 1U - runs[i - 1].last;
        gaps += gap;
        widest |= gap;
        joined += runs[i].state & RBI_RUN_JOINED;
    }
    rbi_outdate_moved(moving, stretch->window, stretch->start, stretch->end);
    mover->blocks += count - joined / RBI_RUN_JOINED;
    mover->bytes += stretch->end - stretch->start - gaps;
    if (moving->device->call.watched || moving->device->call.digested)
        observe(moving, mover, stretch);
    return widest;
}

static bool fill(void *context, unsigned worker, struct rbi_batch *batch)
{
    struct rbi_transfer_state *moving = context;
    if (!rbi_stage(moving, &moving->movers[worker], batch))
        return false;
    if (moving->transfer->kind == RBI_SEND)
        rbi_gather(moving, &moving->movers[worker], batch);
    return true;
}

static void drain(void *context, unsigned worker, struct rbi_batch *batch)
{
    struct rbi_transfer_state *moving = context;
    rbi_scatter(moving, &moving->movers[worker], batch);
}

/* An estimate, from a sample of the items. */
static size_t estimate_bytes(const struct rbi_item *items, size_t count)
{
    enum { SAMPLES = 128 };
    size_t step = count / SAMPLES + 1, total = 0;
    for (size_t i = 0; i < count; i += step) {
        const struct rbi_window *window = items[i].window;
        size_t bytes = 0;
        for (size_t k = 0; k < items[i].count; k++)
            bytes += items[i].ranges[k].size;
        if (window->place_count == 1) {
            const struct rbi_placement *placement = rbi_run_place(window, 0);
            bytes = RBI_MIN(bytes, placement->high - placement->low);
        }
        total += RBI_MAX(bytes, RBI_WINDOW_COST) * RBI_MIN(step, count - i);
    }
    return total;
}

bool rbi_transfer_may_wait(const rootball_device *device, size_t bytes)
{
    unsigned flags = device->call.request ? device->call.request->flags : 0;
    return bytes <= RBI_DEFERRED_LARGEST && !device->call.watched &&
           ((flags & RBI_MORE) || ((flags & RBI_KERNELS_ANNOUNCED) && !device->tracking.exposed));
}

rootball_status rbi_transfer_prepare(rootball_device *device, size_t bytes)
{
    rootball_status status = rbi_stream_prepare(device, rbi_stream_threads(device, bytes));
    return !status && rbi_transfer_may_wait(device, 0) ? rbi_deferred_prepare(device) : status;
}

static rootball_status run_transfer(struct rbi_transfer_state *moving)
{
    rootball_device *device = moving->device;
    bool sends = moving->transfer->kind == RBI_SEND;
    size_t bytes = estimate_bytes(moving->items, moving->item_count);
    struct rbi_stream *stream = &moving->stream;
    *stream = rbi_stream_for(device, sends ? RBI_TO_DEVICE : RBI_TO_HOST, bytes);
    moving->item_bytes = bytes / moving->item_count;
    memset(moving->movers, 0, stream->threads * sizeof *moving->movers);

    if (sends ? rbi_transfer_may_wait(device, bytes) : rbi_read_cache_suits(device, bytes))
        stream->route = RBI_BY_BUFFERS;
    stream->fill = fill;
    stream->drain = drain;
    stream->context = moving;
    rootball_status status = rbi_stream_run(device, stream);
    for (const struct rbi_mover *mover = moving->movers; mover < moving->movers + stream->threads;
         mover++) {
        rbi_transfer_count(device, stream->direction, mover->blocks, mover->bytes);
        device->call.digest += mover->digest;
    }
    return status;
}

/* Once the marks are taken: whether an item may have more to move. */
static bool has_more(const struct rbi_transfer_state *moving, const struct rbi_item *item)
{
    const struct rbi_window *window = item->window;
    if (window->twin || (window->marks && moving->transfer->kind == RBI_FETCH))
        return true;
    const bool has_untracked = window->extras || moving->device->table.has_untracked;
    for (size_t i = 0; i < item->count; i++)
        if (item->ranges[i].pick == RBI_SELECT_ALL ||
            (has_untracked && item->ranges[i].pick != RBI_SELECT_TRACKED))
            return true;
    return false;
}

static rootball_status move_the_rest(struct rbi_transfer_state *moving)
{
    size_t count = 0;
    while (count < moving->item_count && has_more(moving, &moving->items[count]))
        count++;
    if (count && count == moving->item_count)
        return run_transfer(moving);
    RBI_VECTOR(struct rbi_item) rest = {0};
    bool complete = true;
    for (size_t i = 0; i < moving->item_count && complete; i++)
        complete = !has_more(moving, &moving->items[i]) || RBI_PUSH(rest, moving->items[i]);
    moving->items = rest.items;
    moving->item_count = rest.count;
    const rootball_status status = !complete    ? rbi_fail_host_memory()
                                   : rest.count ? run_transfer(moving)
                                                : ROOTBALL_OK;
    RBI_RELEASE(rest);
    return status;
}

/* A report leaves the stores in a window marked if the host has overwritten any. */
static rootball_status fetch_the_rest(struct rbi_transfer_state *moving)
{
    if (moving->transfer->kind != RBI_FETCH || moving->transfer->sparing == RBI_SPARE_NONE ||
        !moving->device->tracking.watches)
        return move_the_rest(moving);
    rbi_ranges withheld = {0};
    rootball_status status = rbi_withhold_overwritten(moving->device, moving->transfer,
                                                      moving->items, moving->item_count, &withheld);
    if (!status)
        status = move_the_rest(moving);
    return rbi_restore_withheld(moving->device, &withheld) ? status : rbi_fail_host_memory();
}

static rootball_status move_items(rootball_device *device, const struct rbi_transfer *transfer,
                                  const struct rbi_item *items, size_t count)
{
    /* The movers are cleared only as far as they are used. */
    struct rbi_transfer_state moving;
    memset(&moving, 0, offsetof(struct rbi_transfer_state, movers));
    moving.device = device;
    moving.transfer = transfer;
    moving.items = items;
    moving.item_count = count;
    moving.exact = rbi_host_is_checked() || device->call.watched;
    rootball_status status = ROOTBALL_OK;
    if (transfer->kind == RBI_FETCH && !rbi_scatter_prepare(&moving))
        status = rbi_fail_host_memory();
    if (!status && transfer->kind != RBI_SNAPSHOT)
        status = rbi_take_marks(&moving);
    if (!status)
        status = transfer->kind == RBI_SEND ? run_transfer(&moving) : fetch_the_rest(&moving);
    if (!status && moving.out_of_memory)
        status = rbi_fail_host_memory();
    RBI_RELEASE(moving.biases);
    return status;
}

rootball_status rbi_transfer_items(rootball_device *device, const struct rbi_transfer *transfer,
                                   const struct rbi_item *items, size_t count)
{
    if (!count || !device->tracking.watches)
        return count ? move_items(device, transfer, items, count) : ROOTBALL_OK;
    rootball_status status = transfer->kind == RBI_FETCH ? rbi_send_stale(device) : ROOTBALL_OK;
    if (!status)
        status = move_items(device, transfer, items, count);
    return rbi_note_moved(device, items, count) || status ? status : rbi_fail_host_memory();
}

rootball_status rbi_transfer_ranges(rootball_device *device, const struct rbi_transfer *transfer,
                                    const struct rbi_range *ranges, size_t count)
{
    RBI_VECTOR(struct rbi_item) items = {0};
    bool complete = true;
    for (size_t i = 0; i < count && complete; i++) {
        struct rbi_window *window = rbi_table_window(&device->table, ranges[i].start);
        if (items.count && items.items[items.count - 1].window == window)
            items.items[items.count - 1].count++;
        else if (window)
            complete = RBI_PUSH(items, (struct rbi_item){window, &ranges[i], 1, false});
    }
    rootball_status status = complete
                                 ? rbi_transfer_items(device, transfer, items.items, items.count)
                                 : rbi_fail_host_memory();
    RBI_RELEASE(items);
    return status;
}

rootball_status rbi_send_list(rootball_device *device, rbi_ranges *ranges, bool complete)
{
    rbi_ranges_sort(ranges);
    rootball_status status =
        complete ? rbi_transfer_ranges(device, &(struct rbi_transfer){.kind = RBI_SEND},
                                       ranges->items, ranges->count)
                 : rbi_fail_host_memory();
    RBI_RELEASE(*ranges);
    return status;
}

rootball_status rbi_transfer_flat(rootball_device *device, enum rbi_transfer_kind kind,
                                  uintptr_t start, uintptr_t end)
{
    const struct rbi_transfer transfer = {.kind = kind, .sparing = RBI_SPARE_NONE};
    if (rbi_window_base(start) == rbi_window_base(end - 1)) {
        const struct rbi_range range = {start, (uint32_t)(end - start), RBI_SELECT_ALL};
        const struct rbi_item item = {rbi_table_window(&device->table, start), &range, 1, false};
        return rbi_transfer_items(device, &transfer, &item, item.window != NULL);
    }
    rbi_ranges ranges = {0};
    rootball_status status =
        rbi_ranges_add(&ranges, start, end, RBI_SELECT_ALL)
            ? rbi_transfer_ranges(device, &transfer, ranges.items, ranges.count)
            : rbi_fail_host_memory();
    RBI_RELEASE(ranges);
    return status;
}

/* Setting up a transfer costs several times what so small a block does. */
rootball_status rbi_transfer_run(rootball_device *device, struct rbi_at at)
{
    unsigned char staged[1024];
    uintptr_t host = rbi_at_start(at);
    uint32_t start = (uint16_t)host, size = (uint32_t)(rbi_at_end(at) - host);
    if (size > sizeof staged || !rbi_transfer_may_wait(device, size) || device->call.digested ||
        at.window->baseline)
        return rbi_transfer_flat(device, RBI_SEND, host, host + size);
    struct rbi_piece piece = {host + rbi_run_delta(at.window, at.index), host, size};
    if (rbi_window_has_slots(at.window, start, start + size - 1)) {
        piece.from = (uintptr_t)memcpy(staged, (const void *)host, size);
        rbi_host_define(staged, size);
        rbi_rewrite_pointers(&device->table, &(struct rbi_stretch){.window = at.window,
                                                                   .start = start,
                                                                   .end = start + size,
                                                                   .staged = piece.from - start});
    }
    rbi_transfer_count(device, RBI_TO_DEVICE, 1, size);
    return rbi_deferred_write(device, &piece, 1);
}
