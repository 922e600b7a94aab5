/* From the host into a batch: copy a stretch, and rewrite its pointers. The
 * gaps between blocks are copied with them where no checker would object, since one long copy is
 * several times faster than many short ones. Closing them for the bus costs more than it saves,
 * and stores that bypass the cache gain nothing. */
#include "engine/transfer/stage.h"

/* A gap under a page lies in pages that are mapped, so it can be read. */
enum { PAGE = 4096 };

void rbi_rewrite_pointers(const struct rbi_table *table, const struct rbi_stretch *stretch)
{
    struct rbi_window *window = stretch->window;
    bool trusted = stretch->trusted && !window->slot_extras;
    rbi_slot *slots = window->slots;
    size_t first = rbi_first_slot_near(window, stretch->start),
           end = rbi_first_slot_near(window, RBI_MAX(stretch->end, 7) - 7);
    uintptr_t staged = stretch->staged, near = UINTPTR_MAX, delta = 0;
    for (size_t i = first; i < end; i++) {
        rbi_slot slot = slots[i];
        void *where = (void *)(staged + rbi_slot_position(slot));
        uintptr_t value = rbi_load64(where);
        if (!value || !(rbi_slot_flags(slot) & RBI_SLOT_FOLLOWED)) {
            rbi_slot_record(&slots[i], value);
            continue;
        }
        /* A pointer that is known to point into a run needs no search if its window is uniform. */
        if (!RBI_LIKELY(rbi_window_base(value) == near)) {
            const struct rbi_window *target = trusted ? rbi_table_window(table, value) : NULL;
            if (!target || !target->uniform) {
                value = rbi_table_translate(table, value, rbi_slot_extra(window, i).bias);
                rbi_store64(where, value);
                rbi_slot_record(&slots[i], value);
                continue;
            }
            near = target->base;
            delta = target->delta;
        }
        rbi_store64(where, value + delta);
        slots[i] = (slot & ~RBI_SLOT_VALUE_MASK) | (value + delta);
    }
}

static void gather_stretch(struct rbi_transfer_state *moving, struct rbi_mover *mover,
                           const struct rbi_stretch *stretch)
{
    struct rbi_window *window = stretch->window;
    void *staged = (void *)(stretch->staged + stretch->start);
    if (rbi_account(moving, mover, stretch) >= PAGE || moving->exact) {
        /* Another thread may be writing its own part of a pool, which it sends again when it
         * enters. */
        const bool may_be_anothers = moving->exact && window->tracked;
        if (may_be_anothers)
            rbi_host_excuse_reads(true);
        rbi_copy_runs(RBI_TO_DEVICE, stretch);
        if (may_be_anothers)
            rbi_host_excuse_reads(false);
        rbi_host_define(staged, stretch->end - stretch->start);
    } else {
        rbi_copy_long(staged, (void *)(window->base + stretch->start),
                      stretch->end - stretch->start);
    }
    rbi_rewrite_pointers(&moving->device->table, stretch);
    rbi_marks_clear(&window->marks, stretch->start, stretch->end);
    if (window->twin)
        memcpy(window->twin + stretch->start, staged, stretch->end - stretch->start);
}

void rbi_gather(struct rbi_transfer_state *moving, struct rbi_mover *mover, struct rbi_batch *batch)
{
    for (size_t i = 0; i < batch->stretches.count; i++)
        gather_stretch(moving, mover, &batch->stretches.items[i]);
}
