/* The read cache. A hand-written deep copy brings its blocks back one call at a time, in the order
 * in which they lie, and each would cost the bus's latency. While nothing can change device memory
 * unseen, a row of such calls is served from a few larger reads. */
#ifndef ROOTBALL_ENGINE_TRANSFER_READ_CACHE_H
#define ROOTBALL_ENGINE_TRANSFER_READ_CACHE_H

#include "base/address.h"
#include "engine/backend.h"

#include <stdatomic.h>

/* A block, its table, and the struct that holds that may all lie apart. */
enum { RBI_READ_CACHE_COPIES = 4 };

struct rbi_read_cache {
    atomic_size_t unfinished; /* kernels and queued copies that are not known to have ended */
    size_t streak;            /* small reads since the last kernel or large send */
    uint64_t clock;
    struct rbi_read_cache_copy {
        struct rbi_extent extent;
        uint64_t last_use;
        unsigned char *bytes;
    } copies[RBI_READ_CACHE_COPIES];
};

/* Whether the current call may read so many bytes through rbi_read_cache_read. */
bool rbi_read_cache_is_possible(const rootball_device *device, size_t bytes);

/* Counts such a read, and says whether it is time to. */
bool rbi_read_cache_suits(rootball_device *device, size_t bytes);

rootball_status rbi_read_cache_read(rootball_device *device, const struct rbi_piece *pieces,
                                    size_t count);

/* These device addresses are about to change. */
static inline void rbi_read_cache_drop(struct rbi_read_cache *read_cache, uintptr_t address,
                                       size_t size)
{
    for (size_t i = 0; read_cache->streak && i < RBI_READ_CACHE_COPIES; i++) {
        struct rbi_extent *copy = &read_cache->copies[i].extent;
        if (copy->start - address < size || address - copy->start < copy->size)
            copy->size = 0;
    }
    if (size == SIZE_MAX)
        read_cache->streak = 0;
}

void rbi_read_cache_close(struct rbi_read_cache *read_cache);

#endif
