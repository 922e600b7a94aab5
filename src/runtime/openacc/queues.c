/* Waits, and the default queue, which libgomp lacks. The queues themselves are libgomp's. */
#include "runtime/runtime.h"

#include <sched.h>
#include <stdarg.h>

/* Whatever follows a wait may read the device by other means, so nothing stays in our buffers. */
static rootball_device *settle(struct rbi_acc_thread *thread)
{
    rootball_device *device = rbi_acc_device(thread);
    if (device)
        rbi_acc_require(rbi_flush(device), NULL);
    return device;
}

void rbi_acc_wait(struct rbi_acc_thread *thread, int queue, int waiter)
{
    rootball_device *device = queue == RBI_NO_QUEUE || queue == waiter ? NULL : settle(thread);
    if (!device)
        return;
    const struct rbi_gomp *gomp = rbi_gomp();
    thread->in_libgomp = true;
    if (queue == RBI_ACC_ALL_QUEUES && waiter == RBI_NO_QUEUE)
        gomp->acc_wait_all();
    else if (queue == RBI_ACC_ALL_QUEUES)
        gomp->acc_wait_all_async(waiter);
    else if (waiter == RBI_NO_QUEUE)
        gomp->acc_wait(queue);
    else
        gomp->acc_wait_async(queue, waiter);
    thread->in_libgomp = false;
    if (queue == RBI_ACC_ALL_QUEUES && waiter == RBI_NO_QUEUE)
        thread->has_queued = false;
    RBI_ACC_TELL(waited, device, queue, waiter);
}

void rbi_acc_drain_queues(struct rbi_acc_thread *thread)
{
    if (thread->has_queued && !(rbi_acc_options() & ROOTBALL_ACC_OPTION_CHECK))
        rbi_acc_wait(thread, RBI_ACC_ALL_QUEUES, RBI_NO_QUEUE);
}

RBI_EXPORT void acc_wait_async(int queue, int waiter)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    rbi_acc_wait(thread, rbi_acc_queue(thread, queue), rbi_acc_queue(thread, waiter));
}

RBI_EXPORT void acc_wait_all_async(int waiter)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    rbi_acc_wait(thread, RBI_ACC_ALL_QUEUES, rbi_acc_queue(thread, waiter));
}

RBI_EXPORT void acc_wait(int queue)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    rbi_acc_wait(thread, rbi_acc_queue(thread, queue), RBI_NO_QUEUE);
}

RBI_EXPORT void acc_wait_all(void)
{
    rbi_acc_wait(rbi_acc_thread(), RBI_ACC_ALL_QUEUES, RBI_NO_QUEUE);
}

RBI_EXPORT void acc_async_wait(int queue) __attribute__((alias("acc_wait")));
RBI_EXPORT void acc_async_wait_all(void) __attribute__((alias("acc_wait_all")));

void rbi_acc_wait_for_list(struct rbi_acc_thread *thread, int async, int count, va_list *queues)
{
    for (int i = 0; i < count; i++) {
        const int queue = va_arg(*queues, int);
        /* GCC writes a wait clause with no list so. */
        rbi_acc_wait(thread,
                     queue == ROOTBALL_ACC_ASYNC_NOVAL ? RBI_ACC_ALL_QUEUES
                                                       : rbi_acc_queue(thread, queue),
                     rbi_acc_queue(thread, async));
    }
}

RBI_EXPORT void GOACC_wait(int async, int count, ...)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    va_list queues;
    va_start(queues, count);
    rbi_acc_wait_for_list(thread, async, count, &queues);
    va_end(queues);
    if (count == 0)
        rbi_acc_wait(thread, RBI_ACC_ALL_QUEUES, rbi_acc_queue(thread, async));
}

static int test(struct rbi_acc_thread *thread, int queue)
{
    rootball_device *device = settle(thread);
    if (!device || queue == RBI_NO_QUEUE)
        return 1;
    thread->in_libgomp = true;
    const int done = queue == RBI_ACC_ALL_QUEUES ? rbi_gomp()->acc_async_test_all()
                                                 : rbi_gomp()->acc_async_test(queue);
    thread->in_libgomp = false;
    if (done)
        RBI_ACC_TELL(waited, device, queue, RBI_NO_QUEUE);
    return done;
}

RBI_EXPORT int acc_async_test(int queue)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    return test(thread, rbi_acc_queue(thread, queue));
}

RBI_EXPORT int acc_async_test_all(void)
{
    return test(rbi_acc_thread(), RBI_ACC_ALL_QUEUES);
}

RBI_EXPORT int acc_wait_any(int count, int queues[])
{
    if (count < 0 || (count && !queues))
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_ARGUMENT, "acc_wait_any was given %d queues at %p",
                              count, (void *)queues),
                     NULL);
    for (;; sched_yield()) {
        bool any = false;
        for (int i = 0; i < count; i++) {
            if (queues[i] == ROOTBALL_ACC_ASYNC_SYNC)
                continue;
            if (acc_async_test(queues[i]))
                return i;
            any = true;
        }
        if (!any)
            return -1;
    }
}

RBI_EXPORT void *acc_get_cuda_stream(int queue)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    return settle(thread) ? rbi_gomp()->acc_get_cuda_stream(rbi_acc_queue(thread, queue)) : NULL;
}

RBI_EXPORT int acc_set_cuda_stream(int queue, void *stream)
{
    rbi_acc_start_libgomp();
    return rbi_gomp()->acc_set_cuda_stream(rbi_acc_queue(rbi_acc_thread(), queue), stream);
}

/* Below acc_async_sync lies acc_async_default, which restores the first default. */
RBI_EXPORT void acc_set_default_async(int queue)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    thread->default_queue =
        queue < ROOTBALL_ACC_ASYNC_SYNC ? ROOTBALL_ACC_ASYNC_NOVAL : rbi_acc_queue(thread, queue);
}

RBI_EXPORT int acc_get_default_async(void)
{
    const int queue = rbi_acc_thread()->default_queue;
    return queue == ROOTBALL_ACC_ASYNC_NOVAL ? RBI_ACC_FIRST_DEFAULT : queue;
}
