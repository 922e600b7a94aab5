/* The pieces of one batch run in any order, so a write that overlaps an earlier one also changes
 * that one's bytes. Reads run before writes, so a read of bytes that are still to be written
 * flushes first. An index by device line finds both kinds of overlap.
 *
 * A full batch of writes crosses the bus while the next one fills. All else waits for it. */
#include "engine/transfer/bus.h"

enum {
    INDEX_BITS = 15,
    INDEX_SIZE = 1 << INDEX_BITS,
    MOST_BYTES = 512 << 10, /* keeps the index half empty */
    UNDER_WAY = 2,          /* an index into the batches */
    BATCH_COUNT
};

struct rbi_deferred_notes {
    uintptr_t destinations[RBI_BATCH_PIECES];
    uint16_t writes[INDEX_SIZE]; /* piece + 1, under each line that it touches */
    uint16_t filled[INDEX_SIZE];
    size_t filled_count;
};

static size_t home_of(uintptr_t line)
{
    return (line * 0x9e3779b97f4a7c15ULL) >> (64 - INDEX_BITS);
}

/* The part of an earlier write that lies in both `line` and [start, end). */
static inline struct rbi_piece overlap_in_line(const struct rbi_piece *earlier, uintptr_t line,
                                               uintptr_t start, uintptr_t end)
{
    const uintptr_t low = RBI_MAX(RBI_MAX(start, line * RBI_LINE), earlier->to);
    const uintptr_t high =
        RBI_MIN(RBI_MIN(end, (line + 1) * RBI_LINE), earlier->to + earlier->size);
    return (struct rbi_piece){low, earlier->from + (low - earlier->to),
                              low < high ? high - low : 0};
}

static bool overlaps_write(const struct rbi_deferred *deferred, uintptr_t start, uintptr_t end)
{
    const uint16_t *index = deferred->notes->writes;
    const struct rbi_piece *pieces = deferred->batches[RBI_TO_DEVICE].pieces;
    for (uintptr_t line = start / RBI_LINE; line * RBI_LINE < end; line++)
        for (size_t at = home_of(line); index[at]; at = (at + 1) % INDEX_SIZE)
            if (overlap_in_line(&pieces[index[at] - 1], line, start, end).size)
                return true;
    return false;
}

/* Gives the bytes to the waiting writes that overlap them, and indexes them as the next piece.
 * Returns false if they need no piece, as when a pointer is attached in a table that still waits.
 */
static bool index_write(struct rbi_deferred *deferred, struct rbi_piece write)
{
    struct rbi_deferred_notes *notes = deferred->notes;
    const struct rbi_batch *batch = &deferred->batches[RBI_TO_DEVICE];
    const uintptr_t end = write.to + write.size;
    for (uintptr_t line = write.to / RBI_LINE; line * RBI_LINE < end; line++) {
        bool is_covered = false;
        size_t at = home_of(line);
        for (; notes->writes[at]; at = (at + 1) % INDEX_SIZE) {
            if (notes->writes[at] > batch->piece_count) /* this very write, from another line */
                continue;
            const struct rbi_piece part =
                overlap_in_line(&batch->pieces[notes->writes[at] - 1], line, write.to, end);
            if (part.size)
                memcpy((void *)part.from, (const void *)(write.from + (part.to - write.to)),
                       part.size);
            is_covered |= part.size == write.size;
        }
        if (is_covered)
            return false;
        notes->writes[at] = (uint16_t)(batch->piece_count + 1);
        notes->filled[notes->filled_count++] = (uint16_t)at;
    }
    return true;
}

rootball_status rbi_deferred_prepare(rootball_device *device)
{
    struct rbi_deferred *deferred = &device->bus->deferred;
    if (!deferred->notes && !(deferred->notes = rbi_alloc_zeroed(sizeof *deferred->notes)))
        return rbi_fail_host_memory();
    return deferred->batches->staging ? ROOTBALL_OK
                                      : rbi_batches_open(device, deferred->batches, BATCH_COUNT);
}

static rootball_status start_batch(rootball_device *device, struct rbi_batch *batch,
                                   enum rbi_direction direction, size_t count)
{
    device->totals[ROOTBALL_STAT_TRANSFERS]++;
    rootball_status status = rbi_bind(device);
    if (!status)
        status =
            device->backend->start(device->self, batch->channel, direction, batch->pieces, count);
    batch->in_flight = !status;
    return status;
}

static rootball_status finish_batch(rootball_device *device, struct rbi_batch *batch)
{
    const rootball_status status = rbi_bind(device);
    batch->in_flight = batch->in_flight && status;
    return status ? status : device->backend->finish(device->self, batch->channel);
}

/* What fails stays in the batch, for the next flush to try again. */
static rootball_status complete(rootball_device *device, struct rbi_batch *batch,
                                enum rbi_direction direction)
{
    rootball_status status = ROOTBALL_OK;
    if (!batch->piece_count ||
        (!batch->in_flight &&
         (status = start_batch(device, batch, direction, batch->piece_count))) ||
        (status = finish_batch(device, batch)))
        return status;
    const uintptr_t *destinations = device->bus->deferred.notes->destinations;
    for (size_t i = 0; direction == RBI_TO_HOST && i < batch->piece_count; i++)
        memcpy((void *)destinations[i], (void *)batch->pieces[i].to, batch->pieces[i].size);
    batch->piece_count = batch->used = 0;
    return ROOTBALL_OK;
}

/* Completes all but the waiting writes, and starts those. */
static rootball_status set_off(rootball_device *device)
{
    struct rbi_deferred *deferred = &device->bus->deferred;
    struct rbi_batch *writes = &deferred->batches[RBI_TO_DEVICE];
    struct rbi_batch *under_way = &deferred->batches[UNDER_WAY];
    rootball_status status = complete(device, under_way, RBI_TO_DEVICE);
    if (status || (status = complete(device, &deferred->batches[RBI_TO_HOST], RBI_TO_HOST)) ||
        !writes->piece_count)
        return status;
    const struct rbi_batch empty = *under_way;
    *under_way = *writes;
    *writes = empty;
    for (struct rbi_deferred_notes *notes = deferred->notes; notes->filled_count;)
        notes->writes[notes->filled[--notes->filled_count]] = 0;
    return start_batch(device, under_way, RBI_TO_DEVICE, under_way->piece_count);
}

rootball_status rbi_deferred_flush(rootball_device *device)
{
    const rootball_status status = set_off(device);
    return status ? status
                  : complete(device, &device->bus->deferred.batches[UNDER_WAY], RBI_TO_DEVICE);
}

static inline rootball_status make_room(rootball_device *device, enum rbi_direction direction,
                                        size_t size)
{
    const struct rbi_batch *batch = &device->bus->deferred.batches[direction];
    if (!batch->staging)
        return rbi_deferred_prepare(device);
    return batch->piece_count == RBI_BATCH_PIECES || batch->used + RBI_LINE + size > MOST_BYTES
               ? set_off(device)
               : ROOTBALL_OK;
}

rootball_status rbi_deferred_write(rootball_device *device, const struct rbi_piece *pieces,
                                   size_t count)
{
    struct rbi_deferred *deferred = &device->bus->deferred;
    struct rbi_batch *batch = &deferred->batches[RBI_TO_DEVICE];
    for (const struct rbi_piece *piece = pieces; piece < pieces + count; piece++) {
        const rootball_status status = make_room(device, RBI_TO_DEVICE, piece->size);
        if (status)
            return status;
        rbi_read_cache_drop(&device->bus->read_cache, piece->to, piece->size);
        if (!piece->size || !index_write(deferred, *piece))
            continue;
        rbi_batch_add(batch, RBI_TO_DEVICE, piece->to, piece->size);
        memcpy(batch->staging + batch->used - piece->size, (const void *)piece->from, piece->size);
    }
    return ROOTBALL_OK;
}

rootball_status rbi_deferred_read(rootball_device *device, struct rbi_piece piece)
{
    struct rbi_deferred *deferred = &device->bus->deferred;
    rootball_status status = make_room(device, RBI_TO_HOST, piece.size);
    if (!status && overlaps_write(deferred, piece.from, piece.from + piece.size))
        status = rbi_deferred_flush(device);
    if (status)
        return status;
    struct rbi_batch *batch = &deferred->batches[RBI_TO_HOST];
    deferred->notes->destinations[batch->piece_count] = piece.to;
    rbi_batch_add(batch, RBI_TO_HOST, piece.from, piece.size);
    return ROOTBALL_OK;
}

rootball_status rbi_deferred_read_now(rootball_device *device, uintptr_t address, size_t size,
                                      const unsigned char **bytes)
{
    rootball_status status = rbi_deferred_prepare(device);
    if (status || (status = rbi_deferred_flush(device)))
        return status;
    struct rbi_batch *batch = &device->bus->deferred.batches[RBI_TO_HOST];
    *bytes = batch->staging;
    *batch->pieces = (struct rbi_piece){(uintptr_t)batch->staging, address, size};
    return (status = start_batch(device, batch, RBI_TO_HOST, 1)) ? status
                                                                 : finish_batch(device, batch);
}

void rbi_deferred_close(rootball_device *device)
{
    struct rbi_deferred *deferred = &device->bus->deferred;
    if (deferred->batches[UNDER_WAY].in_flight)
        (void)finish_batch(device, &deferred->batches[UNDER_WAY]);
    if (deferred->batches->staging)
        rbi_batches_close(device, deferred->batches, BATCH_COUNT);
    rbi_free(deferred->notes, sizeof *deferred->notes);
    deferred->notes = NULL;
}
