/* Runs a transfer through the ring, on as many threads as it is worth. */
#include "engine/transfer/stage.h"

#include <stdio.h>

enum {
    STAGING_SIZE = RBI_BATCH_BYTES + RBI_BATCH_PIECES * sizeof(struct rbi_piece),
    BYTES_A_THREAD = 512 << 10, /* less takes no longer than waking a thread */
    SMALLEST_BATCH = 128 << 10,
    LONG_FETCH = 128 << 20
};

unsigned rbi_stream_threads(const rootball_device *device, size_t bytes)
{
    if (bytes / BYTES_A_THREAD < 2 || !device->backend->threaded || device->call.watched)
        return 1;
    unsigned team = rbi_team_size();
    return (unsigned)RBI_MIN(team, bytes / BYTES_A_THREAD);
}

size_t rbi_stream_batch_size(enum rbi_direction direction, size_t bytes, unsigned threads)
{
    size_t share = RBI_MAX(bytes / threads / 4, SMALLEST_BATCH);
    /* Smaller batches keep the bus less busy, but fit the cache, and the last one is drained
     * sooner. */
    bool halves = threads == 1 || (direction == RBI_TO_HOST && bytes < LONG_FETCH);
    size_t most = halves ? RBI_BATCH_BYTES / 2 + (32 << 10) : RBI_BATCH_BYTES;
    return RBI_MIN(share, most);
}

rootball_status rbi_batches_open(rootball_device *device, struct rbi_batch *batches, size_t count)
{
    const struct rbi_backend *backend = device->backend;
    void *memory = NULL;
    rootball_status status = rbi_bind(device);
    if (status || (status = backend->allocate_staging(device->self, count * STAGING_SIZE, &memory)))
        return status;
    for (size_t i = 0; i < count; i++) {
        if ((status = backend->open_channel(device->self, &batches[i].channel))) {
            while (i--)
                backend->close_channel(device->self, batches[i].channel);
            backend->release_staging(device->self, memory, count * STAGING_SIZE);
            break;
        }
    }
    for (size_t i = 0; i < count && !status; i++) {
        batches[i].staging = (unsigned char *)memory + i * STAGING_SIZE;
        batches[i].pieces = (void *)(batches[i].staging + RBI_BATCH_BYTES);
    }
    return status;
}

void rbi_batches_close(rootball_device *device, struct rbi_batch *batches, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        device->backend->close_channel(device->self, batches[i].channel);
        RBI_RELEASE(batches[i].stretches);
        RBI_RELEASE(batches[i].spans);
    }
    device->backend->release_staging(device->self, batches->staging, count * STAGING_SIZE);
    memset(batches, 0, count * sizeof *batches);
}

rootball_status rbi_stream_prepare(rootball_device *device, unsigned threads)
{
    struct rbi_ring *ring = &device->bus->ring;
    if (threads <= ring->threads)
        return ROOTBALL_OK;
    rootball_status status = rbi_batches_open(device, &ring->batches[2 * (size_t)ring->threads],
                                              2 * (size_t)(threads - ring->threads));
    if (status)
        return status;
    ring->starts_allocation[ring->threads] = true;
    ring->threads = threads;
    return ROOTBALL_OK;
}

void rbi_stream_close(rootball_device *device)
{
    struct rbi_ring *ring = &device->bus->ring;
    for (size_t first = ring->threads; first--;) {
        if (!ring->starts_allocation[first])
            continue;
        rbi_batches_close(device, &ring->batches[2 * first], 2 * (ring->threads - first));
        ring->starts_allocation[first] = false;
        ring->threads = (unsigned)first;
    }
}

struct running {
    rootball_device *device;
    const struct rbi_stream *stream;
    atomic_uint_fast64_t transfers;
    _Atomic rootball_status status;
    char message[512]; /* the first failure's, which may be another thread's */
};

static bool succeeded(struct running *running, rootball_status status)
{
    rootball_status none = ROOTBALL_OK;
    if (status && atomic_compare_exchange_strong(&running->status, &none, status))
        (void)snprintf(running->message, sizeof running->message, "%s", rootball_last_error());
    return !status;
}

static void complete(struct running *running, unsigned worker, struct rbi_batch *batch)
{
    rootball_device *device = running->device;
    if (!batch->in_flight)
        return;
    batch->in_flight = false;
    if (succeeded(running, device->backend->finish(device->self, batch->channel)) &&
        running->stream->direction == RBI_TO_HOST)
        running->stream->drain(running->stream->context, worker, batch);
}

static rootball_status start(struct running *running, struct rbi_batch *batch)
{
    rootball_device *device = running->device;
    const struct rbi_stream *stream = running->stream;
    if (stream->is_small && stream->direction == RBI_TO_DEVICE)
        return rbi_deferred_write(device, batch->pieces, batch->piece_count);
    if (stream->is_small) {
        rootball_status status = rbi_read_cache_read(device, batch->pieces, batch->piece_count);
        if (!status)
            stream->drain(stream->context, 0, batch);
        return status;
    }
    RBI_ASSERT(batch->used <= RBI_BATCH_BYTES && batch->piece_count <= RBI_BATCH_PIECES);
    running->transfers++;
    const struct rbi_backend *backend = device->backend;
    rootball_status status =
        stream->takes_marks
            ? backend->take_marks(device->self, batch->channel, batch->pieces, batch->piece_count)
            : backend->start(device->self, batch->channel, stream->direction, batch->pieces,
                             batch->piece_count);
    batch->in_flight = !status;
    return status;
}

static void work(void *context, unsigned worker)
{
    struct running *running = context;
    rootball_device *device = running->device;
    const struct rbi_backend *backend = device->backend;
    bool binds = worker && backend->bind;
    if (binds && !succeeded(running, backend->bind(device->self)))
        return;
    struct rbi_batch *pair = &device->bus->ring.batches[2 * (size_t)worker];
    for (unsigned turn = 0;; turn ^= 1) {
        struct rbi_batch *batch = &pair[turn];
        complete(running, worker, batch);
        batch->piece_count = batch->used = 0;
        if (!running->status && !running->stream->fill(running->stream->context, worker, batch))
            succeeded(running, rbi_fail_host_memory());
        if (running->status || !batch->piece_count || !succeeded(running, start(running, batch))) {
            complete(running, worker, &pair[turn ^ 1]);
            break;
        }
    }
    for (struct rbi_batch *batch = pair; batch < pair + 2; batch++) {
        RBI_CLEAR(batch->stretches);
        RBI_CLEAR(batch->spans);
    }
    if (binds && backend->unbind)
        backend->unbind(device->self);
}

rootball_status rbi_stream_run(rootball_device *device, const struct rbi_stream *stream)
{
    RBI_ASSERT(stream->threads && stream->threads <= RBI_MAX_THREADS);
    rootball_status status = rbi_stream_prepare(device, stream->threads);
    if (!stream->is_small && stream->direction != RBI_TO_HOST)
        rbi_read_cache_drop(&device->bus->read_cache, 0, SIZE_MAX);
    if (!status && !stream->is_small && !(status = rbi_bind(device)))
        status = rbi_deferred_flush(device);
    if (status)
        return status;
    struct running running;
    running.device = device;
    running.stream = stream;
    atomic_init(&running.transfers, 0);
    atomic_init(&running.status, ROOTBALL_OK);
    rbi_team_run(stream->threads, work, &running);
    device->totals[ROOTBALL_STAT_TRANSFERS] += running.transfers;
    return running.status ? rbi_fail(running.status, "%s", running.message) : ROOTBALL_OK;
}

/* ---- Copies by address: large pieces are cut up, and small ones packed together ---- */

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
static struct place take_pieces(struct raw *raw, struct rbi_batch *batch)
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
    struct place place = raw->first_of[batch - raw->device->bus->ring.batches];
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
    raw->first_of[batch - raw->device->bus->ring.batches] = take_pieces(raw, batch);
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
        device, &(struct rbi_stream){direction, threads, false, false, fill, copy_host_side, &raw});
}
