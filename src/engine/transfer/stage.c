/* Turns ranges of host addresses into stretches, spans and pieces. A send may write the gaps in a
 * span, so its spans end at any present byte that is not picked. A fetch may read anything. */
#include "engine/transfer/stage.h"

enum {
    SEND_GAP = 8192,  /* more than alignment ever adds */
    FETCH_GAP = 2048, /* reading this much takes about as long as another piece does */
    FEW_RUNS = 16
};

/* The item that is being staged. */
struct staging {
    struct rbi_transfer_state *moving;
    struct rbi_batch *batch;
    struct rbi_window *window;
    size_t budget;   /* bytes that its spans may still take */
    size_t next_run; /* after the latest one that was staged */
    size_t first_stretch;
    uintptr_t delta; /* of the latest stretch */
    bool sends, trusted;
};

/* Whether reading a tracked run can show something that the device has stored. */
static bool is_worth_reading(const struct rbi_transfer_state *moving, struct rbi_at at)
{
    const enum rbi_transfer_kind kind = moving->transfer->kind;
    const size_t end = rbi_at_run(at)->last + (size_t)1;
    return (at.window->twin && (kind == RBI_SNAPSHOT || !rbi_is_untouched(moving->device, at))) ||
           (kind == RBI_FETCH &&
            rbi_marks_next(at.window->marks, rbi_at_run(at)->start, end, true) < end);
}

static bool is_picked(const struct rbi_transfer_state *moving, struct rbi_window *window,
                      size_t run, enum rbi_selection pick)
{
    const struct rbi_at at = {window, run};
    if (pick == RBI_SELECT_ALL)
        return moving->transfer->kind != RBI_FETCH || !rbi_spares_host_fields(moving->device, at) ||
               is_worth_reading(moving, at);
    return (!rbi_run_takes_marks(window, run) || is_worth_reading(moving, at)) &&
           rbi_selects(moving->transfer, at, pick);
}

static void close_span(struct rbi_window *window, size_t run)
{
    rbi_run_place(window, run)->span_stamp = window->span_stamp - 1;
}

static void close_spans_over(struct staging *staging, size_t run)
{
    if (run - staging->next_run > FEW_RUNS)
        staging->window->span_stamp++;
    else
        for (size_t skipped = staging->next_run; skipped < run; skipped++)
            close_span(staging->window, skipped);
}

/* The span that takes in [low, high), or NULL if the batch is full. */
static struct rbi_span *extend_span(struct staging *staging, struct rbi_placement *placement,
                                    uintptr_t low, uintptr_t high)
{
    struct rbi_batch *batch = staging->batch;
    size_t gap = staging->sends ? SEND_GAP : FETCH_GAP;
    struct rbi_span *span = placement->span_stamp == staging->window->span_stamp
                                ? &batch->spans.items[placement->span]
                                : NULL;
    if (span && low <= span->high + gap && span->low <= high + gap) {
        low = RBI_MIN(low, span->low);
        high = RBI_MAX(high, span->high);
        size_t growth = (high - low) - (span->high - span->low);
        if (growth > staging->budget)
            return NULL;
        staging->budget -= growth;
        span->low = low;
        span->high = high;
        return span;
    }
    if (high - low + RBI_LINE > staging->budget ||
        batch->piece_count + batch->spans.count == RBI_BATCH_PIECES)
        return NULL;
    staging->budget -= high - low + RBI_LINE;
    placement->span_stamp = staging->window->span_stamp;
    placement->span = (uint32_t)batch->spans.count;
    span = &batch->spans.items[batch->spans.count++];
    *span = (struct rbi_span){low, high, placement, 0, 0};
    return span;
}

/* Until the spans have their places, a stretch's `staged` is its span's index. */
static void add_to_stretch(struct staging *staging, struct rbi_stretch one, uintptr_t delta)
{
    struct rbi_batch *batch = staging->batch;
    struct rbi_stretch *last = &batch->stretches.items[batch->stretches.count];
    if (batch->stretches.count > staging->first_stretch && (--last)->run_end == one.run &&
        last->staged == one.staged && last->forced == one.forced && delta == staging->delta &&
        one.start == staging->window->runs[one.run].start &&
        last->end > staging->window->runs[one.run - 1].last) {
        last->run_end = one.run_end;
        last->end = one.end;
    } else {
        batch->stretches.items[batch->stretches.count++] = one;
    }
    staging->delta = delta;
}

static bool stage_run(struct staging *staging, size_t run, size_t start, size_t last, bool forced)
{
    struct rbi_window *window = staging->window;
    bool from_start = start == window->runs[run].start, to_end = last == window->runs[run].last;
    if (staging->sends && run != staging->next_run)
        close_spans_over(staging, run);
    if (staging->sends && !from_start)
        close_span(window, run);
    uintptr_t delta = rbi_run_delta(window, run), origin = window->base + delta;
    struct rbi_placement *placement = rbi_run_place(window, run);
    struct rbi_span *span = extend_span(staging, placement, origin + start, origin + last + 1);
    if (!span)
        return false;
    span->whole_runs += from_start && to_end;
    add_to_stretch(staging,
                   (struct rbi_stretch){window, (uint32_t)run, (uint32_t)run + 1, (uint32_t)start,
                                        (uint32_t)last + 1, placement->span, forced,
                                        staging->trusted},
                   delta);
    if (staging->sends && !to_end)
        close_span(window, run);
    staging->next_run = run + 1;
    return true;
}

/* Stages a range from *position on. Returns false, with *position moved, if the batch filled. */
static bool stage_range(struct staging *staging, struct rbi_range range, size_t *position)
{
    struct rbi_window *window = staging->window;
    size_t low = RBI_MAX((uint16_t)range.start, *position);
    size_t high = (uint16_t)range.start + (size_t)range.size - 1;
    for (size_t run = rbi_first_run_near(window, low);
         run < window->run_count && window->runs[run].start <= high; run++) {
        if (!is_picked(staging->moving, window, run, range.pick))
            continue;
        *position = RBI_MAX(low, window->runs[run].start);
        if (!stage_run(staging, run, *position, RBI_MIN(high, window->runs[run].last),
                       range.pick == RBI_SELECT_ALL))
            return false;
    }
    *position = 0;
    return true;
}

/* Gives a span its place in the buffer: as more of the last piece, if what lies between them on
 * the device may be copied too, and there is room to spare for it. */
static void place_span(struct staging *staging, struct rbi_mover *mover, struct rbi_span *span)
{
    struct rbi_batch *batch = staging->batch;
    const struct rbi_placement *placement = span->placement;
    bool alone = span->whole_runs == placement->runs && !placement->foreign;
    uintptr_t reach_down = !staging->sends ? 0 : alone ? placement->low : span->low;
    size_t size = span->high - span->low, gap = SIZE_MAX;
    struct rbi_piece *piece = &batch->pieces[batch->piece_count - !!batch->piece_count];
    if (batch->piece_count && mover->slab == placement->slab && reach_down <= mover->reach)
        gap = span->low - ((staging->sends ? piece->to : piece->from) + piece->size);
    if (gap <= RBI_MIN(staging->budget, (size_t)SEND_GAP)) {
        staging->budget -= gap;
        piece->size += gap + size;
        batch->used += gap + size;
    } else {
        rbi_batch_add(batch, staging->sends ? RBI_TO_DEVICE : RBI_TO_HOST, span->low, size);
    }
    span->staged = (uint32_t)(batch->used - size);
    mover->slab = placement->slab;
    mover->reach = alone ? placement->high : span->high;
}

static void place_stretches(struct staging *staging, struct rbi_mover *mover)
{
    struct rbi_batch *batch = staging->batch;
    for (size_t i = 0; i < batch->spans.count; i++)
        place_span(staging, mover, &batch->spans.items[i]);
    for (size_t i = staging->first_stretch; i < batch->stretches.count; i++) {
        struct rbi_stretch *stretch = &batch->stretches.items[i];
        const struct rbi_span *span = &batch->spans.items[stretch->staged];
        uintptr_t origin = staging->window->base + rbi_run_delta(staging->window, stretch->run);
        stretch->staged = (uintptr_t)batch->staging + span->staged + (origin - span->low);
    }
}

/* If so, one long read beats picking out the marked runs. */
static bool is_mostly_marked(const struct rbi_window *window)
{
    return !window->tracked || window->twin ||
           (window->marks && window->marks->words_in_use >= RBI_MARK_WORDS / 8);
}

/* The usual item: a whole window that lies on the device as it does on the host. */
RBI_WIDE static bool stage_uniform(struct staging *staging, struct rbi_mover *mover,
                                   struct rbi_range range)
{
    struct rbi_window *window = staging->window;
    const struct rbi_run *runs = window->runs;
    size_t count = window->run_count, low = runs[0].start, high = runs[count - 1].last + (size_t)1;
    const struct rbi_placement *placement = rbi_run_place(window, 0);
    bool forced = range.pick == RBI_SELECT_ALL;
    if (!window->uniform || (uint16_t)range.start > low ||
        (uint16_t)range.start + range.size < high ||
        (!forced && (window->extras || range.pick == RBI_SELECT_TRACKED ||
                     !is_mostly_marked(window) || staging->moving->transfer->only_last_holder ||
                     !rbi_select_by_birth(range.pick, placement->birth,
                                          staging->moving->transfer->footprint_birth))))
        return false;

    struct rbi_batch *batch = staging->batch;

    unsigned every = ~0U, any = 0;
    for (size_t i = 0; !forced && i < count; i++) {
        every &= runs[i].state;
        any |= runs[i].state;
    }
    if (!forced && !(rbi_select_writes(range.pick, every) && rbi_select_writes(range.pick, any)))
        return false;
    uintptr_t origin = window->base + window->delta;
    struct rbi_span span = {origin + low, origin + high, placement, (uint32_t)count, 0};
    staging->budget -= high - low + RBI_LINE;
    place_span(staging, mover, &span);
    batch->stretches.items[batch->stretches.count++] =
        (struct rbi_stretch){window,          0,
                             (uint32_t)count, (uint32_t)low,
                             (uint32_t)high,  (uintptr_t)batch->staging + span.staged - low,
                             forced,          staging->trusted};
    return true;
}

/* A run is picked once, or once for each range that has a part of it. */
static size_t most_stretches(const struct rbi_item *item)
{
    size_t runs = item->window->run_count;
    return item->count == 1 ? RBI_MIN(runs, item->ranges->size) : runs + item->count;
}

static bool stage_item(struct rbi_transfer_state *moving, struct rbi_mover *mover,
                       struct rbi_batch *batch)
{
    const struct rbi_item *item = &moving->items[mover->item];
    struct staging staging = {.moving = moving,
                              .batch = batch,
                              .window = item->window,
                              .budget = RBI_BATCH_BYTES - batch->used,
                              .first_stretch = batch->stretches.count,
                              .sends = moving->transfer->kind == RBI_SEND,
                              .trusted = item->trusted};
    if (!RBI_RESERVE(batch->stretches, 1))
        return false;
    if (item->count == 1 && !mover->position && stage_uniform(&staging, mover, *item->ranges)) {
        mover->range = 1;
        return true;
    }
    size_t most = most_stretches(item);
    batch->spans.count = 0;
    if (!RBI_RESERVE(batch->stretches, most) ||
        !RBI_RESERVE(batch->spans, RBI_MIN(most, RBI_BATCH_PIECES)))
        return false;
    item->window->span_stamp += 2;
    while (mover->range < item->count &&
           stage_range(&staging, item->ranges[mover->range], &mover->position))
        mover->range++;
    place_stretches(&staging, mover);
    return true;
}

static bool take_items(struct rbi_transfer_state *moving, struct rbi_mover *mover, size_t share)
{
    const size_t count = RBI_MAX(1, share / moving->item_bytes),
                 next = atomic_fetch_add(&moving->next_item, count);
    mover->item = RBI_MIN(next, moving->item_count);
    mover->item_end = RBI_MIN(next + count, moving->item_count);
    return mover->item < mover->item_end;
}

bool rbi_stage(struct rbi_transfer_state *moving, struct rbi_mover *mover, struct rbi_batch *batch)
{
    const size_t share = rbi_stream_share(&moving->stream, moving->next_item * moving->item_bytes);
    batch->stretches.count = 0;
    while (batch->used <= moving->stream.largest_share && batch->piece_count < RBI_BATCH_PIECES &&
           batch->used + RBI_WINDOW + RBI_LINE <= RBI_BATCH_BYTES) {
        /* The next share is not this one's neighbour, and would cost a second piece. */
        if (mover->item == mover->item_end &&
            (batch->used >= share / 4 || !take_items(moving, mover, share)))
            break;
        if (!stage_item(moving, mover, batch))
            return false;
        if (mover->range < moving->items[mover->item].count)
            break;
        mover->item++;
        mover->range = 0;
    }
    return true;
}
