/* Runs a transfer through the ring, on as many threads as it is worth. */
#include "engine/transfer/stage.h"

#include <stdio.h>

enum {
    STAGING_SIZE = RBI_BATCH_BYTES + RBI_BATCH_PIECES * sizeof(struct rbi_marked_piece),
    /* The driver lets one thread in at a time, and a batch keeps it for about 7 us. The bus takes
     * nearly as long for this much, and so does waking a thread. */
    SMALLEST_SHARE = 256 << 10,
    KERNEL_SHARE = 1 << 20,
    LEAST_FOR_KERNEL = 512 << 10, /* less does not win back the time that asking for room takes */
    LEAST_PATIENCE = 30000, /* nanoseconds to wait for that answer, beside 1 for so many bytes: */
    BYTES_A_PATIENCE = 128,
    MOST_PATIENCE = 300000,
    LONG_FETCH = 128 << 20
};

unsigned rbi_stream_threads(const rootball_device *device, size_t bytes)
{
    if (bytes / SMALLEST_SHARE < 2 || !device->backend->threaded || device->call.watched)
        return 1;
    unsigned team = rbi_team_size();
    return (unsigned)RBI_MIN(team, bytes / SMALLEST_SHARE);
}

/* Shares grow at first, so that the bus starts soon, and shrink so that all threads end together.
 */
size_t rbi_stream_share(const struct rbi_stream *stream, size_t taken)
{
    const size_t left = stream->bytes - RBI_MIN(taken, stream->bytes),
                 share = RBI_MIN(taken / 4, left / stream->threads);
    return RBI_MIN(RBI_MAX(share, SMALLEST_SHARE), stream->largest_share);
}

struct rbi_stream rbi_stream_by_kernel(enum rbi_route route, enum rbi_direction direction,
                                       size_t bytes, unsigned threads)
{
    return (struct rbi_stream){.direction = direction,
                               .threads = threads,
                               .route = route,
                               .bytes = bytes,
                               .largest_share = KERNEL_SHARE};
}

static bool suits_kernel(rootball_device *device, size_t bytes)
{
    const struct rbi_backend *backend = device->backend;
    return bytes >= LEAST_FOR_KERNEL && backend->has_room_for_kernel && !rbi_bind(device) &&
           backend->has_room_for_kernel(
               device->self, RBI_MIN(LEAST_PATIENCE + bytes / BYTES_A_PATIENCE, MOST_PATIENCE));
}

static struct rbi_stream by_copy_engine(const rootball_device *device, enum rbi_direction direction,
                                        size_t bytes)
{
    const unsigned threads = rbi_stream_threads(device, bytes);
    /* Smaller batches keep the bus less busy, but fit the cache, and the last one is drained
     * sooner. */
    const bool halves = threads == 1 || (direction == RBI_TO_HOST && bytes < LONG_FETCH);
    const size_t most = halves ? RBI_BATCH_BYTES / 2 + (32 << 10) : RBI_BATCH_BYTES;
    return (struct rbi_stream){
        .direction = direction, .threads = threads, .bytes = bytes, .largest_share = most};
}

struct rbi_stream rbi_stream_for(rootball_device *device, enum rbi_direction direction,
                                 size_t bytes)
{
    return suits_kernel(device, bytes) ? rbi_stream_by_kernel(RBI_BY_KERNEL, direction, bytes,
                                                              rbi_stream_threads(device, bytes))
                                       : by_copy_engine(device, direction, bytes);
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
    unsigned char *memory = batches->staging; /* the batches may have changed places */
    for (size_t i = 0; i < count; i++) {
        memory = RBI_MIN(memory, batches[i].staging);
        device->backend->close_channel(device->self, batches[i].channel);
        RBI_RELEASE(batches[i].stretches);
        RBI_RELEASE(batches[i].spans);
    }
    device->backend->release_staging(device->self, memory, count * STAGING_SIZE);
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
        (void)snprintf(running->message, sizeof running->message, "%s", rbi_cause());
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

static rootball_status use_buffers(struct running *running, struct rbi_batch *batch)
{
    const struct rbi_stream *stream = running->stream;
    if (stream->direction == RBI_TO_DEVICE)
        return rbi_deferred_write(running->device, batch->pieces, batch->piece_count);
    rootball_status status =
        rbi_read_cache_read(running->device, batch->pieces, batch->piece_count);
    if (!status)
        stream->drain(stream->context, 0, batch);
    return status;
}

static rootball_status start(struct running *running, struct rbi_batch *batch)
{
    const rootball_device *device = running->device;
    const struct rbi_backend *backend = device->backend;
    const enum rbi_route route = running->stream->route;
    if (route == RBI_BY_BUFFERS)
        return use_buffers(running, batch);
    RBI_ASSERT(batch->used <= RBI_BATCH_BYTES && batch->piece_count <= RBI_BATCH_PIECES);
    running->transfers++;
    rootball_status status;
    if (route == RBI_TAKE_MARKS || route == RBI_CLEAR_MARKS)
        status = backend->take_marks(device->self, batch->channel, batch->marked_pieces,
                                     batch->piece_count,
                                     route == RBI_TAKE_MARKS ? batch->staging : NULL);
    else
        status = (route == RBI_BY_KERNEL ? backend->start_by_kernel : backend->start)(
            device->self, batch->channel, running->stream->direction, batch->pieces,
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
    const bool uses_bus = stream->route != RBI_BY_BUFFERS;
    if (uses_bus && stream->direction != RBI_TO_HOST)
        rbi_read_cache_drop(&device->bus->read_cache, 0, SIZE_MAX);
    if (!status && uses_bus && !(status = rbi_bind(device)))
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
    size_t count, taken;
    const struct rbi_stream *stream;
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
    const size_t share = rbi_stream_share(raw->stream, raw->taken);
    struct place first = raw->next, *next = &raw->next;
    while (next->piece < raw->count && batch->piece_count < RBI_BATCH_PIECES &&
           batch->used + 2 * (size_t)RBI_LINE < share) {
        struct rbi_piece piece = raw->pieces[next->piece];
        size_t size = piece.size - next->offset;
        if (raw->direction == RBI_WITHIN_DEVICE) {
            batch->pieces[batch->piece_count++] = piece;
        } else {
            size = RBI_MIN(size, share - batch->used - RBI_LINE);
            uintptr_t address = raw->direction == RBI_TO_HOST ? piece.from : piece.to;
            rbi_batch_add(batch, raw->direction, address + next->offset, size);
        }
        next->offset += size;
        if (next->offset == piece.size)
            *next = (struct place){next->piece + 1, 0};
    }
    raw->taken += batch->used;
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
    /* An address of the program's own may be bad, or another GPU's, and so fault in a kernel. */
    const bool is_ours =
        rbi_pool_contains(&device->pool, direction == RBI_TO_HOST ? pieces->from : pieces->to);
    struct rbi_stream stream = direction == RBI_WITHIN_DEVICE ? by_copy_engine(device, direction, 0)
                               : is_ours ? rbi_stream_for(device, direction, bytes)
                                         : by_copy_engine(device, direction, bytes);
    struct raw raw = {.direction = direction,
                      .pieces = pieces,
                      .count = count,
                      .stream = &stream,
                      .device = device,
                      .lock = PTHREAD_MUTEX_INITIALIZER};
    stream.fill = fill;
    stream.drain = copy_host_side;
    stream.context = &raw;
    return rbi_stream_run(device, &stream);
}
