/* The ring of staging buffers. Each thread has two: it fills or drains one while the other is on
 * the bus. What goes into them is the caller's business. */
#ifndef ROOTBALL_ENGINE_TRANSFER_STREAM_H
#define ROOTBALL_ENGINE_TRANSFER_STREAM_H

#include "base/team.h"
#include "base/vector.h"
#include "engine/backend.h"

/* A copy engine is slow on bytes in a core's own cache, so its batches must be larger than that. */
enum { RBI_BATCH_BYTES = 2112 << 10, RBI_BATCH_PIECES = 4096 };

struct rbi_batch {
    _Alignas(64) void *channel;
    unsigned char *staging;
    union {
        struct rbi_piece *pieces;
        struct rbi_marked_piece *marked_pieces;
    };
    size_t piece_count, used;
    bool in_flight;

    /* How the staged bytes map to the table: see stage.h. */
    RBI_VECTOR(struct rbi_stretch) stretches;
    RBI_VECTOR(struct rbi_span) spans;
};

struct rbi_ring {
    struct rbi_batch batches[2 * RBI_MAX_THREADS];
    unsigned threads; /* whose batches are open */
    bool starts_allocation[RBI_MAX_THREADS];
};

enum rbi_route {
    RBI_BY_COPY_ENGINE,
    RBI_BY_KERNEL,
    RBI_BY_BUFFERS, /* to the deferred copies, or from what was read ahead */
    RBI_TAKE_MARKS, /* the batches have marked pieces */
    RBI_CLEAR_MARKS
};

struct rbi_stream {
    enum rbi_direction direction;
    unsigned threads;
    enum rbi_route route;
    size_t bytes, largest_share; /* roughly, of all of it and for one batch */
    /* Adds pieces to an empty batch; adding none ends this worker's part. */
    bool (*fill)(void *context, unsigned worker, struct rbi_batch *batch);
    /* Takes the bytes of a batch that came to the host. */
    void (*drain)(void *context, unsigned worker, struct rbi_batch *batch);
    void *context;
};

/* How many threads are worth having for so many bytes. */
unsigned rbi_stream_threads(const rootball_device *device, size_t bytes);

/* A stream with the route, the threads and the shares that suit a copy of so many bytes. */
struct rbi_stream rbi_stream_for(rootball_device *device, enum rbi_direction direction,
                                 size_t bytes);

/* The same for a route on which a kernel carries the bytes. */
struct rbi_stream rbi_stream_by_kernel(enum rbi_route route, enum rbi_direction direction,
                                       size_t bytes, unsigned threads);

/* How many bytes a thread should take for its next batch, once so many have been taken. */
size_t rbi_stream_share(const struct rbi_stream *stream, size_t taken);

/* Opens the batches beforehand, for callers that must not fail to allocate later. */
rootball_status rbi_stream_prepare(rootball_device *device, unsigned threads);

/* A fill that returns false has run out of host memory. */
rootball_status rbi_stream_run(rootball_device *device, const struct rbi_stream *stream);

void rbi_stream_close(rootball_device *device);

/* Opens or closes `count` batches that share one staging allocation. */
rootball_status rbi_batches_open(rootball_device *device, struct rbi_batch *batches, size_t count);
void rbi_batches_close(rootball_device *device, struct rbi_batch *batches, size_t count);

/* Where the next piece's bytes are staged: aligned as on the device, so that both ends can use
 * wide moves. */
static inline size_t rbi_batch_next(const struct rbi_batch *batch, uintptr_t address, size_t size)
{
    return batch->used + ((address - batch->used) & (size < 256 ? 15 : 63));
}

static inline void rbi_batch_add(struct rbi_batch *batch, enum rbi_direction direction,
                                 uintptr_t address, size_t size)
{
    batch->used = rbi_batch_next(batch, address, size);
    uintptr_t staged = (uintptr_t)batch->staging + batch->used;
    batch->pieces[batch->piece_count++] = direction == RBI_TO_HOST
                                              ? (struct rbi_piece){staged, address, size}
                                              : (struct rbi_piece){address, staged, size};
    batch->used += size;
}

/* Copies pieces whose host side is any memory, knowing nothing of the table. */
rootball_status rbi_copy_pieces(rootball_device *device, enum rbi_direction direction,
                                const struct rbi_piece *pieces, size_t count);

#endif
