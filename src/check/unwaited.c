/* Results of a deep transfer on a queue. Rootball finishes that at once, but OpenACC promises the
 * data only after a wait, and so may a later Rootball. What the transfer changed stays pending
 * until the program waits, with a mark in `taken` that leads to the directive. */
#include "check/queues.h"
#include "check/report.h"

#include <pthread.h>
#include <stdlib.h>
#include <utlist.h>

enum { DIRECTIVES = 256 };

struct result {
    struct result *next;
    struct rbi_extent bytes;
    int queue;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct result *results;
static struct directive {
    struct rbi_origin origin;
    int queue;
} directives[DIRECTIVES];
static uint32_t newest;

void rbi_note_unwaited(const struct rbi_bytes *bytes, const struct rbi_request *request)
{
    if (rbi_first_unlike(bytes->host, bytes->size, RBI_STALE, 0) == bytes->size)
        return;
    struct result *result = rbi_check_allocate(sizeof *result);
    *result = (struct result){.bytes = {bytes->host, bytes->size}, .queue = request->queue};
    pthread_mutex_lock(&lock);
    LL_PREPEND(results, result);
    const struct directive *last = &directives[newest];
    if (last->queue != request->queue || last->origin.file != request->origin.file ||
        last->origin.line != request->origin.line)
        directives[newest = (newest + 1) % DIRECTIVES] =
            (struct directive){request->origin, request->queue};
    for (uintptr_t host = bytes->host; host < bytes->host + bytes->size; host++) {
        if (rbi_state_of(host) & RBI_STALE) {
            *RBI_STATE(host) |= RBI_PENDING;
            *RBI_SHADOW(taken, host, 1) = RBI_UNWAITED | newest;
        }
    }
    pthread_mutex_unlock(&lock);
}

static void deliver(const struct result *result)
{
    for (size_t i = 0; i < result->bytes.size; i++) {
        uintptr_t host = result->bytes.start + i;
        uint32_t *mark = RBI_SHADOW(taken, host, 1);
        if (*mark & RBI_UNWAITED) {
            *RBI_STATE(host) &= (uint8_t)~RBI_PENDING;
            *mark = 0;
        }
    }
}

/* If only another queue waits, a wait for that one will do, and is taken for granted. */
void rbi_end_unwaited(rootball_device *device, int queue, int waiter)
{
    (void)device, (void)waiter;
    rbi_checked.own_work++;
    pthread_mutex_lock(&lock);
    for (struct result **link = &results, *result; (result = *link);) {
        if (queue == RBI_ACC_ALL_QUEUES || result->queue == queue) {
            *link = result->next;
            deliver(result);
            free(result);
        } else {
            link = &result->next;
        }
    }
    pthread_mutex_unlock(&lock);
    rbi_checked.own_work--;
}

bool rbi_check_unwaited(const struct rbi_access *access)
{
    size_t first = rbi_first_unlike(access->address, access->size, RBI_PENDING, 0), pending = 0;
    uint32_t mark = *RBI_SHADOW(taken, access->address + first, 1);
    if (!(mark & RBI_UNWAITED))
        return false;
    for (size_t i = first; i < access->size && !(access->flags & RBI_BULK); i++)
        pending += (rbi_state_of(access->address + i) & RBI_PENDING) != 0;
    const struct directive *directive = &directives[mark % DIRECTIVES];
    const struct rbi_queued_work queued = {.work.queue = directive->queue,
                                           .origin = directive->origin};
    struct rbi_fault fault = {.kind = RBI_FAULT_EARLY_READ, .access = *access, .queued = &queued};
    fault.access.address += first;
    /* As for stale data, a struct that is copied must be mostly pending. */
    if ((access->flags & RBI_BULK) || 2 * pending > access->size)
        rbi_report(&fault);
    return true;
}
