/* The engine's side of a device. One lock covers it, and all of the engine runs under that. */
#ifndef ROOTBALL_ENGINE_TABLE_DEVICE_H
#define ROOTBALL_ENGINE_TABLE_DEVICE_H

#include "engine/observer.h"
#include "engine/table/marks.h"
#include "engine/table/table.h"

#include <pthread.h>

/* What lasts from rbi_lock to rbi_unlock. */
struct rbi_call {
    const struct rbi_request *request; /* may be NULL */
    struct rbi_placement *released;
    uint64_t blocks, bytes, digest;
    atomic_bool relinked;   /* a fetch changed a host pointer */
    atomic_bool handed_out; /* or gave the program the device address of tracked bytes */
    bool has_withheld;      /* or left stores on the device, which the host has overwritten */
    bool ends_all;          /* it is the exit of the only entry, so no baseline is needed again */
    bool has_new_links;     /* an update has sent some */
    bool bound;
    bool watched;     /* an observer follows every byte */
    bool digested;    /* an observer needs digests */
    bool has_company; /* other threads' kernels may be under way, and the call can start again */
    bool restarts;    /* it is to do so, without them */
};

/* See engine/exclusion.c. */
struct rbi_exclusion {
    pthread_mutex_t lock; /* taken before the device's */
    _Atomic(const void *) owner;
    unsigned depth;
    _Atomic(const void *) queuer; /* the thread whose kernels may be on queues */
    bool has_uncounted_use;       /* of some carried bytes */
};

struct rbi_forgotten {
    struct rbi_extent bytes;
    bool is_variable;
};

struct rootball_device {
    const struct rbi_backend *backend;
    void *self;
    char name[64], description[192];
    _Atomic(rootball_device *) next;

    pthread_mutex_t lock;
    _Atomic(const void *) caller; /* the thread that is in a call */
    struct rbi_call call;
    struct rbi_exclusion exclusion;
    struct rbi_pool pool;
    struct rbi_tracking tracking;
    struct rbi_bus *bus;         /* transfer/bus.h */
    struct rbi_walkers *walkers; /* plan/walk.h */
    struct rbi_map warned_sites;
    RBI_VECTOR(const void *) empty_roots; /* entered by the library with no elements */
    uint64_t totals[ROOTBALL_STAT_TRANSFERS + 1];

    /* What was freed, until the next call drops it. */
    pthread_mutex_t forget_lock;
    RBI_VECTOR(struct rbi_forgotten) forgotten;
    atomic_bool has_forgotten;
    atomic_uint
        host_readers; /* of bytes that the program has not asked for; a free waits for them */

    struct rbi_table table;
};

/* Stands for the calling thread. In a shared library, a thread-local variable would cost a call. */
static inline const void *rbi_this_thread(void)
{
    return __builtin_thread_pointer();
}

/* Call before using the back end; the end of the call undoes it. */
rootball_status rbi_bind(rootball_device *device);

/* Waits for all kernels and queues, under the lock. */
rootball_status rbi_wait_for_device(rootball_device *device);

static inline bool rbi_is_queued(const rootball_device *device, const struct rbi_request *request)
{
    return (request->flags & RBI_QUEUED) && request->queue != RBI_NO_QUEUE &&
           device->backend->queue_copy;
}

/* Ask before taking bytes from where a kernel may use them. If this is true, the verb must give up,
 * with any status, and leave the table sound. It then starts again. */
static inline bool rbi_must_be_alone(rootball_device *device)
{
    return (device->call.restarts = device->call.has_company);
}

/* The pool gets it back when the call ends, so that the call itself never reuses it. */
static inline void rbi_release_placement(rootball_device *device, struct rbi_placement *placement)
{
    if (placement->has_marks)
        rbi_granules_leave(&device->tracking, placement);
    placement->next = device->call.released;
    device->call.released = placement;
}

/* Gives those placements to the pool now, and trims it to `keep` idle bytes. */
void rbi_give_back_released(rootball_device *device, size_t keep);

/* The device address of bytes that are wholly in the back end's own table, or 0. */
rootball_status rbi_find_foreign(rootball_device *device, uintptr_t host, size_t size,
                                 uintptr_t *address);

#endif
