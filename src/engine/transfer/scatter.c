/* From a batch to the host: pass over what must not be written, turn device pointers into host
 * pointers, and copy exactly the blocks' bytes. */
#include "engine/transfer/stage.h"

/* A bias of -1 only says which of two neighbours an end pointer belongs to. */
static ptrdiff_t offset_bias(const struct rbi_window *window, size_t slot)
{
    ptrdiff_t bias = rbi_slot_extra(window, slot).bias;
    return bias == -1 ? 0 : bias;
}

static bool biases_differ(const struct rbi_transfer_state *moving)
{
    ptrdiff_t common = 0;
    bool unbiased = false;
    for (const struct rbi_item *item = moving->items; item < moving->items + moving->item_count;
         item++) {
        const struct rbi_window *window = item->window;
        unbiased = unbiased || (window->slot_count && !window->slot_extras);
        for (size_t i = 0; window->slot_extras && i < window->slot_count; i++) {
            ptrdiff_t bias = offset_bias(window, i);
            if (bias && common && bias != common)
                return true;
            common = bias ? bias : common;
            unbiased =
                unbiased || (!bias && (rbi_slot_flags(window->slots[i]) & RBI_SLOT_FOLLOWED));
        }
    }
    return common && unbiased;
}

/* A pointer with a lower bound may lie outside its block, or even in another. If a kernel moves it
 * to a slot with another bias, only its value tells what it meant. */
static bool index_biases(struct rbi_transfer_state *moving)
{
    for (const struct rbi_item *item = moving->items; item < moving->items + moving->item_count;
         item++) {
        const struct rbi_window *window = item->window;
        for (size_t i = 0; window->slot_extras && i < window->slot_count; i++) {
            uintptr_t value = window->slots[i] & RBI_SLOT_VALUE_MASK;
            if (!value || !offset_bias(window, i))
                continue;
            uintptr_t *entry = rbi_map_put(&moving->biases, value, 0);
            if (!entry)
                return false;
            *entry = (uintptr_t)offset_bias(window, i);
        }
    }
    return true;
}

bool rbi_scatter_prepare(struct rbi_transfer_state *moving)
{
    return rbi_read_only_refresh(&moving->device->bus->read_only) &&
           (!moving->device->table.has_biases || !biases_differ(moving) || index_biases(moving));
}

/* Whether the block around a run holds a link. */
static bool block_has_link(const struct rbi_table *table, struct rbi_at at)
{
    while ((rbi_at_run(at)->state & RBI_RUN_JOINED)) {
        struct rbi_at before;
        if (!rbi_table_run(table, rbi_at_start(at) - 1, &before))
            break;
        at = before;
    }
    do {
        const struct rbi_window *window = at.window;
        for (size_t i = rbi_first_slot(window, rbi_at_run(at)->start); i < window->slot_count;
             i++) {
            rbi_slot slot = __atomic_load_n(&window->slots[i], __ATOMIC_RELAXED);
            if (rbi_slot_position(slot) > rbi_at_run(at)->last)
                break;
            if (rbi_slot_kind(slot) == RBI_SLOT_LINK)
                return true;
        }
    } while (rbi_table_run(table, rbi_at_end(at), &at) && (rbi_at_run(at)->state & RBI_RUN_JOINED));
    return false;
}

static bool reverse_with(rootball_device *device, uintptr_t *value, ptrdiff_t bias)
{
    struct rbi_at at;
    if (!rbi_table_reverse(device, *value + (uintptr_t)bias, &at))
        return false;
    *value -= rbi_run_delta(at.window, at.index);
    return true;
}

static uintptr_t reverse_departed(const struct rbi_departed *departed, uintptr_t value)
{
    for (size_t age = 1; age <= RBI_MIN(departed->count, RBI_MOST_DEPARTED); age++) {
        const struct rbi_departure *each =
            &departed->list[(departed->count - age) % RBI_MOST_DEPARTED];
        if (value - each->address <= each->end - each->start)
            return each->start + (value - each->address);
    }
    const struct rbi_departure *run = departed->carried.items;
    for (size_t count = departed->carried.count; count > 1; count -= count / 2)
        run += run[count / 2].address <= value ? count / 2 : 0;
    return departed->carried.count && value - run->address <= run->end - run->start
               ? run->start + (value - run->address)
               : value;
}

/* The host pointer for a value that a kernel put in a link, or its bits. */
static uintptr_t reverse(struct rbi_transfer_state *moving, struct rbi_window *window, size_t slot,
                         uintptr_t value)
{
    const uintptr_t *known = value ? rbi_map_get(&moving->biases, value, 0) : NULL;
    const ptrdiff_t own = offset_bias(window, slot);
    const ptrdiff_t guesses[] = {known ? (ptrdiff_t)*known : own, 0};
    for (size_t i = !guesses[0]; i < 2 && value; i++) {
        if (!reverse_with(moving->device, &value, guesses[i]))
            continue;
        if (window->slot_extras)
            window->slot_extras[slot].bias = guesses[i];
        atomic_store_explicit(&moving->device->call.relinked, true, memory_order_relaxed);
        return value;
    }
    return value ? reverse_departed(&moving->device->table.departed, value) : 0;
}

/* Remembers the answer for one run, since a table's slots ask in turn. */
struct table_verdict {
    size_t end;
    bool has_links;
};

static bool was_only_carried(struct rbi_at at)
{
    return rbi_run_is_tracked(at.window, at.index) && !(rbi_at_run(at)->state & RBI_RUN_WAS_NAMED);
}

/* Whether some link of a run was given a device address in place of the host's. */
static bool has_translated_link(const struct rbi_window *window, size_t run, size_t except)
{
    for (size_t i = rbi_first_slot(window, window->runs[run].start);
         i < window->slot_count && rbi_slot_position(window->slots[i]) <= window->runs[run].last;
         i++) {
        const uintptr_t host =
            rbi_load64((const void *)(window->base + rbi_slot_position(window->slots[i])));
        if (host && (rbi_slot_position(window->slots[i]) == except ||
                     !rbi_slot_holds(window->slots[i], host)))
            return true;
    }
    return false;
}

/* A program may keep device addresses in a struct of its own, and have kernels derive others. Then
 * it has named the struct, nothing in it was attached, and it was handed the target's address. */
static bool is_shadow_struct(rootball_device *device, const struct rbi_window *window,
                             size_t position, uintptr_t value)
{
    struct rbi_at at;
    if (!device->tracking.exposed || !window->extras || !rbi_table_reverse(device, value, &at))
        return false;
    const size_t run = rbi_first_run(window, position);
    const struct rbi_entry *own = rbi_run_entry(window, run),
                           *target = rbi_run_entry(at.window, at.index);
    return own && (own->request.flags & RBI_DIRECTIVE) && target && target->handed_out &&
           (target->request.flags & RBI_DIRECTIVE) && !has_translated_link(window, run, position);
}

/* A program may collect device addresses in a table in which nothing was attached. But then it has
 * named both the table and what they point into. */
static bool is_link(rootball_device *device, struct rbi_window *window, rbi_slot slot,
                    uintptr_t value, struct table_verdict *verdict)
{
    unsigned kind = rbi_slot_kind(slot);
    struct rbi_at at;
    if (kind == RBI_SLOT_LINK)
        return !is_shadow_struct(device, window, rbi_slot_position(slot), value);
    if (!(kind & RBI_SLOT_FOLLOWED)) {
        if (!rbi_table_reverse(device, value, &at) || !was_only_carried(at))
            return false;
        if (kind == RBI_SLOT_KEPT)
            device->call.handed_out = true;
        /* A member that was left to the program may have got the value of one that was not. */
        return kind == RBI_SLOT_LEFT;
    }
    if (rbi_slot_position(slot) >= verdict->end) {
        at = (struct rbi_at){window, rbi_first_run(window, rbi_slot_position(slot))};
        *verdict = (struct table_verdict){
            rbi_at_run(at)->last + 1U, was_only_carried(at) || block_has_link(&device->table, at)};
    }
    return verdict->has_links || (rbi_table_reverse(device, value, &at) && was_only_carried(at));
}

static uintptr_t take_changed(struct rbi_transfer_state *moving, struct rbi_window *window,
                              size_t index, uintptr_t value, struct table_verdict *verdict)
{
    /* Another thread may be reading the flags, in block_has_link. */
    rbi_slot slot = window->slots[index];
    rbi_slot_record(&slot, value);
    __atomic_store_n(&window->slots[index], slot, __ATOMIC_RELAXED);
    return is_link(moving->device, window, slot, value, verdict)
               ? reverse(moving, window, index, value)
               : value;
}

/* Takes a few runs at a time, so that the copy of one lot has fetched the next lot's pointers. */
static void write_stretch(struct rbi_transfer_state *moving, struct rbi_mover *mover,
                          const struct rbi_stretch *stretch)
{
    enum { LOT = 32 };
    struct rbi_window *window = stretch->window;
    struct table_verdict verdict = {0, false};
    const rbi_slot *slots = window->slots;
    uintptr_t staged = stretch->staged, host = window->base;
    size_t i = rbi_first_slot_near(window, stretch->start),
           end = rbi_first_slot_near(window, RBI_MAX(stretch->end, 7) - 7);
    for (uint32_t run = stretch->run; run < stretch->run_end; run += LOT) {
        struct rbi_stretch lot =
            rbi_stretch_part(stretch, run, RBI_MIN(run + LOT, stretch->run_end));
        for (size_t position; i < end && (position = rbi_slot_position(slots[i])) < lot.end; i++) {
            uintptr_t value = rbi_load64((void *)(staged + position));
            value = RBI_LIKELY(value == (slots[i] & RBI_SLOT_VALUE_MASK)) ||
                            rbi_slot_holds(slots[i], value)
                        ? rbi_load64((void *)(host + position))
                        : take_changed(moving, window, i, value, &verdict);
            rbi_store64((void *)(staged + position), value);
        }
        rbi_copy_runs(RBI_TO_HOST, &lot);
    }
    rbi_marks_clear(&window->marks, stretch->start, stretch->end);
    rbi_account(moving, mover, stretch);
}

size_t rbi_write_stored(struct rbi_transfer_state *moving, struct rbi_mover *mover,
                        const struct rbi_stretch *stretch, size_t start, size_t end)
{
    if (start % sizeof(void *) && rbi_window_has_slots(stretch->window, start, start))
        start = RBI_MAX(stretch->start, start - start % sizeof(void *));
    if (end % sizeof(void *) && rbi_window_has_slots(stretch->window, end, end))
        end = RBI_MIN(stretch->end, rbi_round_up(end, sizeof(void *)));
    struct rbi_stretch part = *stretch;
    part.start = (uint32_t)start;
    part.end = (uint32_t)end;
    write_stretch(moving, mover, &part);
    return end;
}

/* For a stretch in one run. */
static void write_marked(struct rbi_transfer_state *moving, struct rbi_mover *mover,
                         const struct rbi_stretch *stretch)
{
    const struct rbi_window *window = stretch->window;
    for (size_t from = stretch->start;
         (from = rbi_marks_next(window->marks, from, stretch->end, true)) < stretch->end;)
        from = rbi_write_stored(moving, mover, stretch, from,
                                rbi_marks_next(window->marks, from, stretch->end, false));
}

enum returning { NOTHING, MARKED_BYTES, EVERYTHING };

/* `part` is in one run. */
static enum returning what_returns(struct rbi_transfer_state *moving,
                                   const struct rbi_stretch *part, bool near_read_only)
{
    const struct rbi_window *window = part->window;
    const enum rbi_transfer_kind kind = moving->transfer->kind;
    const bool by_marks = !part->forced && rbi_run_takes_marks(window, part->run);
    if (window->twin) {
        if (by_marks && kind != RBI_SNAPSHOT && !rbi_compare_with_twin(moving->device, part))
            moving->out_of_memory = true;
        else
            memcpy(window->twin + part->start, (const void *)(part->staged + part->start),
                   part->end - part->start);
    }
    if (kind != RBI_FETCH ||
        (near_read_only &&
         rbi_read_only_overlaps(&moving->device->bus->read_only, window->base + part->start,
                                part->end - part->start)))
        return NOTHING;
    if (!(by_marks ||
          rbi_spares_host_fields(moving->device, (struct rbi_at){part->window, part->run})) ||
        rbi_marks_next(window->marks, part->start, part->end, false) == part->end)
        return EVERYTHING;
    return MARKED_BYTES;
}

static void scatter_stretch(struct rbi_transfer_state *moving, struct rbi_mover *mover,
                            const struct rbi_stretch *stretch)
{
    bool near_read_only = rbi_read_only_overlaps(&moving->device->bus->read_only,
                                                 stretch->window->base + stretch->start,
                                                 stretch->end - stretch->start);
    if (!stretch->window->tracked && !near_read_only) {
        write_stretch(moving, mover, stretch);
        return;
    }
    for (uint32_t first = stretch->run, run = first; run <= stretch->run_end; run++) {
        if (run < stretch->run_end) {
            const struct rbi_stretch part = rbi_stretch_part(stretch, run, run + 1);
            const enum returning returning = what_returns(moving, &part, near_read_only);
            if (returning == EVERYTHING)
                continue;
            if (returning == MARKED_BYTES)
                write_marked(moving, mover, &part);
        }
        if (first < run) {
            struct rbi_stretch part = rbi_stretch_part(stretch, first, run);
            write_stretch(moving, mover, &part);
        }
        first = run + 1;
    }
}

void rbi_scatter(struct rbi_transfer_state *moving, struct rbi_mover *mover,
                 struct rbi_batch *batch)
{
    rbi_host_define(batch->staging, batch->used);
    for (size_t i = 0; i < batch->stretches.count; i++)
        scatter_stretch(moving, mover, &batch->stretches.items[i]);
}
