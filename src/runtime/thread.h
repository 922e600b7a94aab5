/* What the runtime keeps for each thread: its device, its open regions, and its locals in scope. */
#ifndef ROOTBALL_RUNTIME_THREAD_H
#define ROOTBALL_RUNTIME_THREAD_H

#include "base/hash.h"
#include "runtime/hooks.h"
#include "runtime/support.h"

#pragma GCC visibility push(hidden)

struct rbi_acc_local {
    const char *sentinel;
    uintptr_t frame;
    struct rbi_extent extent;
    const char *name;
};

enum rbi_acc_held { RBI_ACC_DATA, RBI_ACC_LINK, RBI_ACC_FETCH };

/* Something that a region must undo at its end. */
struct rbi_acc_hold {
    enum rbi_acc_held kind;
    struct rbi_request exit;
};

/* What an item's base is called on the device. */
struct rbi_acc_binding {
    uintptr_t base, start; /* `start` is the first byte of the section */
    uintptr_t slot;
    uintptr_t shift; /* from host to device addresses; 0 for bits */
};

struct rbi_acc_region {
    const void *sentinel;
    struct rootball_acc_directive directive;
    rootball_device *device; /* NULL on the host */
    int queue;
    size_t first_hold, first_binding;
    bool ends_with_wait;
    bool is_exclusive; /* a compute construct, until its launch has begun */
    struct rbi_period
        implicit; /* of the data that entered with no clause, if pointers may be stored */
    void *owned;  /* freed at the end */
};

enum { RBI_ACC_CALL_DEPTH = 8 };

/* The device that a thread asked for. What it has not said is open until a device is needed. */
struct rbi_acc_choice {
    bool has_type, is_host, has_number;
    int number; /* of the accelerator, also while the host is chosen */
};

struct rbi_acc_thread {
    struct rbi_acc_choice choice;
    struct rbi_accelerator *accelerator; /* NULL on the host */
    rootball_device *device;             /* the accelerator's */
    unsigned epoch;                      /* those two hold while this is the current epoch */
    int default_queue;
    RBI_VECTOR(struct rbi_acc_local) locals;
    uintptr_t locals_start, locals_end; /* no local lies outside */
    RBI_VECTOR(struct rbi_acc_region) regions;
    RBI_VECTOR(struct rbi_acc_hold) holds;
    RBI_VECTOR(struct rbi_acc_binding) bindings;
    struct rbi_map searches; /* by a directive's file and line, how often it might have searched */
    struct rbi_origin calls[RBI_ACC_CALL_DEPTH]; /* from rootball_acc_at */
    size_t call_count;
    bool has_stored_pointers; /* some kernel of this thread may have */
    bool has_queued;          /* it may have work on a queue of `device` */
    uint64_t left_queued;     /* the same for the devices that it has left, a bit for each number */
};

extern RBI_THREAD_LOCAL struct rbi_acc_thread *rbi_acc_own_thread;
struct rbi_acc_thread *rbi_acc_start_thread(void);

static inline struct rbi_acc_thread *rbi_acc_thread(void)
{
    return rbi_acc_own_thread ? rbi_acc_own_thread : rbi_acc_start_thread();
}

bool rbi_acc_find_local(const struct rbi_acc_thread *thread, uintptr_t address,
                        struct rbi_acc_object *object);

#pragma GCC visibility pop

#endif
