/* What the checker, timings and traces see of a wrapped program, beside engine.h's observers.
 *
 * acc_ data routines and the directives of objects built without the wrapper appear as directives
 * too; their file is NULL where it is unknown. Callbacks run on the thread that caused the event,
 * with no lock of the runtime held. */
#ifndef ROOTBALL_RUNTIME_HOOKS_H
#define ROOTBALL_RUNTIME_HOOKS_H

#include "engine/engine.h"
#include "rootball_acc.h"

/* The options of all units so far: a mask of rootball_acc_option. */
RBI_SHARED unsigned rbi_acc_options(void);

enum rbi_acc_storage { RBI_ACC_HEAP, RBI_ACC_GLOBAL, RBI_ACC_LOCAL, RBI_ACC_LITERAL };

struct rbi_acc_object {
    struct rbi_extent extent;
    enum rbi_acc_storage storage;
    const char *name; /* of a global or local */
};

/* The calling thread's locals, which another thread may search while this one waits. */
RBI_SHARED void *rbi_acc_scope(void);

/* The object that holds `address`, or else ends at it. `scope` may be NULL. Takes no lock. */
RBI_SHARED bool rbi_acc_locate(void *scope, uintptr_t address, struct rbi_acc_object *object);

/* Whether a variable in a `declare` directive holds this address. `is_link` may be NULL. */
RBI_SHARED bool rbi_acc_find_declared(uintptr_t address, bool *is_link);

/* Whether this thread is running one of Rootball's kernels, and whether an address is that kernel's
 * own: its stack, its parameters, and the memory that its threads share or keep private. */
RBI_SHARED bool rbi_acc_is_running_kernel(void);
RBI_SHARED bool rbi_acc_kernel_owns(uintptr_t address);

struct rbi_acc_launch {
    rootball_device *device;
    const struct rootball_acc_directive *construct; /* NULL if built without the wrapper */
    int queue;
};

/* For `queue` in the observer's `waited`. */
enum { RBI_ACC_ALL_QUEUES = -3 };

/* Any function may be NULL. For the host device, only `place_call` and the last three are called.
 */
struct rbi_acc_observer {
    /* Before a directive moves data. A region is reported again, with `ending`, at its end. */
    void (*directive)(rootball_device *device, const struct rootball_acc_directive *directive,
                      bool ending);
    /* A kernel's pointer is neither null nor known, and travels as bits. */
    void (*unresolved)(const struct rootball_acc_directive *construct,
                       const struct rootball_acc_item *item);
    /* Around a launch, with the data in place. A kernel on a queue may run later. */
    void (*launching)(const struct rbi_acc_launch *launch);
    void (*launched)(const struct rbi_acc_launch *launch);
    /* The device failed and the process is ending: in a launch, or else `launch` is NULL. */
    void (*failed)(const struct rbi_acc_launch *launch);
    /* host_data or acc_deviceptr translated `host`; `address` is 0 if it is absent. */
    void (*translated)(rootball_device *device, const struct rbi_origin *origin, const void *host,
                       uintptr_t address);
    /* An acc_ routine was called from a file that gives no line. This may fill one in. */
    void (*place_call)(const void *caller, struct rbi_origin *origin);
    /* `waiter`, a queue or RBI_NO_QUEUE for the host, now comes after the work on `queue`. */
    void (*waited)(rootball_device *device, int queue, int waiter);
    /* These two must not call malloc or free. `freeing` comes before the engine forgets the bytes.
     * A realloc is a `freeing` and then an `allocated`. */
    void (*allocated)(const void *block, size_t size, const void *caller);
    void (*freeing)(const void *block, size_t size, const void *caller);
    void (*leaving_scope)(const struct rbi_acc_object *local);
};

/* Up to four, added from constructors and never removed. */
RBI_SHARED void rbi_acc_observe(const struct rbi_acc_observer *observer);

#endif
