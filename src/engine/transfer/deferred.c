/* The pieces of one batch run in any order, so a write that overlaps an earlier one also changes
 * that one's bytes. Reads run before writes, so a read of bytes that are still to be written
 * flushes first. An index by device line finds both kinds of overlap. */
#include "engine/transfer/bus.h"

enum {
    INDEX_BITS = 15,
    INDEX_SIZE = 1 << INDEX_BITS,
    MOST_BYTES = 512 << 10 /* keeps the index half empty */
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

/* Gives `bytes`, if there are any, to the waiting writes that overlap them. Returns the size of the
 * largest overlap within a line. */
static size_t overlap_writes(struct rbi_deferred *deferred, uintptr_t address, size_t size,
                             const unsigned char *bytes)
{
    size_t largest = 0;
    const uint16_t *index = deferred->notes->writes;
    for (uintptr_t line = address / RBI_LINE; line * RBI_LINE < address + size; line++) {
        for (size_t at = home_of(line); index[at]; at = (at + 1) % INDEX_SIZE) {
            struct rbi_piece earlier = deferred->batches[RBI_TO_DEVICE].pieces[index[at] - 1];
            uintptr_t low = RBI_MAX(RBI_MAX(address, line * RBI_LINE), earlier.to);
            uintptr_t high = RBI_MIN(address + size, earlier.to + earlier.size);
            high = RBI_MIN(high, (line + 1) * RBI_LINE);
            largest = low < high ? RBI_MAX(largest, high - low) : largest;
            if (low < high && bytes)
                memcpy((void *)(earlier.from + (low - earlier.to)), bytes + (low - address),
                       high - low);
        }
    }
    return largest;
}

static void index_write(struct rbi_deferred_notes *notes, size_t piece, uintptr_t address,
                        size_t size)
{
    for (uintptr_t line = address / RBI_LINE; line * RBI_LINE < address + size; line++) {
        size_t at = home_of(line);
        while (notes->writes[at])
            at = (at + 1) % INDEX_SIZE;
        notes->writes[at] = (uint16_t)(piece + 1);
        notes->filled[notes->filled_count++] = (uint16_t)at;
    }
}

rootball_status rbi_deferred_prepare(rootball_device *device)
{
    struct rbi_deferred *deferred = &device->bus->deferred;
    if (!deferred->notes && !(deferred->notes = rbi_alloc_zeroed(sizeof *deferred->notes)))
        return rbi_fail_host_memory();
    return deferred->batches->staging ? ROOTBALL_OK
                                      : rbi_batches_open(device, deferred->batches, 2);
}

static rootball_status make_room(rootball_device *device, enum rbi_direction direction, size_t size)
{
    rootball_status status = rbi_deferred_prepare(device);
    const struct rbi_batch *batch = &device->bus->deferred.batches[direction];
    bool full =
        batch->piece_count == RBI_BATCH_PIECES || batch->used + RBI_LINE + size > MOST_BYTES;
    return !status && full ? rbi_deferred_flush(device) : status;
}

rootball_status rbi_deferred_write(rootball_device *device, const struct rbi_piece *pieces,
                                   size_t count)
{
    struct rbi_deferred *deferred = &device->bus->deferred;
    struct rbi_batch *batch = &deferred->batches[RBI_TO_DEVICE];
    for (const struct rbi_piece *piece = pieces; piece < pieces + count; piece++) {
        rootball_status status = make_room(device, RBI_TO_DEVICE, piece->size);
        if (status)
            return status;
        const unsigned char *bytes = (const void *)piece->from;
        rbi_read_cache_drop(&device->bus->read_cache, piece->to, piece->size);
        if (overlap_writes(deferred, piece->to, piece->size, bytes) == piece->size)
            continue; /* as when a pointer is attached in a table that is still to be sent */
        index_write(deferred->notes, batch->piece_count, piece->to, piece->size);
        rbi_batch_add(batch, RBI_TO_DEVICE, piece->to, piece->size);
        memcpy(batch->staging + batch->used - piece->size, bytes, piece->size);
    }
    return ROOTBALL_OK;
}

rootball_status rbi_deferred_read(rootball_device *device, struct rbi_piece piece)
{
    struct rbi_deferred *deferred = &device->bus->deferred;
    rootball_status status = make_room(device, RBI_TO_HOST, piece.size);
    if (!status && overlap_writes(deferred, piece.from, piece.size, NULL))
        status = rbi_deferred_flush(device);
    if (status)
        return status;
    struct rbi_batch *batch = &deferred->batches[RBI_TO_HOST];
    deferred->notes->destinations[batch->piece_count] = piece.to;
    rbi_batch_add(batch, RBI_TO_HOST, piece.from, piece.size);
    return ROOTBALL_OK;
}

static rootball_status carry(rootball_device *device, const struct rbi_batch *batch,
                             enum rbi_direction direction, size_t count)
{
    device->totals[ROOTBALL_STAT_TRANSFERS]++;
    rootball_status status = rbi_bind(device);
    if (!status)
        status =
            device->backend->start(device->self, batch->channel, direction, batch->pieces, count);
    return status ? status : device->backend->finish(device->self, batch->channel);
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
    return carry(device, batch, RBI_TO_HOST, 1);
}

static rootball_status run(rootball_device *device, enum rbi_direction direction)
{
    struct rbi_batch *batch = &device->bus->deferred.batches[direction];
    size_t count = batch->piece_count;
    if (!count)
        return ROOTBALL_OK;
    rootball_status status = carry(device, batch, direction, count);
    if (status)
        return status;
    struct rbi_deferred_notes *notes = device->bus->deferred.notes;
    for (size_t i = 0; direction == RBI_TO_HOST && i < count; i++)
        memcpy((void *)notes->destinations[i], (void *)batch->pieces[i].to, batch->pieces[i].size);
    while (direction == RBI_TO_DEVICE && notes->filled_count)
        notes->writes[notes->filled[--notes->filled_count]] = 0;
    batch->piece_count = batch->used = 0;
    return ROOTBALL_OK;
}

rootball_status rbi_deferred_flush(rootball_device *device)
{
    rootball_status status = run(device, RBI_TO_HOST);
    return status ? status : run(device, RBI_TO_DEVICE);
}

void rbi_deferred_close(rootball_device *device)
{
    struct rbi_deferred *deferred = &device->bus->deferred;
    if (deferred->batches->staging)
        rbi_batches_close(device, deferred->batches, 2);
    rbi_free(deferred->notes, sizeof *deferred->notes);
    deferred->notes = NULL;
}
