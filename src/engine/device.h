/* The engine's side of a device, and the frame of one call on it. */
#ifndef ROOTBALL_ENGINE_DEVICE_H
#define ROOTBALL_ENGINE_DEVICE_H

#include "base/hash.h"
#include "base/host.h"
#include "base/loaded.h"
#include "engine/table/guard.h"
#include "engine/table/table.h"
#include "engine/transfer/ahead.h"
#include "engine/transfer/backlog.h"

/* What lasts from rbi_lock to rbi_unlock. */
struct rbi_call {
    const struct rbi_request *request; /* may be NULL */
    struct rbi_placement *released;
    uint64_t blocks, bytes, digest;
    bool copies_out;
    bool seeks_disputes;
    atomic_bool disputed;         /* a guarded block that only the host seems to have changed */
    atomic_uintptr_t overwritten; /* a guarded block that both sides had changed */
    atomic_bool relinked;         /* a fetch changed a host pointer */
    bool bound;
    bool watched;  /* an observer follows every byte */
    bool digested; /* an observer wants digests */
};

struct rootball_device {
    const struct rbi_backend *backend;
    void *self;
    char name[64], description[192];
    _Atomic(rootball_device *) next;

    pthread_mutex_t lock;
    struct rbi_call call;
    struct rbi_pool pool;
    struct rbi_ring ring;
    struct rbi_backlog backlog;
    struct rbi_ahead ahead;
    struct rbi_guard guard;
    struct rbi_read_only read_only;
    struct rbi_walkers *walkers;
    struct rbi_map warned_sites;
    RBI_VECTOR(const void *) empty_roots;
    uint64_t totals[ROOTBALL_STAT_TRANSFERS + 1];

    /* What was freed, until the next call drops it. */
    pthread_mutex_t forget_lock;
    RBI_VECTOR(struct rbi_extent) forgotten;
    atomic_bool has_forgotten;

    struct rbi_table table;
};

void rbi_lock(rootball_device *device, const struct rbi_request *request);

/* Returns `status`, or if that is OK, the status of the work that a call leaves to its end. */
rootball_status rbi_unlock(rootball_device *device, rootball_status status);

/* Call before using the back end; rbi_unlock undoes it. */
rootball_status rbi_bind(rootball_device *device);

static inline bool rbi_is_queued(const rootball_device *device, const struct rbi_request *request)
{
    return (request->flags & RBI_QUEUED) && request->queue != RBI_NO_QUEUE &&
           device->backend->queue_copy;
}

/* The pool gets it back when the call ends, so that the call itself never reuses it. */
static inline void rbi_release_placement(rootball_device *device, struct rbi_placement *placement)
{
    placement->next = device->call.released;
    device->call.released = placement;
}

/* Gives those placements to the pool now, and trims it to `keep` idle bytes. */
void rbi_give_back_released(rootball_device *device, size_t keep);

/* foreign.c: the device address of bytes that are wholly in the back end's own table, or 0. */
rootball_status rbi_find_foreign(rootball_device *device, uintptr_t host, size_t size,
                                 uintptr_t *address);

/* foreign.c: makes absent bytes of one window a run that fills a placement, with no holder. */
bool rbi_table_adopt(rootball_device *device, uintptr_t host, struct rbi_placement *placement,
                     unsigned flags);

/* tasks.c: frees the lists that are kept from one walk to the next. */
void rbi_walk_trim(rootball_device *device);

/* forget.c */
void rbi_drop_forgotten(rootball_device *device);

/* observe.c */
void rbi_announce(rootball_device *device, struct rbi_bytes bytes);
void rbi_announce_run(rootball_device *device, enum rbi_byte_event event, struct rbi_at at);
void rbi_observers_needs(bool *bytes, bool *digests);
void rbi_observers_start(rootball_device *device, const struct rbi_request *request,
                         struct rbi_outcome *outcome);
void rbi_observers_finish(rootball_device *device, const struct rbi_request *request,
                          struct rbi_outcome *outcome);

#endif
