/* How a batch's staging buffer maps to the table. A span is device memory of one placement, staged
 * as it lies, gaps and all; neighbouring spans make one piece for the bus. A stretch is a row of
 * runs in one span that lie there as they do on the host. */
#ifndef ROOTBALL_ENGINE_TRANSFER_STAGE_H
#define ROOTBALL_ENGINE_TRANSFER_STAGE_H

#include "base/host.h"
#include "engine/table/baseline.h"
#include "engine/transfer/bus.h"
#include "engine/transfer/tracking.h"
#include "engine/transfer/transfer.h"

struct rbi_stretch {
    struct rbi_window *window;
    uint32_t run, run_end;
    uint32_t start, end; /* in the window; they may cut the first and the last run */
    uintptr_t staged;    /* where the window's first byte would be */
    bool forced;         /* by RBI_SELECT_ALL */
    bool trusted;        /* as in its item */
};

struct rbi_span {
    uintptr_t low, high;
    const struct rbi_placement *placement;
    uint32_t whole_runs, staged;
};

/* One thread's place in a transfer, and what it has moved. */
struct rbi_mover {
    _Alignas(64) size_t item, item_end;
    size_t range, position;
    uint64_t blocks, bytes, digest;
    const struct rbi_slab *slab; /* of the batch's last piece */
    uintptr_t reach;             /* how far that piece could be extended */
};

struct rbi_transfer_state {
    rootball_device *device;
    const struct rbi_transfer *transfer;
    const struct rbi_item *items;
    size_t item_count, item_bytes; /* the second is an average */
    struct rbi_stream stream;
    atomic_bool out_of_memory;
    bool exact;            /* the gaps between blocks must not be read */
    struct rbi_map biases; /* by value last transferred, where slots differ in bias */
    _Alignas(64) atomic_size_t next_item;
    struct rbi_mover movers[RBI_MAX_THREADS];
};

/* Whether a run in one of the transfer's ranges is meant, for any pick but RBI_SELECT_ALL. */
static inline bool rbi_selects(const struct rbi_transfer *transfer, struct rbi_at at,
                               enum rbi_selection pick)
{
    if (pick == RBI_SELECT_TRACKED)
        return rbi_run_takes_marks(at.window, at.index);
    const bool tracked = rbi_run_is_tracked(at.window, at.index);
    const struct rbi_run_extra extra = rbi_run_extra(at.window, at.index);
    if (transfer->only_last_holder && (extra.holders > 1 || !tracked))
        return false;
    if ((extra.entry || rbi_run_place(at.window, at.index)->foreign) &&
        (!transfer->takes_named || (extra.entry && extra.entry == transfer->except)))
        return false;
    return rbi_select_writes(pick, rbi_at_run(at)->state) &&
           rbi_select_by_birth(pick, extra.birth, transfer->footprint_birth);
}

/* A struct's own counters and generators are the host's, if no kernel has stored in them. That is
 * not OpenACC's rule, so it holds only in a program that relies on inference. */
static inline bool rbi_spares_host_fields(const rootball_device *device, struct rbi_at at)
{
    const struct rbi_entry *entry = rbi_run_entry(at.window, at.index);
    const struct rbi_request *request = device->call.request;
    if (!entry || !entry->spares_host_fields || !request)
        return false;
    const bool is_one_field = !rbi_request_shape(request) && request->count &&
                              (size_t)request->count * request->size < entry->end - entry->start;
    return !is_one_field && !entry->handed_out && device->tracking.is_relied_on &&
           !device->tracking.twins_everywhere;
}

/* stage.c: lays out the mover's next items in an empty batch. False if memory is exhausted. */
bool rbi_stage(struct rbi_transfer_state *moving, struct rbi_mover *mover, struct rbi_batch *batch);

/* gather.c and scatter.c: from the host into the batch, and from the batch to the host. */
void rbi_gather(struct rbi_transfer_state *moving, struct rbi_mover *mover,
                struct rbi_batch *batch);
void rbi_scatter(struct rbi_transfer_state *moving, struct rbi_mover *mover,
                 struct rbi_batch *batch);
bool rbi_scatter_prepare(struct rbi_transfer_state *moving);

/* scatter.c: writes positions [start, end) of a stretch in one run, with the rest of any pointer
 * that they cut. Returns where that ends. */
size_t rbi_write_stored(struct rbi_transfer_state *moving, struct rbi_mover *mover,
                        const struct rbi_stretch *stretch, size_t start, size_t end);

/* tracking.c: marks the slices of a fetched stretch, which is within one run, that differ from the
 * twin. False if memory is exhausted. */
bool rbi_compare_with_twin(rootball_device *device, const struct rbi_stretch *stretch);

/* gather.c: turns the staged pointers into device pointers, and records them. */
void rbi_rewrite_pointers(const struct rbi_table *table, const struct rbi_stretch *stretch);

/* copy.c: copies exactly the runs' bytes, with the widest instructions that may be used. */
void rbi_copy_runs(enum rbi_direction direction, const struct rbi_stretch *stretch);

/* copy.c: memcpy for long stretches that are not in the cache. */
void rbi_copy_long(void *to, const void *from, size_t size);

/* The part of a stretch that is in these of its runs. */
static inline struct rbi_stretch rbi_stretch_part(const struct rbi_stretch *stretch, uint32_t run,
                                                  uint32_t run_end)
{
    struct rbi_stretch part = *stretch;
    part.run = run;
    part.run_end = run_end;
    part.start = RBI_MAX(stretch->start, stretch->window->runs[run].start);
    part.end = RBI_MIN(stretch->end, stretch->window->runs[run_end - 1].last + 1U);
    return part;
}

/* For positions in a window that have moved, either way. */
static inline void rbi_outdate_moved(struct rbi_transfer_state *moving, struct rbi_window *window,
                                     size_t start, size_t end)
{
    if (window->baseline && !moving->device->call.ends_all &&
        !rbi_baseline_outdate(window, start, end))
        moving->out_of_memory = true;
}

/* Counts a stretch as moved, and tells the observers. Returns a bound on its widest gap. */
size_t rbi_account(struct rbi_transfer_state *moving, struct rbi_mover *mover,
                   const struct rbi_stretch *stretch);

#endif
