/* A queue that waits for another comes after all that the other held then, and after all that the
 * other had itself waited for. So each queue has a time for every other, as in a vector clock. The
 * host's waits need no record: sim runs work only when it is waited for. */
#include "check/queues.h"
#include "check/races.h"

#include <pthread.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t count;
static struct queue {
    rootball_device *device;
    int number;
    uint32_t after[RBI_ORDERED_QUEUES];
} queues[RBI_ORDERED_QUEUES];

/* NULL once there are too many. Their kernels then pass for ordered. */
static struct queue *queue_for(rootball_device *device, int number)
{
    for (size_t i = 0; i < count; i++)
        if (queues[i].device == device && queues[i].number == number)
            return &queues[i];
    if (count == RBI_ORDERED_QUEUES)
        return NULL;
    queues[count] = (struct queue){.device = device, .number = number};
    return &queues[count++];
}

static void follow(struct queue *later, const struct queue *earlier)
{
    for (size_t i = 0; i < count; i++)
        later->after[i] = RBI_MAX(later->after[i], earlier->after[i]);
    later->after[earlier - queues] = rbi_queue_clock();
}

void rbi_note_queue_wait(rootball_device *device, int queue, int waiter)
{
    if (waiter == RBI_NO_QUEUE)
        return;
    pthread_mutex_lock(&lock);
    struct queue *later = queue_for(device, waiter);
    for (size_t i = 0; later && i < count; i++)
        if (queues[i].device == device &&
            (queue == RBI_ACC_ALL_QUEUES || queues[i].number == queue))
            follow(later, &queues[i]);
    pthread_mutex_unlock(&lock);
}

void rbi_note_predecessors(struct rbi_queued_work *kernel)
{
    pthread_mutex_lock(&lock);
    const struct queue *own = queue_for(kernel->device, kernel->work.queue);
    if (own)
        memcpy(kernel->after, own->after, sizeof kernel->after);
    else
        memset(kernel->after, UINT8_MAX, sizeof kernel->after);
    pthread_mutex_unlock(&lock);
}

bool rbi_may_overlap(const struct rbi_past_kernel *past, const struct rbi_queued_work *kernel)
{
    if (past->device != kernel->device || past->queue == kernel->work.queue ||
        past->ended < kernel->clock)
        return false;
    pthread_mutex_lock(&lock);
    const struct queue *other = queue_for(past->device, past->queue);
    pthread_mutex_unlock(&lock);
    return other && kernel->after[other - queues] < past->clock;
}
