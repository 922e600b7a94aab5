/* How a batch's staging buffer maps to the table. A segment is the picked part of one run. A span
 * is a stretch of device memory around segments of one placement, staged as it lies, gaps and
 * all. Neighbouring spans make one piece for the bus. A group is one window's segments. */
#ifndef ROOTBALL_CORE_STAGE_H
#define ROOTBALL_CORE_STAGE_H

#include "core/device.h"
#include "core/transfer.h"

enum rbi_segment_flag {
    RBI_SEGMENT_FORCED = 1,  /* by RBI_PICK_ALL */
    RBI_SEGMENT_NEW_SPAN = 2 /* the segment before it is in another span */
};

struct rbi_segment {
    uint16_t start, last; /* in the window */
    uint16_t run;
    uint8_t flags;
    bool skipped; /* does not reach the host after all */
    uint32_t staged;
};

struct rbi_span {
    uintptr_t low, high;
    const struct rbi_placement *placement;
    uint32_t whole_runs, staged;
};

struct rbi_group {
    struct rbi_window *window;
    uint32_t first, count;
    bool trusted;
};

/* One thread's place in a transfer, and what it has moved. */
struct rbi_mover {
    _Alignas(64) size_t item, item_end;
    size_t range, position;
    uint64_t blocks, bytes, digest;
    const struct rbi_slab *slab; /* of the batch's last piece */
    uintptr_t reach;             /* how far that piece could be extended */
};

struct rbi_job {
    rootball_device *device;
    const struct rbi_transfer *transfer;
    const struct rbi_item *items;
    size_t item_count, items_a_batch, batch_size;
    bool exact;            /* the gaps between blocks must not be read */
    struct rbi_map biases; /* by value last transferred, where slots differ in bias */
    _Alignas(64) atomic_size_t next_item;
    struct rbi_mover movers[RBI_MAX_THREADS];
};

/* stage.c: lays out the mover's next items in an empty batch. False if memory is exhausted. */
bool rbi_stage(struct rbi_job *job, struct rbi_mover *mover, struct rbi_batch *batch);

/* gather.c and scatter.c: from the host into the batch, and from the batch to the host. */
void rbi_gather(struct rbi_job *job, struct rbi_mover *mover, struct rbi_batch *batch);
void rbi_scatter(struct rbi_job *job, struct rbi_mover *mover, struct rbi_batch *batch);
bool rbi_scatter_prepare(struct rbi_job *job);

/* copy.c: copies exactly the segments' bytes, with the widest instructions that may be used. */
void rbi_copy_segments(enum rbi_direction direction, uintptr_t window, unsigned char *staging,
                       const struct rbi_segment *segments, size_t count);

static inline size_t rbi_segment_size(const struct rbi_segment *segment)
{
    return (size_t)segment->last + 1 - segment->start;
}

/* How many segments, from the first on, are staged as they lie on the host, with nothing present
 * between them. A gap under a page lies in pages that are mapped, so it can be read. */
static inline size_t rbi_stretch_length(const struct rbi_segment *first, size_t count)
{
    enum { PAGE = 4096 };
    uint32_t shift = first->staged - first->start;
    size_t length = 1;
    for (const struct rbi_segment *next = first + 1; length < count; length++, next++)
        if (next->run != next[-1].run + 1 || next->staged - next->start != shift ||
            next->start - next[-1].last > PAGE || next->skipped ||
            (next->flags & RBI_SEGMENT_NEW_SPAN))
            break;
    return length;
}

/* Counts a stretch as moved, and tells the observers. */
void rbi_account(struct rbi_job *job, struct rbi_mover *mover, struct rbi_window *window,
                 const struct rbi_segment *segments, size_t count);

#endif
