/* Starts and stops accelerators, and keeps their queues. Finding a queue takes no lock: the lists
 * only grow while an accelerator runs. */
#include "runtime/openacc/accelerator.h"

#include "device/cuda_driver.h"
#include "runtime/events.h"
#include "runtime/gomp/bridge.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Recursive, because a failure runs the program's exit handlers. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct rbi_accelerator *_Atomic accelerators[2 * RBI_MOST_ACCELERATORS];
static atomic_bool is_exiting;
static pid_t process; /* a forked child has no GPU */

enum { SLOTS = sizeof accelerators / sizeof *accelerators };

static size_t slot_of(const struct rbi_accelerator_kind *kind, int number)
{
    return 2 * (size_t)number + (kind == &rbi_sim_accelerators);
}

void *rbi_accelerator_enter(const struct rbi_accelerator *accelerator)
{
    void *before = NULL;
    if (!accelerator->context ||
        (rbi_cu.CtxGetCurrent(&before) == RBI_CU_SUCCESS && before == accelerator->context))
        return NULL;
    rbi_cu.CtxSetCurrent(accelerator->context);
    return before;
}

void rbi_accelerator_leave(void *before)
{
    if (before)
        rbi_cu.CtxSetCurrent(before);
}

/* The status of `call`, made with the accelerator's context current. */
#define WITHIN(accelerator, call)                                                                  \
    __extension__({                                                                                \
        void *before = rbi_accelerator_enter(accelerator);                                         \
        const rootball_status outcome = (call);                                                    \
        rbi_accelerator_leave(before);                                                             \
        outcome;                                                                                   \
    })

/* ---- Queues ---- */

static struct rbi_queue *_Atomic *bucket_of(struct rbi_accelerator *accelerator, int number)
{
    return &accelerator->buckets[(unsigned)number % RBI_QUEUE_BUCKETS];
}

static struct rbi_queue *find_queue(struct rbi_accelerator *accelerator, int number)
{
    struct rbi_queue *queue = *bucket_of(accelerator, number);
    while (queue && queue->number != number)
        queue = queue->older_in_bucket;
    return queue;
}

/* CUDA's work goes on, and its faults and printf's output show only at a wait. Work on sim is
 * dropped: what it would write may be a frame that has ended. */
static void finish_queues_at_exit(void)
{
    is_exiting = true;
    for (size_t i = 0; i < SLOTS; i++) {
        struct rbi_accelerator *each = accelerators[i];
        const rootball_status status =
            each && each->is_started && each->context && process == getpid() &&
                    !rbi_acc_has_stopped()
                ? rbi_accelerator_wait(each, RBI_ACC_ALL_QUEUES, RBI_NO_QUEUE)
                : ROOTBALL_OK;
        if (status == ROOTBALL_OK)
            continue;
        rbi_conclude(status, NULL);
        RBI_ACC_TELL(failed, NULL);
        (void)fflush(NULL);
        _exit(EXIT_FAILURE);
    }
}

static void watch_exit(void)
{
    process = getpid();
    (void)atexit(finish_queues_at_exit);
}

static struct rbi_queue *add_queue(struct rbi_accelerator *accelerator, int number)
{
    struct rbi_queue *queue = rbi_acc_resize(NULL, 1, sizeof *queue);
    *queue = (struct rbi_queue){.older = accelerator->newest_queue,
                                .older_in_bucket = *bucket_of(accelerator, number),
                                .number = number,
                                .lock = PTHREAD_MUTEX_INITIALIZER};
    rbi_acc_require(WITHIN(accelerator, accelerator->kind->open_queue(accelerator, queue)), NULL);
    *bucket_of(accelerator, number) = accelerator->newest_queue = queue;
    return queue;
}

/* The engine may call this with its lock held, so it has a lock of its own. */
struct rbi_queue *rbi_accelerator_queue(struct rbi_accelerator *accelerator, int number)
{
    static pthread_mutex_t adding = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    if (number == RBI_NO_QUEUE)
        return &accelerator->synchronous;
    struct rbi_queue *queue = find_queue(accelerator, number);
    if (queue)
        return queue;
    pthread_mutex_lock(&adding);
    queue = find_queue(accelerator, number);
    queue = queue ? queue : add_queue(accelerator, number);
    pthread_mutex_unlock(&adding);
    return queue;
}

/* The queues that `number` stands for, and that have been used. */
#define EACH_QUEUE(each, accelerator, number)                                                      \
    for (struct rbi_queue * (each) = (number) == RBI_ACC_ALL_QUEUES                                \
                                         ? (accelerator)->newest_queue                             \
                                         : find_queue(accelerator, number);                        \
         each; (each) = (number) == RBI_ACC_ALL_QUEUES ? (each)->older : NULL)

rootball_status rbi_accelerator_wait(struct rbi_accelerator *accelerator, int queue, int waiter)
{
    const struct rbi_accelerator_kind *kind = accelerator->kind;
    struct rbi_queue *later =
        waiter == RBI_NO_QUEUE ? NULL : rbi_accelerator_queue(accelerator, waiter);
    EACH_QUEUE(each, accelerator, queue)
    {
        const rootball_status status =
            each == later
                ? ROOTBALL_OK
                : WITHIN(accelerator, later ? kind->order(each, later) : kind->wait(each));
        if (status != ROOTBALL_OK)
            return status;
    }
    return ROOTBALL_OK;
}

rootball_status rbi_accelerator_test(struct rbi_accelerator *accelerator, int queue, bool *done)
{
    *done = true;
    EACH_QUEUE(each, accelerator, queue)
    {
        bool is_done = false;
        const rootball_status status = WITHIN(accelerator, accelerator->kind->test(each, &is_done));
        if (status != ROOTBALL_OK)
            return status;
        *done &= is_done;
    }
    return ROOTBALL_OK;
}

static rootball_status finish_if_synchronous(struct rbi_accelerator *accelerator, int queue,
                                             rootball_status status)
{
    if (status != ROOTBALL_OK || queue != RBI_NO_QUEUE)
        return status;
    return WITHIN(accelerator, accelerator->kind->wait(&accelerator->synchronous));
}

rootball_status rbi_accelerator_copy(struct rbi_accelerator *accelerator, int queue,
                                     enum rbi_direction direction, struct rbi_piece piece)
{
    struct rbi_queue *found = rbi_accelerator_queue(accelerator, queue);
    if (!piece.size)
        return ROOTBALL_OK;
    return finish_if_synchronous(
        accelerator, queue,
        WITHIN(accelerator, accelerator->kind->copy(accelerator, found, direction, piece)));
}

rootball_status rbi_accelerator_clear(struct rbi_accelerator *accelerator, int queue,
                                      struct rbi_extent bytes)
{
    struct rbi_queue *found = rbi_accelerator_queue(accelerator, queue);
    return finish_if_synchronous(
        accelerator, queue,
        WITHIN(accelerator, accelerator->kind->clear(accelerator, found, bytes)));
}

rootball_status rbi_accelerator_allocate(struct rbi_accelerator *accelerator, size_t size,
                                         uintptr_t *address)
{
    return WITHIN(accelerator, accelerator->kind->allocate(accelerator, size, address));
}

rootball_status rbi_accelerator_release(struct rbi_accelerator *accelerator, uintptr_t address)
{
    return WITHIN(accelerator, accelerator->kind->release(address));
}

/* ---- The queues as the engine calls them ---- */

static struct rbi_accelerator *accelerator_of(const void *unit)
{
    size_t i = 0;
    while (!accelerators[i] || accelerators[i]->unit != unit)
        i++;
    return accelerators[i];
}

struct rbi_accelerator *rbi_accelerator_of(const rootball_device *device)
{
    void *unit;
    rbi_device_backend(device, &unit);
    return accelerator_of(unit);
}

static rootball_status queue_copy(void *unit, int queue, enum rbi_direction direction,
                                  struct rbi_piece piece)
{
    return rbi_accelerator_copy(accelerator_of(unit), queue, direction, piece);
}

static rootball_status queue_wait(void *unit, int queue)
{
    return rbi_accelerator_wait(accelerator_of(unit), queue, RBI_NO_QUEUE);
}

static rootball_status queue_mark(void *unit, int queue, void **mark)
{
    struct rbi_accelerator *accelerator = accelerator_of(unit);
    return accelerator->kind->mark(rbi_accelerator_queue(accelerator, queue), mark);
}

static bool queue_passed(void *unit, void *mark)
{
    return accelerator_of(unit)->kind->passed(mark);
}

static rootball_status wait_for_queues(void *unit, enum rbi_wait what)
{
    return what == RBI_WAIT_EVERYTHING ? queue_wait(unit, RBI_ACC_ALL_QUEUES) : ROOTBALL_OK;
}

/* ---- Start and stop ---- */

static struct rbi_accelerator *create(const struct rbi_accelerator_kind *kind, int number)
{
    struct rbi_accelerator *accelerator = rbi_acc_resize(NULL, 1, sizeof *accelerator);
    *accelerator = (struct rbi_accelerator){
        .kind = kind,
        .number = number,
        .device = rbi_bridge_device_in_use(kind->type, number),
        .synchronous = {.number = RBI_NO_QUEUE, .lock = PTHREAD_MUTEX_INITIALIZER}};
    if (!accelerator->device)
        rbi_acc_require(rbi_open_memory(kind->memory, number, &accelerator->device), NULL);
    rbi_device_backend(accelerator->device, &accelerator->unit);
    accelerators[slot_of(kind, number)] = accelerator;
    /* CUDA's own wait covers all streams. */
    rbi_give_queues(
        accelerator->device,
        &(struct rbi_backend){.wait = kind->memory == RBI_MEMORY_SIM ? wait_for_queues : NULL,
                              .queue_copy = queue_copy,
                              .queue_wait = queue_wait,
                              .queue_mark = queue_mark,
                              .queue_passed = queue_passed});
    return accelerator;
}

struct rbi_accelerator *rbi_accelerator_start(const struct rbi_accelerator_kind *kind, int number)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_mutex_lock(&lock);
    struct rbi_accelerator *accelerator = accelerators[slot_of(kind, number)];
    accelerator = accelerator ? accelerator : create(kind, number);
    if (!accelerator->is_started && kind->start)
        rbi_acc_require(kind->start(accelerator), NULL);
    accelerator->is_started = true;
    pthread_once(&once, watch_exit); /* after the driver's handlers, so that it runs before them */
    pthread_mutex_unlock(&lock);
    return accelerator;
}

struct rbi_accelerator *rbi_accelerator_find(const struct rbi_accelerator_kind *kind, int number)
{
    pthread_mutex_lock(&lock);
    struct rbi_accelerator *accelerator = accelerators[slot_of(kind, number)];
    const bool is_started = accelerator && accelerator->is_started;
    pthread_mutex_unlock(&lock);
    return is_started ? accelerator : NULL;
}

void rbi_accelerator_stop(struct rbi_accelerator *accelerator)
{
    if (rootball_reset(accelerator->device) != ROOTBALL_OK)
        exit(EXIT_FAILURE);
    pthread_mutex_lock(&lock);
    void *before = rbi_accelerator_enter(accelerator);
    accelerator->kind->close_queue(&accelerator->synchronous);
    for (struct rbi_queue *queue; (queue = accelerator->newest_queue);) {
        accelerator->newest_queue = queue->older;
        *bucket_of(accelerator, queue->number) = NULL;
        accelerator->kind->close_queue(queue);
        free(queue);
    }
    rbi_accelerator_leave(before);
    accelerator->is_started = false;
    accelerator->stops++;
    pthread_mutex_unlock(&lock);
}

bool rbi_accelerators_are_ending(void)
{
    return is_exiting;
}

void rbi_accelerators_settle(void)
{
    for (size_t i = 0; i < SLOTS && !is_exiting; i++)
        if (accelerators[i])
            rbi_acc_require(rbi_accelerator_wait(accelerators[i], RBI_ACC_ALL_QUEUES, RBI_NO_QUEUE),
                            NULL);
}
