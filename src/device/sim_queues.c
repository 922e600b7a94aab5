/* Queues that put work off for as long as OpenACC allows.
 *
 * A GPU usually finishes before the host looks, which hides a missing wait. Here nothing runs until
 * some thread waits for it or polls for it, and that thread does the work. One lock covers all
 * queues and is dropped while an item runs, so threads work on different queues at once. */
#include "device/sim_queues.h"

#include "device/devices.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Items hold device memory, so a launch that finds more than these runs the oldest. */
enum { MOST_ITEMS = 4096 };

struct item {
    struct item *next;
    enum { WORK, CALLBACK, DEPENDENCY } kind;
    struct rbi_work work;
    const void *source;
    void (*callback)(void *);
    void *argument;
    struct rbi_sim_queue *earlier; /* must have done `ticket` items */
    uint64_t ticket;
    _Alignas(16) char captured[]; /* a kernel's context, or the bytes to send */
};

struct rbi_sim_queue {
    struct rbi_sim_queue *next;
    int device;
    struct item *first, *last;
    uint64_t added, done;
    size_t receipts; /* its copies to the host */
    bool busy, polled;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;
static struct rbi_sim_queue *queues;
static _Thread_local const struct rbi_work *running_kernel;
static _Thread_local bool calling_back;

static const struct rbi_sim_observer nobody, *observer = &nobody;

#define NOTIFY(event, ...) (observer->event ? observer->event(__VA_ARGS__) : (void)0)

void rbi_sim_observe(const struct rbi_sim_observer *given)
{
    observer = given;
}

const struct rbi_work *rbi_sim_kernel(void)
{
    return running_kernel;
}

void rbi_sim_stop(const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    rbi_log(ROOTBALL_SEVERITY_ERROR, "%s", message);
    fflush(NULL);
    _Exit(EXIT_FAILURE); /* libgomp's exit handler needs locks that its caller may hold */
}

void *rbi_sim_calloc(size_t size)
{
    void *memory = calloc(1, size ? size : 1);
    if (!memory)
        rbi_sim_stop("the sim device has no host memory for %zu bytes", size);
    return memory;
}

rootball_status rbi_sim_malloc(int device, size_t size, uintptr_t *address)
{
    const rootball_status status = rbi_sim_allocate(device, size, address);
    if (status == ROOTBALL_OK)
        NOTIFY(allocated, *address, size);
    return status;
}

void rbi_sim_free(void *memory)
{
    struct rbi_sim_block block;
    if (!rbi_sim_find((uintptr_t)memory, &block))
        rbi_sim_stop("the device memory at %p was freed twice", memory);
    NOTIFY(released, block.start, block.size);
    rbi_sim_release(block.start);
}

static bool is_copy(const struct rbi_work *work, enum rbi_direction direction)
{
    return work->kind == RBI_WORK_COPY && work->direction == direction;
}

static void copy(const struct rbi_work *work)
{
    if (work->run)
        work->run(work);
    else
        memmove((void *)work->piece.to, (const void *)work->piece.from, work->piece.size);
}

/* `source` stands for a copy's own, if it is not NULL. */
static void perform(struct rbi_work *work, const void *source)
{
    struct rbi_work actual = *work;
    actual.piece.from = source ? (uintptr_t)source : work->piece.from;
    NOTIFY(starting, work);
    running_kernel = work->kind == RBI_WORK_KERNEL ? work : NULL;
    (running_kernel ? work->run : copy)(&actual);
    running_kernel = NULL;
    NOTIFY(finished, work);
}

static void call_back(const struct item *item)
{
    calling_back = true;
    item->callback(item->argument);
    calling_back = false;
}

/* With the lock held. A dependency leaves its queue free, or two threads could block each other. */
static void run_until(struct rbi_sim_queue *queue, uint64_t ticket)
{
    while (queue->done < ticket) {
        struct item *item = queue->first;
        if (queue->busy) {
            pthread_cond_wait(&progress, &lock);
        } else if (item->kind == DEPENDENCY && item->earlier->done < item->ticket) {
            run_until(item->earlier, item->ticket);
        } else {
            queue->busy = true;
            pthread_mutex_unlock(&lock);
            if (item->kind == WORK)
                perform(&item->work, item->source);
            else if (item->kind == CALLBACK)
                call_back(item);
            pthread_mutex_lock(&lock);
            queue->first = item->next;
            queue->receipts -= is_copy(&item->work, RBI_TO_HOST);
            free(item);
            queue->busy = false;
            queue->done++;
            pthread_cond_broadcast(&progress);
        }
    }
}

/* With the lock held. */
static void link_item(struct rbi_sim_queue *queue, struct item *item)
{
    *(queue->first ? &queue->last->next : &queue->first) = item;
    queue->last = item;
    queue->added++;
    queue->receipts += is_copy(&item->work, RBI_TO_HOST);
}

static void append(struct rbi_sim_queue *queue, struct item *item)
{
    pthread_mutex_lock(&lock);
    if (item->kind == DEPENDENCY)
        item->ticket = item->earlier->added;
    /* Only a launch is sure to hold none of libgomp's locks or the engine's. */
    bool may_run = item->kind == WORK && item->work.kind == RBI_WORK_KERNEL;
    link_item(queue, item);
    queue->polled = false;
    if (may_run && queue->added - queue->done > MOST_ITEMS)
        run_until(queue, queue->added - MOST_ITEMS);
    pthread_mutex_unlock(&lock);
}

/* Whether some queue is still to write any of these host bytes. */
static bool awaits_receipt(uintptr_t host, size_t size)
{
    bool found = false;
    pthread_mutex_lock(&lock);
    for (const struct rbi_sim_queue *queue = queues; queue; queue = queue->next)
        for (const struct item *item = queue->first; item && queue->receipts && !found;
             item = item->next)
            found = is_copy(&item->work, RBI_TO_HOST) &&
                    host < item->work.piece.to + item->work.piece.size &&
                    item->work.piece.to < host + size;
    pthread_mutex_unlock(&lock);
    return found;
}

/* Callers count on a send reading its source at once, as CUDA's does from pageable memory. */
static struct item *capture(struct rbi_work work)
{
    const bool sends =
        is_copy(&work, RBI_TO_DEVICE) && !awaits_receipt(work.piece.from, work.piece.size);
    struct item *item =
        rbi_sim_calloc(sizeof *item + (sends ? work.piece.size : work.context_size));
    item->kind = WORK;
    item->work = work;
    if (sends) {
        item->source = item->captured;
        work.piece.to = (uintptr_t)item->captured;
        copy(&work);
    } else if (work.context_size) {
        item->work.context = memcpy(item->captured, work.context, work.context_size);
    }
    return item;
}

void rbi_sim_submit(struct rbi_work work, struct rbi_sim_queue *queue)
{
    if (!queue) {
        NOTIFY(submitted, &work);
        perform(&work, NULL);
        return;
    }
    struct item *item = capture(work);
    NOTIFY(submitted, &item->work);
    append(queue, item);
}

struct rbi_sim_queue *rbi_sim_queue_create(int device)
{
    struct rbi_sim_queue *queue = rbi_sim_calloc(sizeof *queue);
    queue->device = device;
    pthread_mutex_lock(&lock);
    queue->next = queues;
    queues = queue;
    pthread_mutex_unlock(&lock);
    return queue;
}

void rbi_sim_queue_destroy(struct rbi_sim_queue *queue)
{
    pthread_mutex_lock(&lock);
    struct rbi_sim_queue **link = &queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
    pthread_mutex_unlock(&lock);

    for (struct item *item = queue->first, *next; item; item = next) {
        next = item->next;
        if (item->kind == CALLBACK)
            call_back(item);
        free(item);
    }
    free(queue);
}

static struct item *callback_item(void (*callback)(void *), void *argument)
{
    struct item *item = rbi_sim_calloc(sizeof *item);
    item->kind = CALLBACK;
    item->callback = callback;
    item->argument = argument;
    return item;
}

void rbi_sim_queue_call(struct rbi_sim_queue *queue, void (*callback)(void *), void *argument)
{
    if (queue)
        append(queue, callback_item(callback, argument));
    else
        callback(argument);
}

struct meeting {
    atomic_size_t awaited;
    void (*callback)(void *);
    void *argument;
};

static void arrive(void *context)
{
    struct meeting *meeting = context;
    if (--meeting->awaited != 0)
        return;
    meeting->callback(meeting->argument);
    free(meeting);
}

void rbi_sim_device_call(int device, void (*callback)(void *), void *argument)
{
    struct meeting *meeting = rbi_sim_calloc(sizeof *meeting);
    *meeting = (struct meeting){1, callback, argument};
    pthread_mutex_lock(&lock);
    for (struct rbi_sim_queue *queue = queues; queue && !calling_back; queue = queue->next) {
        if (queue->device == device && queue->first) {
            meeting->awaited++;
            link_item(queue, callback_item(arrive, meeting));
        }
    }
    pthread_mutex_unlock(&lock);
    arrive(meeting);
} // NOLINT(clang-analyzer-unix.Malloc): the last to arrive frees the meeting

void rbi_sim_queue_order(struct rbi_sim_queue *earlier, struct rbi_sim_queue *later)
{
    if (earlier == later)
        return;
    struct item *item = rbi_sim_calloc(sizeof *item);
    item->kind = DEPENDENCY;
    item->earlier = earlier;
    append(later, item);
}

void rbi_sim_queue_wait(struct rbi_sim_queue *queue)
{
    pthread_mutex_lock(&lock);
    run_until(queue, queue->added);
    pthread_mutex_unlock(&lock);
}

/* libgomp 12 itself tests once before it makes one queue follow another, so only asking twice with
 * no new work between counts as polling. */
bool rbi_sim_queue_test(struct rbi_sim_queue *queue)
{
    pthread_mutex_lock(&lock);
    bool due = queue->polled || queue->done == queue->added;
    queue->polled = true;
    pthread_mutex_unlock(&lock);
    if (due)
        rbi_sim_queue_wait(queue);
    return due;
}

/* A mark is a flag that its queue sets. */
static void pass(void *mark)
{
    *(atomic_bool *)mark = true;
}

static atomic_bool no_work = true;

void *rbi_sim_queue_mark(struct rbi_sim_queue *queue)
{
    pthread_mutex_lock(&lock);
    bool idle = !queue || queue->done == queue->added;
    pthread_mutex_unlock(&lock);
    if (idle)
        return &no_work;
    atomic_bool *mark = rbi_sim_calloc(sizeof *mark);
    rbi_sim_queue_call(queue, pass, mark);
    return mark;
}

bool rbi_sim_mark_passed(void *mark)
{
    if (!*(atomic_bool *)mark)
        return false;
    if (mark != &no_work)
        free(mark);
    return true;
}
