/* An accelerator is a device with memory of its own, a GPU or a sim device, as OpenACC sees it: the
 * engine's device for its data, and numbered queues for its work. */
#ifndef ROOTBALL_RUNTIME_OPENACC_ACCELERATOR_H
#define ROOTBALL_RUNTIME_OPENACC_ACCELERATOR_H

#include "device/devices.h"
#include "runtime/openacc/include/openacc.h"
#include "runtime/support.h"

#include <pthread.h>

#pragma GCC visibility push(hidden)

enum { RBI_MOST_ACCELERATORS = 64, RBI_QUEUE_BUCKETS = 256 };

struct rbi_queue {
    struct rbi_queue *older, *older_in_bucket;
    int number;
    /* A CUDA stream or a struct rbi_sim_queue. For RBI_NO_QUEUE it is NULL, which to CUDA is the
     * legacy default stream. */
    void *handle;
    bool is_borrowed; /* the stream is the program's */

    /* What the kernels of a stream reuse. It only grows, and a launch holds the lock. */
    pthread_mutex_t lock;
    struct rbi_extent scratch, copies;
    void *results; /* pinned host memory */
};

struct rbi_accelerator {
    const struct rbi_accelerator_kind *kind;
    int number;
    rootball_device *device;
    void *unit; /* what the engine passes to its back end */
    bool is_started;
    unsigned stops; /* so far; each takes all its memory away */

    /* Of a GPU. */
    void *context;
    uint64_t context_id; /* unlike the handle, never reused */
    int cuda_device;
    unsigned processors;
    size_t memory;

    struct rbi_queue synchronous;
    struct rbi_queue *_Atomic newest_queue, *_Atomic buckets[RBI_QUEUE_BUCKETS];
};

/* What the functions that take an accelerator or a queue need is made current around them. */
struct rbi_accelerator_kind {
    acc_device_t type;
    enum rbi_memory_kind memory;
    /* Fails, with the reason, if there are none. */
    rootball_status (*count)(int *count);
    const char *(*describe)(int number, acc_device_property_t property);
    size_t (*total_memory)(int number);
    size_t (*free_memory)(const struct rbi_accelerator *accelerator);

    /* Optional. It comes after the engine's device has opened. */
    rootball_status (*start)(struct rbi_accelerator *accelerator);

    rootball_status (*allocate)(const struct rbi_accelerator *accelerator, size_t size,
                                uintptr_t *address);
    /* After the work that is queued now. */
    rootball_status (*release)(uintptr_t address);

    rootball_status (*open_queue)(const struct rbi_accelerator *accelerator,
                                  struct rbi_queue *queue);
    void (*close_queue)(struct rbi_queue *queue);
    /* These two only start the work, even with no queue. */
    rootball_status (*copy)(const struct rbi_accelerator *accelerator, struct rbi_queue *queue,
                            enum rbi_direction direction, struct rbi_piece piece);
    rootball_status (*clear)(const struct rbi_accelerator *accelerator, struct rbi_queue *queue,
                             struct rbi_extent bytes);
    rootball_status (*wait)(struct rbi_queue *queue);
    rootball_status (*test)(struct rbi_queue *queue, bool *done);
    rootball_status (*order)(struct rbi_queue *earlier, struct rbi_queue *later);
    /* As rbi_backend's queue_mark and queue_passed. */
    rootball_status (*mark)(struct rbi_queue *queue, void **mark);
    bool (*passed)(void *mark);
};

extern const struct rbi_accelerator_kind rbi_gpu_accelerators, rbi_sim_accelerators;

/* Starts it unless that has happened. `number` must exist. Stops the program if it cannot. */
struct rbi_accelerator *rbi_accelerator_start(const struct rbi_accelerator_kind *kind, int number);

/* NULL unless it is started. */
struct rbi_accelerator *rbi_accelerator_find(const struct rbi_accelerator_kind *kind, int number);

struct rbi_accelerator *rbi_accelerator_of(const rootball_device *device);

/* Ends its data and its queues. It can start again. */
void rbi_accelerator_stop(struct rbi_accelerator *accelerator);

/* Whether the process is exiting. Exit handlers that were set early can tell, and destructors. */
bool rbi_accelerators_are_ending(void);

/* Waits for the work on all accelerators, unless they are ending. */
void rbi_accelerators_settle(void);

/* Makes a GPU's context current, and returns what rbi_accelerator_leave is to restore. A thread
 * with no context keeps this one, so the program's own CUDA calls find the same GPU. */
void *rbi_accelerator_enter(const struct rbi_accelerator *accelerator);
void rbi_accelerator_leave(void *before);

/* Makes the queue at its first use. Stops the program if the number is not a queue's. */
struct rbi_queue *rbi_accelerator_queue(struct rbi_accelerator *accelerator, int number);

/* The rest enter and leave by themselves. A queue may be RBI_ACC_ALL_QUEUES where it is waited
 * for; a waiter is a queue, or RBI_NO_QUEUE for the host. With no queue, work is done on return. */
rootball_status rbi_accelerator_wait(struct rbi_accelerator *accelerator, int queue, int waiter);
rootball_status rbi_accelerator_test(struct rbi_accelerator *accelerator, int queue, bool *done);
rootball_status rbi_accelerator_copy(struct rbi_accelerator *accelerator, int queue,
                                     enum rbi_direction direction, struct rbi_piece piece);
rootball_status rbi_accelerator_clear(struct rbi_accelerator *accelerator, int queue,
                                      struct rbi_extent bytes);
rootball_status rbi_accelerator_allocate(struct rbi_accelerator *accelerator, size_t size,
                                         uintptr_t *address);
rootball_status rbi_accelerator_release(struct rbi_accelerator *accelerator, uintptr_t address);

#pragma GCC visibility pop

#endif
