/* Moves present bytes between host and device, with their pointers translated on the way. */
#ifndef ROOTBALL_ENGINE_TRANSFER_TRANSFER_H
#define ROOTBALL_ENGINE_TRANSFER_TRANSFER_H

#include "engine/table/table.h"

/* Which of the runs in a range are meant. All but the first skip what must not come back. */
enum rbi_pick {
    RBI_PICK_ALL,            /* asked for by name: comes back even if guarded and unchanged */
    RBI_PICK_REACHED,        /* by a walk, whatever their birth */
    RBI_PICK_OWN,            /* born with the hold */
    RBI_PICK_OLDER,          /* born before it */
    RBI_PICK_OLDER_INVERTED, /* likewise, but writable if they were born read-only, and the reverse
                              */
    RBI_PICK_PENDING         /* guarded, and waiting for a hash */
};

/* Host addresses within one window. */
struct rbi_range {
    uintptr_t start;
    uint32_t size;
    enum rbi_pick pick;
};

typedef RBI_VECTOR(struct rbi_range) rbi_ranges;

/* Appends [start, end), a range for each window. */
bool rbi_ranges_add(rbi_ranges *ranges, uintptr_t start, uintptr_t end, enum rbi_pick pick);

/* Sorts by start. Of ranges that start together, keeps only the one with the earliest pick. */
void rbi_ranges_sort(rbi_ranges *ranges);

static inline bool rbi_pick_by_birth(enum rbi_pick pick, uint64_t run_birth, uint64_t hold_birth)
{
    return pick == RBI_PICK_OWN ? run_birth == hold_birth
                                : pick == RBI_PICK_REACHED || run_birth < hold_birth;
}

static inline bool rbi_pick_writes(enum rbi_pick pick, unsigned run_state)
{
    return pick == RBI_PICK_REACHED ||
           !(run_state & RBI_RUN_WRITABLE) == (pick == RBI_PICK_OLDER_INVERTED);
}

/* The claim on an older run that makes it writable, or not. */
static inline enum rbi_pick rbi_pick_older(bool writable, unsigned run_state)
{
    return writable == !(run_state & RBI_RUN_WRITABLE) ? RBI_PICK_OLDER_INVERTED : RBI_PICK_OLDER;
}

/* All of a transfer's ranges in one window; for a send, in address order. */
struct rbi_item {
    struct rbi_window *window;
    const struct rbi_range *ranges;
    size_t count;
    bool trusted;    /* each link in them is null or points into a run */
    bool whole_runs; /* they are known to cut none */
};

enum rbi_transfer_kind {
    RBI_SEND,
    RBI_FETCH,
    RBI_INSPECT /* reads guarded runs, and only compares or takes their hashes */
};

struct rbi_transfer {
    enum rbi_transfer_kind kind;
    uint64_t hold_birth;
    bool takes_named;              /* carried bytes that are also named or foreign come back too */
    const struct rbi_name *except; /* whose bytes are not picked as carried */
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

/* Sends one run that is not guarded. If its bytes have the hash `known`, they are there already. */
rootball_status rbi_transfer_run(rootball_device *device, struct rbi_at at, uint64_t known);

/* What a window costs to move, in bytes' worth of time, however little of it is present. */
enum { RBI_WINDOW_COST = 1024 };

/* Allocates what a send of this many bytes will need. */
rootball_status rbi_transfer_prepare(rootball_device *device, size_t bytes);

/* Whether the current call may leave a send of this size in the backlog. */
bool rbi_transfer_may_wait(const rootball_device *device, size_t bytes);

/* Counts bytes that moved, in the call and in the device's totals. */
void rbi_transfer_count(rootball_device *device, enum rbi_direction direction, uint64_t blocks,
                        uint64_t bytes);

#endif
