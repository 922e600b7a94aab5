/* From a batch to the host: pass over what must not be written, turn device pointers into host
 * pointers, and copy exactly the blocks' bytes. */
#include "core/stage.h"

/* A bias of -1 only says which of two neighbours an end pointer belongs to. */
static ptrdiff_t offset_bias(const struct rbi_window *window, size_t slot)
{
    ptrdiff_t bias = rbi_slot_extra(window, slot).bias;
    return bias == -1 ? 0 : bias;
}

static bool biases_differ(const struct rbi_job *job)
{
    ptrdiff_t common = 0;
    bool unbiased = false;
    for (const struct rbi_item *item = job->items; item < job->items + job->item_count; item++) {
        const struct rbi_window *window = item->window;
        unbiased = unbiased || (window->slot_count && !window->slot_extras);
        for (size_t i = 0; window->slot_extras && i < window->slot_count; i++) {
            ptrdiff_t bias = offset_bias(window, i);
            if (bias && common && bias != common)
                return true;
            common = bias ? bias : common;
            unbiased = unbiased || (!bias && (rbi_slot_flags(window->slots[i]) & RBI_SLOT_KIND));
        }
    }
    return common && unbiased;
}

/* A pointer with a lower bound may lie outside its block, or even in another. If a kernel moves it
 * to a slot with another bias, only its value tells what it meant. */
static bool index_biases(struct rbi_job *job)
{
    for (const struct rbi_item *item = job->items; item < job->items + job->item_count; item++) {
        const struct rbi_window *window = item->window;
        for (size_t i = 0; i < window->slot_count; i++) {
            uintptr_t value = window->slots[i] & RBI_SLOT_VALUE_MASK;
            if (!value || !offset_bias(window, i))
                continue;
            uintptr_t *entry = rbi_map_put(&job->biases, value, 0);
            if (!entry)
                return false;
            *entry = (uintptr_t)offset_bias(window, i);
        }
    }
    return true;
}

bool rbi_scatter_prepare(struct rbi_job *job)
{
    return rbi_read_only_refresh(&job->device->read_only) &&
           (!biases_differ(job) || index_biases(job));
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
            if (rbi_slot_flags(slot) & RBI_SLOT_LINK)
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

/* The host pointer for a value that a kernel put in a link, or its bits. */
static uintptr_t reverse(struct rbi_job *job, struct rbi_window *window, size_t slot,
                         uintptr_t value)
{
    const uintptr_t *known = value ? rbi_map_get(&job->biases, value, 0) : NULL;
    const ptrdiff_t own = offset_bias(window, slot);
    const ptrdiff_t guesses[] = {known ? (ptrdiff_t)*known : own, 0};
    for (size_t i = !guesses[0]; i < 2 && value; i++) {
        if (!reverse_with(job->device, &value, guesses[i]))
            continue;
        if (window->slot_extras)
            window->slot_extras[slot].bias = guesses[i];
        atomic_store_explicit(&job->device->call.relinked, true, memory_order_relaxed);
        break;
    }
    return value;
}

/* Remembers the answer for one run, since a table's slots ask in turn. */
struct table_verdict {
    size_t end;
    bool has_link;
};

static bool is_link(const struct rbi_table *table, struct rbi_window *window, rbi_slot slot,
                    struct table_verdict *verdict)
{
    unsigned kind = rbi_slot_flags(slot) & RBI_SLOT_KIND;
    if (kind == RBI_SLOT_WEAK && rbi_slot_position(slot) >= verdict->end) {
        struct rbi_at at = {window, rbi_first_run(window, rbi_slot_position(slot))};
        *verdict = (struct table_verdict){rbi_at_run(at)->last + 1U, block_has_link(table, at)};
    }
    return kind == RBI_SLOT_WEAK ? verdict->has_link : kind != RBI_SLOT_KEPT;
}

/* `staged` is where the window's first byte would be. */
static void restore_pointers(struct rbi_job *job, struct rbi_window *window, uintptr_t staged,
                             size_t start, size_t end)
{
    struct table_verdict verdict = {0, false};
    for (size_t i = rbi_first_slot(window, start); i < window->slot_count; i++) {
        rbi_slot slot = window->slots[i];
        size_t position = rbi_slot_position(slot);
        if (position + sizeof(void *) > end)
            break;
        uintptr_t value = rbi_load64((void *)(staged + position));
        if (RBI_LIKELY(rbi_slot_holds(slot, value))) {
            value = rbi_load64((void *)(window->base + position));
        } else {
            /* Another thread may be reading the flags, in block_has_link. */
            rbi_slot_record(&slot, value);
            __atomic_store_n(&window->slots[i], slot, __ATOMIC_RELAXED);
            if (is_link(&job->device->table, window, slot, &verdict))
                value = reverse(job, window, i, value);
        }
        rbi_store64((void *)(staged + position), value);
    }
}

static void compare_guarded(struct rbi_job *job, struct rbi_window *window,
                            const unsigned char *staging, struct rbi_segment *segment)
{
    struct rbi_run run = window->runs[segment->run];
    if (!rbi_run_is_guarded(window, segment->run) || segment->start != run.start ||
        segment->last != run.last)
        return;
    uint64_t *recorded = &window->hashes[segment->run];
    uint64_t hash = rbi_guard_hash(staging + segment->staged, rbi_segment_size(segment));
    bool unchanged =
        *recorded == hash || *recorded == RBI_HASH_PENDING ||
        (*recorded == RBI_HASH_BLANK && rbi_guard_is_untouched(job->device, window, segment->run));
    segment->skipped = unchanged && !(segment->flags & RBI_SEGMENT_FORCED);
    if (job->transfer->kind == RBI_INSPECT)
        *recorded = unchanged ? hash : RBI_HASH_CHANGED;
    else if (*recorded != RBI_HASH_BLANK || !segment->skipped)
        *recorded = hash;
}

static void skip_read_only(const struct rbi_read_only *read_only, const struct rbi_window *window,
                           struct rbi_segment *segments, size_t count)
{
    if (!rbi_read_only_overlaps(read_only, window->base, RBI_WINDOW))
        return;
    for (struct rbi_segment *segment = segments; segment < segments + count; segment++)
        if (rbi_read_only_overlaps(read_only, window->base + segment->start,
                                   rbi_segment_size(segment)))
            segment->skipped = true;
}

static void scatter_group(struct rbi_job *job, struct rbi_mover *mover, struct rbi_batch *batch,
                          const struct rbi_group *group)
{
    struct rbi_window *window = group->window;
    struct rbi_segment *segments = batch->segments.items + group->first;
    for (size_t i = 0; window->hashes && i < group->count; i++)
        compare_guarded(job, window, batch->staging, &segments[i]);
    if (job->transfer->kind == RBI_INSPECT)
        return;
    skip_read_only(&job->device->read_only, window, segments, group->count);

    for (size_t done = 0, length; done < group->count; done += length) {
        const struct rbi_segment *first = &segments[done];
        length = first->skipped ? 1 : rbi_stretch_length(first, group->count - done);
        if (first->skipped)
            continue;
        restore_pointers(job, window, (uintptr_t)batch->staging + first->staged - first->start,
                         first->start, first[length - 1].last + (size_t)1);
        rbi_copy_segments(RBI_TO_HOST, window->base, batch->staging, first, length);
        rbi_account(job, mover, window, first, length);
    }
}

void rbi_scatter(struct rbi_job *job, struct rbi_mover *mover, struct rbi_batch *batch)
{
    rbi_host_define(batch->staging, batch->used);
    for (size_t i = 0; i < batch->groups.count; i++)
        scatter_group(job, mover, batch, &batch->groups.items[i]);
}
