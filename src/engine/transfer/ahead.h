/* Read-ahead. A hand-written deep copy brings its blocks back one call at a time, in the order in
 * which they lie, and each would cost the bus's latency. While nothing can change device memory
 * unseen, a row of such calls is served from a few larger reads. */
#ifndef ROOTBALL_ENGINE_TRANSFER_AHEAD_H
#define ROOTBALL_ENGINE_TRANSFER_AHEAD_H

#include "engine/engine.h"

#include <stdatomic.h>

/* A block, its table, and the struct that holds that may all lie apart. */
enum { RBI_AHEAD_COPIES = 4 };

struct rbi_ahead {
    atomic_size_t unfinished; /* kernels and queued copies that are not known to have ended */
    size_t streak;            /* small reads since the last kernel or large send */
    uint64_t clock;
    struct rbi_ahead_copy {
        struct rbi_extent extent;
        uint64_t last_use;
        unsigned char *bytes;
    } copies[RBI_AHEAD_COPIES];
};

/* Whether the current call may read so many bytes through rbi_ahead_read. */
bool rbi_ahead_is_possible(const rootball_device *device, size_t bytes);

/* Counts such a read, and says whether it is time to. */
bool rbi_ahead_suits(rootball_device *device, size_t bytes);

rootball_status rbi_ahead_read(rootball_device *device, const struct rbi_piece *pieces,
                               size_t count);

/* These device addresses are about to change. */
static inline void rbi_ahead_drop(struct rbi_ahead *ahead, uintptr_t address, size_t size)
{
    for (size_t i = 0; ahead->streak && i < RBI_AHEAD_COPIES; i++) {
        struct rbi_extent *copy = &ahead->copies[i].extent;
        if (copy->start - address < size || address - copy->start < copy->size)
            copy->size = 0;
    }
    if (size == SIZE_MAX)
        ahead->streak = 0;
}

void rbi_ahead_close(struct rbi_ahead *ahead);

#endif
