/* The present table's verbs, under both rootball.h and the wrapper's runtime.
 *
 * All are thread-safe. A failure is recorded with rbi_fail() and not logged: the caller ends with
 * rbi_conclude(). The engine takes its memory from mmap, so a malloc hook may call in. */
#ifndef ROOTBALL_ENGINE_ENGINE_H
#define ROOTBALL_ENGINE_ENGINE_H

#include "engine/backend.h"

enum rbi_request_flag {
    RBI_COPY = 1 << 0,       /* entry sends the data; exit brings it back */
    RBI_STRUCTURED = 1 << 1, /* the structured count, not the dynamic one */
    RBI_FINALIZE = 1 << 2,   /* exit ends the whole dynamic count */
    RBI_PRESENT = 1 << 3,    /* entry only counts named bytes or finds carried ones; else fails */
    RBI_IF_PRESENT = 1 << 4, /* absent data is no error: entry (no_create) and others do nothing */
    RBI_READ_ONLY = 1 << 5,  /* the root is const, and does not come back */
    RBI_SHALLOW = 1 << 6,    /* the shape only describes, for messages; nothing is followed */
    RBI_LINKS_ONLY = 1 << 7, /* an update to the device sends pointers and new bytes */
    RBI_HAND_OUT = 1 << 8,   /* the program will see the device address */
    RBI_MORE = 1 << 9,       /* a small flat transfer may wait for the next call or rbi_flush */
    RBI_QUEUED = 1 << 10,    /* `queue` is set */
    RBI_WRAPPED = 1 << 11,   /* from a directive or acc_ routine: frees reach rbi_forget; sends may
                                wait for rbi_before_kernel; roots are not published */
    RBI_CHANGES_ONLY = 1 << 12 /* with RBI_LINKS_ONLY: only the pointers that the host changed */
};

struct rbi_request {
    const void *host;      /* the first element */
    ptrdiff_t count;       /* validated by the engine; for an exit, 0 means the whole entry */
    size_t size;           /* of one element */
    ptrdiff_t first;       /* the first element's index, for paths */
    const void *slot;      /* the pointer through which a clause names it, or NULL */
    bool scalar;           /* paths read "s.flux", not "s[0].flux" */
    rootball_shape *shape; /* NULL for flat data */
    unsigned flags;
    int queue;
    struct rbi_origin origin;
    void *scope; /* for rbi_inference.extent: the calling thread's locals */
};

struct rbi_entered {
    uintptr_t address; /* of `host` on the device; 0 if absent or empty */
    bool counted;      /* a matching rbi_exit is due; not so for carried bytes under RBI_PRESENT */
};

/* Rules 1 to 9 and the guard on inferred data all live behind these three. A flat transfer on a
 * queue stays asynchronous; any other waits for the queue first. */
RBI_SHARED rootball_status rbi_enter(rootball_device *device, const struct rbi_request *request,
                                     struct rbi_entered *entered);
RBI_SHARED rootball_status rbi_exit(rootball_device *device, const struct rbi_request *request);
RBI_SHARED rootball_status rbi_update(rootball_device *device, const struct rbi_request *request,
                                      enum rbi_direction direction);

/* OpenACC's attach and detach on the one pointer that the request names. The data lies `bias` bytes
 * from where it points, as in p[lo:n]. Detach after the target's rbi_exit. Both take
 * RBI_IF_PRESENT, RBI_MORE, RBI_QUEUED and RBI_WRAPPED; detach takes RBI_FINALIZE. */
RBI_SHARED rootball_status rbi_attach(rootball_device *device, const struct rbi_request *request,
                                      ptrdiff_t bias);
RBI_SHARED rootball_status rbi_detach(rootball_device *device, const struct rbi_request *request);

/* acc_map_data and acc_unmap_data: names bytes whose device memory is the program's. */
RBI_SHARED rootball_status rbi_map(rootball_device *device, const struct rbi_request *request,
                                   uintptr_t address);
RBI_SHARED rootball_status rbi_unmap(rootball_device *device, const struct rbi_request *request);

/* Completes the transfers that RBI_MORE or RBI_WRAPPED left waiting. */
RBI_SHARED rootball_status rbi_flush(rootball_device *device);

/* Call before a kernel, or anything else that reads or writes device memory by address. Flushes,
 * and tells the guard that the device may change data from now on. Cheap with nothing waiting. */
RBI_SHARED rootball_status rbi_before_kernel(rootball_device *device);

/* Optional, once for each rbi_before_kernel whose work is known to have finished. While none is
 * unfinished, small copies to the host are served from larger reads. */
RBI_SHARED void rbi_after_kernel(rootball_device *device);

/* These bytes were freed or left their scope: every device drops those that are only carried.
 * Never waits for a device's lock, and costs a few loads if nothing near them is present. */
RBI_SHARED void rbi_forget(const void *host, size_t size);

/* How many 64 KB windows of all devices have present bytes, by bits 16 to 31 of their address.
 * Where that is 0, rbi_forget has nothing to do, which a hook on free can test without a call. */
RBI_SHARED extern _Atomic uint32_t rbi_window_filter[1 << 16];

/* Copies between host memory and device addresses, on the fast path, without the table. */
RBI_SHARED rootball_status rbi_copy(rootball_device *device, enum rbi_direction direction,
                                    struct rbi_piece piece);

/* ---- Look-ups ---- */

enum rbi_presence { RBI_ABSENT, RBI_PARTLY_PRESENT, RBI_CARRIED, RBI_NAMED };

/* RBI_NAMED if one entry names all the bytes, RBI_CARRIED if they are otherwise all there in one
 * piece; then *address is set. Size 0 asks for a pointer into or just past data. `flags` may be
 * RBI_HAND_OUT. Foreign tables are not asked. */
RBI_SHARED enum rbi_presence rbi_find(rootball_device *device, const void *host, size_t size,
                                      unsigned flags, uintptr_t *address);

/* The host address for a device address in or just past data, or 0. */
RBI_SHARED uintptr_t rbi_find_host(rootball_device *device, uintptr_t address);

struct rbi_entry {
    struct rbi_request request; /* the one that entered it, with a NULL scope */
    uintptr_t address;
    uint64_t structured, dynamic;
};

/* Lists the named entries that overlap these bytes, in host order, until `each` returns false;
 * (NULL, SIZE_MAX) lists all. `each` runs without the lock, so it may call the engine. */
RBI_SHARED void rbi_list_entries(rootball_device *device, const void *host, size_t size,
                                 bool (*each)(const struct rbi_entry *entry, void *context),
                                 void *context);

/* ---- What a wrapped program adds ---- */

struct rbi_extent {
    uintptr_t start;
    size_t size;
};

struct rbi_inference {
    /* The allocation that holds `pointer`, or else ends at it. Called on many threads at once, for
     * every inferred pointer: it must be fast and take no lock. `size` is the target type's. */
    bool (*extent)(void *scope, uintptr_t pointer, size_t size, struct rbi_extent *extent);
    /* Whether libgomp's own table may hold these bytes; asked for whole 64 KB windows. */
    bool (*may_be_foreign)(uintptr_t host, size_t size);
    /* Optional: whether the device sees this address as it is, so that a pointer to it is kept. */
    bool (*is_shared)(uintptr_t host);
};

/* Set once, before the first request. The engine itself warns of pointers that resolve to nothing
 * and are no device addresses. */
RBI_SHARED void rbi_set_inference(const struct rbi_inference *inference);

/* ---- Observers: the checker, timings and traces ---- */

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
