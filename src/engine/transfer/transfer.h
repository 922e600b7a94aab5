/* Moves present bytes between host and device, with their pointers translated on the way. */
#ifndef ROOTBALL_ENGINE_TRANSFER_TRANSFER_H
#define ROOTBALL_ENGINE_TRANSFER_TRANSFER_H

#include "engine/backend.h"
#include "engine/table/range.h"

/* All of a transfer's ranges in one window; for a send, in address order. */
struct rbi_item {
    struct rbi_window *window;
    const struct rbi_range *ranges;
    size_t count;
    bool trusted; /* each link in them is null or points into a run */
};

enum rbi_transfer_kind {
    RBI_SEND,
    RBI_FETCH,
    RBI_INSPECT, /* only finds what the device has stored */
    RBI_SNAPSHOT /* only fills twins */
};

/* In whose slices a fetch leaves alone what the host has overwritten; see overwrites.h. */
enum rbi_sparing { RBI_SPARE_ALL, RBI_SPARE_OTHERS, RBI_SPARE_NONE };

struct rbi_transfer {
    enum rbi_transfer_kind kind;
    enum rbi_sparing sparing;
    uint64_t footprint_birth;
    bool takes_named;               /* carried bytes that are also named or foreign come back too */
    bool only_last_holder;          /* runs that have other holders are passed over */
    const struct rbi_entry *except; /* whose bytes are not picked as carried */
};

rootball_status rbi_transfer_items(rootball_device *device, const struct rbi_transfer *transfer,
                                   const struct rbi_item *items, size_t count);

/* The ranges of one window must be next to each other. */
rootball_status rbi_transfer_ranges(rootball_device *device, const struct rbi_transfer *transfer,
                                    const struct rbi_range *ranges, size_t count);

/* Sorts, sends and frees a list of ranges; or fails if the list is not `complete`. */
rootball_status rbi_send_list(rootball_device *device, rbi_ranges *ranges, bool complete);

/* Sends or fetches all the present bytes in [start, end). */
rootball_status rbi_transfer_flat(rootball_device *device, enum rbi_transfer_kind kind,
                                  uintptr_t start, uintptr_t end);

/* Sends one run that is named, or about to be. */
rootball_status rbi_transfer_run(rootball_device *device, struct rbi_at at);

/* What a window costs to move, in bytes' worth of time, however little of it is present. */
enum { RBI_WINDOW_COST = 1024 };

/* Allocates what a send of this many bytes will need. */
rootball_status rbi_transfer_prepare(rootball_device *device, size_t bytes);

/* Whether the current call may leave a send of this size in the deferred copies. */
bool rbi_transfer_may_wait(const rootball_device *device, size_t bytes);

/* Counts bytes that moved, in the call and in the device's totals. */
void rbi_transfer_count(rootball_device *device, enum rbi_direction direction, uint64_t blocks,
                        uint64_t bytes);

#endif
