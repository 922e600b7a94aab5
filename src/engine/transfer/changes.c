/* Which side has changed a guarded run that has just been read from the device. */
#include "engine/transfer/outputs.h"
#include "engine/transfer/stage.h"

/* An inferred block can be more than the program has in mind, such as the struct around an array.
 * If the host has changed plain data that is about to be overwritten, that must not go unsaid. An
 * update is meant to undo such changes, and the checker has a finer report of its own. */
static void note_if_host_changed(struct rbi_call *call, struct rbi_window *window, size_t index)
{
    struct rbi_run run = window->runs[index];
    uintptr_t host = window->base + run.start;
    if (!call->copies_out || call->watched || window->hashes[index] < RBI_HASH_STATES ||
        rbi_window_has_slots(window, run.start, run.last))
        return;
    uint64_t hash = rbi_guard_hash((const void *)host, run.last + 1U - run.start);
    rbi_host_define(&hash, sizeof hash);
    if (hash != window->hashes[index])
        atomic_store_explicit(&call->overwritten, host, memory_order_relaxed);
}

/* Pointers aside, which differ in any case. */
static bool host_differs(const struct rbi_stretch *stretch, size_t index)
{
    struct rbi_window *window = stretch->window;
    const size_t end = window->runs[index].last + 1U;
    for (size_t at = window->runs[index].start, slot = rbi_first_slot_near(window, at); at < end;
         slot++) {
        size_t next = slot < window->slot_count ? rbi_slot_position(window->slots[slot]) : end;
        size_t size = RBI_MIN(next, end) - at;
        if (memcmp((const void *)(window->base + at), (const void *)(stretch->staged + at), size) !=
            0)
            return true;
        at += size + sizeof(void *);
    }
    return false;
}

/* Valgrind would object to comparing padding. */
static void note_if_disputed(struct rbi_call *call, const struct rbi_stretch *stretch, size_t run)
{
    if (call->seeks_disputes && !rbi_is_output(stretch->window, run) &&
        !atomic_load_explicit(&call->disputed, memory_order_relaxed) &&
        (rbi_host_is_valgrind() || host_differs(stretch, run)))
        atomic_store_explicit(&call->disputed, true, memory_order_relaxed);
}

static bool is_unchanged(const rootball_device *device, const struct rbi_window *window, size_t run,
                         uint64_t hash)
{
    const uint64_t recorded = window->hashes[run];
    return recorded == hash || recorded == RBI_HASH_PENDING ||
           (recorded == RBI_HASH_BLANK && rbi_guard_is_untouched(device, window, run));
}

bool rbi_passes_guard(struct rbi_transfer_state *moving, const struct rbi_stretch *stretch,
                      size_t run)
{
    rootball_device *device = moving->device;
    struct rbi_window *window = stretch->window;
    const uint64_t before = window->hashes[run], hash = rbi_stretch_hash(stretch, run);
    const bool changed = !is_unchanged(device, window, run, hash),
               fetches = moving->transfer->kind == RBI_FETCH,
               wrapped = device->call.request && (device->call.request->flags & RBI_WRAPPED);
    const bool passes = fetches && (stretch->forced || changed ||
                                    (wrapped && rbi_output_is_due(device, window, run)));
    if (passes && wrapped && !stretch->forced)
        note_if_host_changed(&device->call, window, run);
    else if (fetches && !passes)
        note_if_disputed(&device->call, stretch, run);

    if (wrapped && changed && before >= RBI_HASH_STATES && !device->call.copies_out &&
        !rbi_is_output(window, run))
        rbi_add_output(device, window, run);
    if (passes && rbi_is_output(window, run))
        window->returned[run] = rbi_output_stamp(device);
    if (!fetches)
        window->hashes[run] = changed ? RBI_HASH_CHANGED : hash;
    else if (before != RBI_HASH_BLANK || passes)
        window->hashes[run] = hash;
    return passes;
}
