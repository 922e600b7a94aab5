/* Waits, tests, and each thread's default queue. */
#include "runtime/openacc/queues.h"

#include "device/cuda_driver.h"
#include "runtime/events.h"
#include "runtime/openacc/devices.h"

#include <sched.h>

/* A program that saves and restores the default queue needs a number for the first one. This one
 * is seldom in use. */
enum { FIRST_DEFAULT = 4095 };

int rbi_acc_queue(const struct rbi_acc_thread *thread, int async)
{
    if (async == FIRST_DEFAULT || async == acc_async_default)
        return acc_async_noval;
    if (async < acc_async_default)
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                              "%d is not a queue\n  fix: number queues from 0", async),
                     NULL);
    return async == acc_async_noval ? thread->default_queue : async;
}

static struct rbi_accelerator *current_accelerator(struct rbi_acc_thread *thread)
{
    return rbi_acc_device(thread) ? thread->accelerator : NULL;
}

/* Whatever follows a wait may read the device by other means, so nothing stays in our buffers. */
static void settle(const struct rbi_accelerator *accelerator)
{
    rbi_acc_require(rbi_flush(accelerator->device), NULL);
}

/* ---- Waits ---- */

/* The waiter is the current device's. For another device's queue the host waits in its place, as
 * the standard allows. */
static void wait_on(struct rbi_acc_thread *thread, struct rbi_accelerator *accelerator, int queue,
                    int waiter)
{
    const bool is_current = accelerator == thread->accelerator;
    waiter = is_current ? waiter : RBI_NO_QUEUE;
    if (!accelerator || queue == RBI_NO_QUEUE || queue == waiter)
        return;
    settle(accelerator);
    rbi_acc_require(rbi_accelerator_wait(accelerator, queue, waiter), NULL);
    if (is_current && queue == RBI_ACC_ALL_QUEUES && waiter == RBI_NO_QUEUE)
        thread->has_queued = false;
    RBI_ACC_TELL(waited, accelerator->device, queue, waiter);
}

void rbi_acc_wait(struct rbi_acc_thread *thread, int queue, int waiter)
{
    wait_on(thread, current_accelerator(thread), queue, waiter);
}

void rbi_acc_wait_for_clause(struct rbi_acc_thread *thread,
                             const struct rootball_acc_directive *directive, int waiter)
{
    struct rbi_accelerator *accelerator =
        directive->device_number < 0 ? current_accelerator(thread)
                                     : rbi_acc_numbered(thread, directive->device_number, "devnum");
    if (directive->flags & ROOTBALL_ACC_WAIT_ALL)
        wait_on(thread, accelerator, RBI_ACC_ALL_QUEUES, waiter);
    for (size_t i = 0; i < directive->wait_count; i++)
        wait_on(thread, accelerator, rbi_acc_queue(thread, directive->waits[i]), waiter);
}

void rbi_acc_drain_queues(struct rbi_acc_thread *thread)
{
    if (thread->has_queued && !(rbi_acc_options() & ROOTBALL_ACC_OPTION_CHECK))
        rbi_acc_wait(thread, RBI_ACC_ALL_QUEUES, RBI_NO_QUEUE);
}

/* In a routine: the current device, the one with a number, and the queue of an async argument. */
#define CURRENT current_accelerator(rbi_acc_thread())
#define NUMBERED(number) rbi_acc_numbered(rbi_acc_thread(), number, __func__)
#define QUEUE(async) rbi_acc_queue(rbi_acc_thread(), async)

void acc_wait(int queue)
{
    wait_on(rbi_acc_thread(), CURRENT, QUEUE(queue), RBI_NO_QUEUE);
}

void acc_wait_device(int queue, int number)
{
    wait_on(rbi_acc_thread(), NUMBERED(number), QUEUE(queue), RBI_NO_QUEUE);
}

void acc_wait_async(int queue, int waiter)
{
    wait_on(rbi_acc_thread(), CURRENT, QUEUE(queue), QUEUE(waiter));
}

void acc_wait_device_async(int queue, int waiter, int number)
{
    wait_on(rbi_acc_thread(), NUMBERED(number), QUEUE(queue), QUEUE(waiter));
}

void acc_wait_all(void)
{
    wait_on(rbi_acc_thread(), CURRENT, RBI_ACC_ALL_QUEUES, RBI_NO_QUEUE);
}

void acc_wait_all_device(int number)
{
    wait_on(rbi_acc_thread(), NUMBERED(number), RBI_ACC_ALL_QUEUES, RBI_NO_QUEUE);
}

void acc_wait_all_async(int waiter)
{
    wait_on(rbi_acc_thread(), CURRENT, RBI_ACC_ALL_QUEUES, QUEUE(waiter));
}

void acc_wait_all_device_async(int waiter, int number)
{
    wait_on(rbi_acc_thread(), NUMBERED(number), RBI_ACC_ALL_QUEUES, QUEUE(waiter));
}

void acc_async_wait(int queue) __attribute__((alias("acc_wait")));
void acc_async_wait_all(void) __attribute__((alias("acc_wait_all")));

/* ---- Tests ---- */

static bool test(struct rbi_accelerator *accelerator, int queue)
{
    bool done;
    if (!accelerator || queue == RBI_NO_QUEUE)
        return true;
    settle(accelerator);
    rbi_acc_require(rbi_accelerator_test(accelerator, queue, &done), NULL);
    if (done)
        RBI_ACC_TELL(waited, accelerator->device, queue, RBI_NO_QUEUE);
    return done;
}

int acc_async_test(int queue)
{
    return test(CURRENT, QUEUE(queue));
}

int acc_async_test_device(int queue, int number)
{
    return test(NUMBERED(number), QUEUE(queue));
}

int acc_async_test_all(void)
{
    return test(CURRENT, RBI_ACC_ALL_QUEUES);
}

int acc_async_test_all_device(int number)
{
    return test(NUMBERED(number), RBI_ACC_ALL_QUEUES);
}

static int wait_for_any(struct rbi_accelerator *accelerator, int count, const int *queues)
{
    if (count < 0 || (count && !queues))
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_ARGUMENT, "acc_wait_any was given %d queues at %p",
                              count, (const void *)queues),
                     NULL);
    for (;; sched_yield()) {
        bool any = false;
        for (int i = 0; i < count; i++) {
            if (queues[i] == acc_async_sync)
                continue;
            if (test(accelerator, QUEUE(queues[i])))
                return i;
            any = true;
        }
        if (!any)
            return -1;
    }
}

int acc_wait_any(int count, int queues[])
{
    return wait_for_any(CURRENT, count, queues);
}

int acc_wait_any_device(int count, int queues[], int number)
{
    return wait_for_any(NUMBERED(number), count, queues);
}

/* ---- Streams, and the default queue ---- */

void *acc_get_cuda_stream(int queue)
{
    struct rbi_accelerator *accelerator = CURRENT;
    if (!accelerator)
        return NULL;
    settle(accelerator);
    return accelerator->context ? rbi_accelerator_queue(accelerator, QUEUE(queue))->handle : NULL;
}

/* The old stream's work ends first, since the kernels of a queue share their scratch memory. */
int acc_set_cuda_stream(int queue, void *stream)
{
    struct rbi_accelerator *accelerator = CURRENT;
    if (!accelerator || !accelerator->context)
        return -1;
    struct rbi_queue *found = rbi_accelerator_queue(accelerator, QUEUE(queue));
    if (found->handle == stream)
        return 1;
    void *before = rbi_accelerator_enter(accelerator);
    const rootball_status status = accelerator->kind->wait(found);
    if (found->handle && !found->is_borrowed)
        rbi_cu.StreamDestroy(found->handle);
    found->handle = stream;
    found->is_borrowed = true;
    rbi_accelerator_leave(before);
    rbi_acc_require(status, NULL);
    return 1;
}

void acc_set_default_async(int queue)
{
    rbi_acc_thread()->default_queue = QUEUE(queue);
}

int acc_get_default_async(void)
{
    const int queue = rbi_acc_thread()->default_queue;
    return queue == acc_async_noval ? FIRST_DEFAULT : queue;
}
