/* Copies by address, through the ring: large pieces are cut up, and small ones packed together. */
#include "engine/device.h"

struct raw {
    enum rbi_direction direction;
    const struct rbi_piece *pieces;
    size_t count, batch_size;
    rootball_device *device;
    struct place {
        size_t piece, offset;
    } next, first_of[2 * RBI_MAX_THREADS];
    pthread_mutex_t lock;
};

/* Takes the next batch's worth of the list. */
static struct place claim(struct raw *raw, struct rbi_batch *batch)
{
    pthread_mutex_lock(&raw->lock);
    struct place first = raw->next, *next = &raw->next;
    while (next->piece < raw->count && batch->piece_count < RBI_BATCH_PIECES &&
           batch->used + 2 * (size_t)RBI_LINE < raw->batch_size) {
        struct rbi_piece piece = raw->pieces[next->piece];
        size_t size = piece.size - next->offset;
        if (raw->direction == RBI_WITHIN_DEVICE) {
            batch->pieces[batch->piece_count++] = piece;
        } else {
            size = RBI_MIN(size, raw->batch_size - batch->used - RBI_LINE);
            uintptr_t address = raw->direction == RBI_TO_HOST ? piece.from : piece.to;
            rbi_batch_add(batch, raw->direction, address + next->offset, size);
        }
        next->offset += size;
        if (next->offset == piece.size)
            *next = (struct place){next->piece + 1, 0};
    }
    pthread_mutex_unlock(&raw->lock);
    return first;
}

/* Between the program's memory and the staging buffer. */
static void copy_host_side(void *context, unsigned worker, struct rbi_batch *batch)
{
    (void)worker;
    struct raw *raw = context;
    struct place place = raw->first_of[batch - raw->device->ring.batches];
    for (size_t i = 0; i < batch->piece_count; i++, place.offset = 0) {
        struct rbi_piece staged = batch->pieces[i], asked = raw->pieces[place.piece + i];
        if (raw->direction == RBI_TO_HOST)
            memcpy((void *)(asked.to + place.offset), (void *)staged.to, staged.size);
        else
            memcpy((void *)staged.from, (void *)(asked.from + place.offset), staged.size);
    }
}

static bool fill(void *context, unsigned worker, struct rbi_batch *batch)
{
    struct raw *raw = context;
    raw->first_of[batch - raw->device->ring.batches] = claim(raw, batch);
    if (raw->direction == RBI_TO_DEVICE)
        copy_host_side(raw, worker, batch);
    return true;
}

rootball_status rbi_copy_pieces(rootball_device *device, enum rbi_direction direction,
                                const struct rbi_piece *pieces, size_t count)
{
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += pieces[i].size;
    if (!bytes)
        return ROOTBALL_OK;
    unsigned threads = direction == RBI_WITHIN_DEVICE ? 1 : rbi_stream_threads(device, bytes);
    struct raw raw = {.direction = direction,
                      .pieces = pieces,
                      .count = count,
                      .batch_size = rbi_stream_batch_size(direction, bytes, threads),
                      .device = device,
                      .lock = PTHREAD_MUTEX_INITIALIZER};
    return rbi_stream_run(
        device, &(struct rbi_stream){direction, threads, false, fill, copy_host_side, &raw});
}
