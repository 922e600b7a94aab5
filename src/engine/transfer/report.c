/* Reads the report on a portion's stores. Stored bytes that the transfer is to fetch go straight to
 * the host. The others are marked in their window, where later steps and later calls find them. */
#include "engine/transfer/report.h"

enum {
    WHOLE_GRAIN = 0xffff,
    DECIDING_FLAGS = RBI_RUN_WRITABLE | RBI_RUN_TRACKED,
    FEW_RANGES = 4,
    LONG_COPY = 1024,
    AHEAD = 2048 /* the processor's own prefetching stops at each page */
};

enum fate { IGNORED, MARKED, FETCHED };

/* Stores come in the order of their device addresses, which in a placement is the host's too. */
struct reader {
    struct rbi_transfer_state *moving;
    struct rbi_mover *mover;
    const struct rbi_portion *portion;
    struct rbi_window *window;
    bool may_fetch;
    bool only_compares, has_overwritten; /* what would be fetched, with its baseline */

    /* The current run: where it lies on the device, and what becomes of its stores */
    size_t run;
    uintptr_t low, high, origin;
    enum fate fate;
    bool is_tracked, has_tracked_store;
    const struct rbi_range *range; /* the item's nearest */
    unsigned flags;                /* later runs that have these too, */
    size_t alike_until;            /* and end before this position, have the same fate */

    size_t slot, slot_position; /* the first slot that the stores have not passed */
    uintptr_t done;
};

/* A run that the transfer wants only a part of is left to the ordinary way. */
static const struct rbi_range *find_fetching_range(struct reader *reader, struct rbi_at at)
{
    const struct rbi_item *item = reader->portion->item;
    const struct rbi_range *const end = item->ranges + item->count;
    while (reader->range < end && reader->range->start + reader->range->size <= rbi_at_start(at))
        reader->range++;
    for (const struct rbi_range *range = reader->range;
         range < end && range - reader->range < FEW_RANGES; range++)
        if (range->pick != RBI_SELECT_ALL && range->start <= rbi_at_start(at) &&
            rbi_at_end(at) <= range->start + range->size &&
            rbi_selects(reader->moving->transfer, at, range->pick))
            return range;
    return NULL;
}

__attribute__((noinline)) static void decide_fate(struct reader *reader)
{
    const struct rbi_at at = {reader->window, reader->run};
    const bool takes_marks = rbi_run_takes_marks(at.window, at.index);
    const struct rbi_range *range =
        takes_marks && reader->may_fetch ? find_fetching_range(reader, at) : NULL;
    const struct rbi_entry *entry = rbi_run_entry(at.window, at.index);
    reader->fate = range ? FETCHED : rbi_run_has_marks(at.window, at.index) ? MARKED : IGNORED;
    reader->is_tracked = takes_marks && !entry;
    reader->flags = rbi_at_run(at)->state & DECIDING_FLAGS;
    reader->alike_until =
        range && !at.window->extras ? range->start + range->size - at.window->base : 0;
}

/* Where to start looking among so many runs or slots, if they are spread evenly. */
static size_t guess_index(size_t count, size_t position)
{
    return count * position / RBI_WINDOW;
}

/* Goes on to the portion's first run that ends after a device address. False if there is none. */
static bool find_run(struct reader *reader, uintptr_t address)
{
    struct rbi_window *window = reader->window;
    size_t run = reader->run + 1;
    const uintptr_t origin = window->base + window->delta;
    if (window->uniform && run < window->run_count && origin + window->runs[run].last < address)
        run = rbi_first_run_from(
            window, run ? run : guess_index(window->run_count, address - origin), address - origin);
    for (; run < window->run_count; run++) {
        if (!window->uniform && rbi_run_place(window, run) != reader->portion->placement)
            continue;
        reader->origin = window->uniform ? origin : window->base + rbi_run_delta(window, run);
        reader->high = reader->origin + window->runs[run].last + 1;
        if (reader->high <= address)
            continue;
        reader->low = reader->origin + window->runs[run].start;
        reader->run = run;
        if (window->runs[run].last >= reader->alike_until ||
            (window->runs[run].state & DECIDING_FLAGS) != reader->flags)
            decide_fate(reader);
        return true;
    }
    reader->run = window->run_count;
    reader->high = 0;
    return false;
}

static bool meets_slot(struct reader *reader, size_t start, size_t end)
{
    const struct rbi_window *window = reader->window;
    if (reader->slot == SIZE_MAX || reader->slot_position + sizeof(void *) <= start) {
        reader->slot = rbi_first_slot_from(
            window,
            reader->slot == SIZE_MAX ? guess_index(window->slot_count, start) : reader->slot,
            start - start % sizeof(void *));
        reader->slot_position = reader->slot < window->slot_count
                                    ? rbi_slot_position(window->slots[reader->slot])
                                    : RBI_WINDOW;
    }
    return reader->slot_position < end;
}

/* Takes positions in the window, and where its first byte would be in the report. */
static void fetch(struct reader *reader, size_t start, size_t end, uintptr_t staged)
{
    struct rbi_window *window = reader->window;
    const struct rbi_run run = window->runs[reader->run];
    if (meets_slot(reader, start, end)) {
        const struct rbi_stretch whole = {.window = window,
                                          .run = (uint32_t)reader->run,
                                          .run_end = (uint32_t)reader->run + 1,
                                          .start = run.start,
                                          .end = run.last + 1U,
                                          .staged = staged};
        reader->done =
            reader->origin + rbi_write_stored(reader->moving, reader->mover, &whole, start, end);
        return;
    }
    char *to = (char *)(window->base + start);
    __builtin_prefetch(to + AHEAD, 1);
    if (end - start < LONG_COPY)
        memcpy(to, (void *)(staged + start), end - start);
    else
        rbi_copy_long(to, (void *)(staged + start), end - start);
    if (window->marks) /* of an earlier store to the same bytes */
        rbi_marks_clear(&window->marks, start, end);
    rbi_outdate_moved(reader->moving, window, start, end);
    reader->mover->blocks += !(run.state & RBI_RUN_JOINED);
    reader->mover->bytes += end - start;
}

/* Takes device addresses; `shift` leads from those to the bytes in the report. A store between the
 * runs was out of bounds, and must not reach the host. */
static void read_stored(struct reader *reader, uintptr_t low, uintptr_t high, uintptr_t shift)
{
    while ((low = RBI_MAX(low, reader->done)) < high &&
           (low < reader->high || find_run(reader, low)) && reader->low < high) {
        const size_t start = RBI_MAX(low, reader->low) - reader->origin,
                     end = RBI_MIN(high, reader->high) - reader->origin;
        reader->done = reader->origin + end;
        reader->has_tracked_store |= reader->is_tracked;
        if (reader->only_compares)
            reader->has_overwritten =
                reader->has_overwritten ||
                (reader->fate == FETCHED && rbi_baseline_differs(reader->window, start, end));
        else if (reader->fate == FETCHED)
            fetch(reader, start, end, reader->origin + shift);
        else if (reader->fate == MARKED && rbi_marks_open(reader->window))
            rbi_marks_set(reader->window->marks, start, end);
        else if (reader->fate == MARKED)
            reader->moving->out_of_memory = true;
    }
}

/* Stored bytes that are adjacent on the device are so in the report, and are read together. */
struct stored {
    uintptr_t low, high, shift;
};

static inline void add_stored(struct reader *reader, struct stored *open, struct stored more)
{
    if (more.low == open->high) {
        open->high = more.high;
        return;
    }
    read_stored(reader, open->low, open->high, open->shift);
    *open = more;
}

__attribute__((flatten, noinline)) static void
read_notes(struct reader *reader, struct rbi_marked_piece piece, uintptr_t report)
{
    const struct rbi_store_note *notes = (const void *)(report + rbi_report_notes(piece));
    struct stored open = {0, 0, 0};
    for (size_t i = 0; i < piece.note_count; i++) {
        const uintptr_t first =
                            reader->portion->low + (uintptr_t)rbi_note_first(notes[i]) * RBI_GRAIN,
                        end = first + (uintptr_t)rbi_note_count(notes[i]) * RBI_GRAIN,
                        shift = report - first;
        const unsigned mask = rbi_note_mask(notes[i]);
        report += end - first;
        __builtin_prefetch((const char *)report + AHEAD / 2);
        if (mask == WHOLE_GRAIN)
            add_stored(reader, &open, (struct stored){first, end, shift});
        for (uintptr_t grain = first; mask != WHOLE_GRAIN && grain < end; grain += RBI_GRAIN) {
            /* Adding the lowest bit clears a row of bits, and sets the one after it. */
            for (unsigned bits = mask, after; bits; bits &= after) {
                after = bits + (bits & -bits);
                add_stored(reader, &open,
                           (struct stored){grain + (unsigned)__builtin_ctz(bits),
                                           grain + (unsigned)__builtin_ctz(after), shift});
            }
        }
    }
    read_stored(reader, open.low, open.high, open.shift);
}

void rbi_read_report(struct rbi_transfer_state *moving, struct rbi_mover *mover,
                     const struct rbi_portion *portion, struct rbi_marked_piece piece,
                     uintptr_t report)
{
    struct rbi_window *window = portion->window;
    struct reader reader = {.moving = moving,
                            .mover = mover,
                            .portion = portion,
                            .window = window,
                            .may_fetch = piece.bytes &&
                                         !rbi_read_only_overlaps(&moving->device->bus->read_only,
                                                                 window->base, RBI_WINDOW),
                            .run = SIZE_MAX,
                            .range = portion->item->ranges,
                            .slot = SIZE_MAX};
    if (reader.may_fetch && rbi_has_baseline(window) &&
        moving->transfer->sparing != RBI_SPARE_NONE) {
        struct reader comparer = reader;
        comparer.only_compares = true;
        read_notes(&comparer, piece, report);
        reader.may_fetch = !comparer.has_overwritten;
    }
    read_notes(&reader, piece, report);
    if (reader.has_tracked_store && !moving->device->tracking.is_relied_on)
        moving->device->tracking.is_relied_on = true;
}
