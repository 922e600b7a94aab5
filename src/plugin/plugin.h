/* What the libgomp plugin shows to the checker and to the wrapper's runtime.
 *
 * The plugin makes the sim devices into OpenACC devices of type acc_device_radeon. Kernels run on
 * the CPU, on whichever thread launches them or, if they are queued, waits for them. */
#ifndef ROOTBALL_PLUGIN_PLUGIN_H
#define ROOTBALL_PLUGIN_PLUGIN_H

#include "engine/backend.h"

enum rbi_work_kind { RBI_WORK_KERNEL, RBI_WORK_COPY };

/* A kernel, or a copy that went through libgomp: its own, and Rootball's flat ones on a queue. A
 * queued send reads the host's bytes when it is submitted, unless a queue is still to write them.
 */
struct rbi_work {
    enum rbi_work_kind kind;
    int device; /* the sim device's number */
    int queue;  /* the async argument; RBI_NO_QUEUE if it runs at once */

    void (*function)(void *); /* a kernel */
    void **arguments;         /* device addresses and values; set from `starting` on */
    size_t argument_count;

    enum rbi_direction direction; /* a copy */
    struct rbi_piece piece;

    void *note; /* the observer's own; NULL at first */
};

/* Any function may be NULL. libgomp's locks, and for copies the engine's, may be held: only the
 * functions for a kernel may call the engine, and none may call OpenACC. */
struct rbi_plugin_observer {
    /* On the thread that asks for the work, before anything else. */
    void (*submitted)(struct rbi_work *work);
    /* Around the work itself, on the thread that does it. */
    void (*starting)(struct rbi_work *work);
    void (*finished)(struct rbi_work *work);
    /* In place of those two, for work still queued at shutdown or exit. */
    void (*abandoned)(struct rbi_work *work);

    /* The host has waited for all work on a queue, or found it done by a test. */
    void (*waited)(int device, int queue);

    /* libgomp's own device memory, acc_malloc's included. */
    void (*allocated)(int device, uintptr_t address, size_t size);
    void (*released)(int device, uintptr_t address, size_t size);
};

/* Set once, before the work that it is to see. */
RBI_SHARED void rbi_plugin_observe(const struct rbi_plugin_observer *observer);

/* The kernel that this thread is running, or NULL. */
RBI_SHARED const struct rbi_work *rbi_plugin_kernel(void);

/* A global variable in a `declare` directive. Kernels reach it at its host address, so the device's
 * contents stand there while one runs, and kernels of such a program run one at a time. */
struct rbi_declared {
    uintptr_t host;
    size_t size;
    bool link; /* declare link: it has a device copy only while a clause maps it */
};

/* The variable that holds this host address, or NULL. Takes no lock. */
RBI_SHARED const struct rbi_declared *rbi_plugin_declared(uintptr_t host);

/* Finds the `declare` variables of libraries that were loaded since the plugin was. Call it before
 * their first directive, outside any call of libgomp's. */
RBI_SHARED void rbi_plugin_rescan(void);

#endif
