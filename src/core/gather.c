/* From the host into a batch: copy a stretch, rewrite its pointers, hash its guarded runs. The
 * gaps between blocks are copied with them where no checker would object, since one long copy is
 * several times faster than many short ones. */
#include "core/stage.h"

/* A pointer that is known to point into a run needs no search if its window is uniform. */
static inline uintptr_t translate_trusted(const struct rbi_table *table, uintptr_t pointer)
{
    const struct rbi_window *target = rbi_table_window(table, pointer);
    return RBI_LIKELY(target && target->uniform) ? pointer + target->delta
                                                 : rbi_table_translate(table, pointer, 0);
}

/* `staged` is where the window's first byte would be. */
static void rewrite_pointers(const struct rbi_table *table, const struct rbi_group *group,
                             uintptr_t staged, size_t start, size_t end)
{
    const struct rbi_window *window = group->window;
    bool trusted = group->trusted && !window->slot_extras;
    rbi_slot *slots = window->slots;
    for (size_t i = rbi_first_slot(window, start), count = window->slot_count;
         i < count && rbi_slot_position(slots[i]) + sizeof(void *) <= end; i++) {
        void *where = (void *)(staged + rbi_slot_position(slots[i]));
        uintptr_t value = rbi_load64(where);
        if (value && (rbi_slot_flags(slots[i]) & RBI_SLOT_KIND)) {
            value = trusted ? translate_trusted(table, value)
                            : rbi_table_translate(table, value, rbi_slot_extra(window, i).bias);
            rbi_store64(where, value);
        }
        rbi_slot_record(&slots[i], value);
    }
}

static void gather_stretch(struct rbi_job *job, const struct rbi_group *group,
                           unsigned char *staging, const struct rbi_segment *first, size_t count)
{
    struct rbi_window *window = group->window;
    size_t end = first[count - 1].last + (size_t)1;
    if (job->exact) {
        rbi_copy_segments(RBI_TO_DEVICE, window->base, staging, first, count);
        rbi_host_define(staging + first->staged, end - first->start);
    } else {
        memcpy(staging + first->staged, (void *)(window->base + first->start), end - first->start);
    }
    rewrite_pointers(&job->device->table, group, (uintptr_t)staging + first->staged - first->start,
                     first->start, end);
    for (const struct rbi_segment *segment = first; window->hashes && segment < first + count;
         segment++) {
        struct rbi_run run = window->runs[segment->run];
        if (rbi_run_is_guarded(window, segment->run) && segment->start == run.start &&
            segment->last == run.last)
            window->hashes[segment->run] =
                rbi_guard_hash(staging + segment->staged, rbi_segment_size(segment));
    }
}

void rbi_gather(struct rbi_job *job, struct rbi_mover *mover, struct rbi_batch *batch)
{
    for (size_t i = 0; i < batch->groups.count; i++) {
        const struct rbi_group *group = &batch->groups.items[i];
        const struct rbi_segment *segments = batch->segments.items + group->first;
        for (size_t done = 0, length; done < group->count; done += length) {
            length = rbi_stretch_length(segments + done, group->count - done);
            gather_stretch(job, group, batch->staging, segments + done, length);
            rbi_account(job, mover, group->window, segments + done, length);
        }
    }
}
