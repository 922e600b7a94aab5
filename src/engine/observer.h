/* Observers see what the engine does: the checker, timings and traces. */
#ifndef ROOTBALL_ENGINE_OBSERVER_H
#define ROOTBALL_ENGINE_OBSERVER_H

#include "shape/request.h"

enum rbi_verb {
    RBI_VERB_ENTER,
    RBI_VERB_EXIT,
    RBI_VERB_UPDATE_DEVICE,
    RBI_VERB_UPDATE_SELF,
    RBI_VERB_ATTACH,
    RBI_VERB_DETACH
};

struct rbi_outcome {
    enum rbi_verb verb;
    rootball_status status;
    bool only_counted;
    uint64_t blocks, bytes; /* moved, either way */
    uint64_t digest;        /* of the host bytes sent, if the observer wants digests */
    uint64_t began, ended;  /* CLOCK_MONOTONIC, in nanoseconds */
};

enum rbi_byte_event {
    RBI_PLACED,   /* got device memory, with no data yet */
    RBI_SENT,     /* host to device, now or on request->queue */
    RBI_RECEIVED, /* device to host, now or on request->queue */
    RBI_MOVED,    /* to `address` from `old_address`, data included */
    RBI_RELEASED
};

struct rbi_bytes {
    enum rbi_byte_event event;
    uintptr_t host, address, old_address;
    size_t size;
};

/* Any function may be NULL. `request` is NULL for what rbi_forget or a reset releases. */
struct rbi_observer {
    /* Before and after each verb, without the lock. */
    void (*starting)(rootball_device *device, const struct rbi_request *request,
                     enum rbi_verb verb);
    void (*finished)(rootball_device *device, const struct rbi_request *request,
                     const struct rbi_outcome *outcome);
    /* For every block, or 64 KB of one, with the lock held: it must not call the engine. Having
     * this makes transfers single-threaded, and nothing waits for a flush. */
    void (*bytes)(rootball_device *device, const struct rbi_request *request,
                  const struct rbi_bytes *bytes);
    bool wants_digests;
};

/* Up to four, added before the requests that they are to see, and never removed. */
RBI_SHARED void rbi_observe(const struct rbi_observer *observer);

#endif
