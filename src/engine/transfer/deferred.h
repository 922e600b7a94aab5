/* Small transfers that wait, to go as one. A hand-written deep copy makes millions of them. */
#ifndef ROOTBALL_ENGINE_TRANSFER_DEFERRED_H
#define ROOTBALL_ENGINE_TRANSFER_DEFERRED_H

#include "engine/transfer/stream.h"

/* A larger transfer is worth the bus's latency by itself. */
enum { RBI_DEFERRED_LARGEST = 16 << 10 };

struct rbi_deferred {
    struct rbi_batch batches[3]; /* by direction; then the writes that have set off */
    struct rbi_deferred_notes *notes;
};

rootball_status rbi_deferred_prepare(rootball_device *device);

/* Takes a copy of the pieces' bytes. */
rootball_status rbi_deferred_write(rootball_device *device, const struct rbi_piece *pieces,
                                   size_t count);

/* The bytes reach piece.to by the next flush. */
rootball_status rbi_deferred_read(rootball_device *device, struct rbi_piece piece);

/* Flushes, and reads up to a batch of bytes, which are valid until the deferred copies is next
 * used. */
rootball_status rbi_deferred_read_now(rootball_device *device, uintptr_t address, size_t size,
                                      const unsigned char **bytes);

rootball_status rbi_deferred_flush(rootball_device *device);
void rbi_deferred_close(rootball_device *device);

#endif
