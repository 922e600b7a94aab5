/* Host stores to data that a queue is still to send. The device may get either value, so this is a
 * fault if they differ. A store is seen before it happens: its copy keeps a digest of the old
 * bytes, and compares at the next store, or when the copy runs. */
#include "check/queues.h"
#include "check/report.h"

#include <pthread.h>
#include <stdlib.h>
#include <utlist.h>

struct rbi_send {
    struct rbi_send *prev, *next;
    struct rbi_extent bytes;
    struct rbi_access store;
    uint64_t digest;
    bool is_changed;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct rbi_send *sends;

static uint64_t digest_of(const struct rbi_access *store)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < store->size; i++)
        digest = (digest ^ ((const uint8_t *)store->address)[i]) * UINT64_C(0x100000001b3);
    return digest;
}

static bool is_changed(struct rbi_send *send)
{
    return send->is_changed = send->is_changed || digest_of(&send->store) != send->digest;
}

static void count_lines(struct rbi_extent bytes, int change)
{
    for (uintptr_t line = bytes.start - bytes.start % RBI_OWNER_LINE;
         line < bytes.start + bytes.size; line += RBI_OWNER_LINE)
        __atomic_fetch_add(RBI_SHADOW(sends, line, RBI_OWNER_LINE), change, __ATOMIC_RELAXED);
}

static bool may_be_queued(uintptr_t start, uintptr_t end)
{
    for (uintptr_t line = start - start % RBI_OWNER_LINE; line < end; line += RBI_OWNER_LINE)
        if (__atomic_load_n(RBI_SHADOW(sends, line, RBI_OWNER_LINE), __ATOMIC_RELAXED))
            return true;
    return false;
}

void rbi_watch_send(struct rbi_queued_work *queued)
{
    const struct rbi_request *request = rbi_checked.request;
    /* In a single struct, the host may well count its steps in a member that no kernel reads. */
    if (!request || (request->count == 1 && request->size > sizeof(double)))
        return;
    queued->send = rbi_check_allocate(sizeof *queued->send);
    queued->send->bytes = (struct rbi_extent){queued->work.piece.from, queued->work.piece.size};
    count_lines(queued->send->bytes, 1);
    pthread_mutex_lock(&lock);
    DL_APPEND(sends, queued->send);
    pthread_mutex_unlock(&lock);
}

void rbi_note_store_to_sends(const struct rbi_access *access)
{
    uintptr_t end = access->address + access->size;
    if (!rbi_has_queued_work() || !may_be_queued(access->address, end))
        return;
    pthread_mutex_lock(&lock);
    for (struct rbi_send *send = sends; send; send = send->next) {
        uintptr_t low = RBI_MAX(access->address, send->bytes.start),
                  high = RBI_MIN(end, send->bytes.start + send->bytes.size);
        if (low >= high || is_changed(send))
            continue;
        send->store = *access;
        send->store.address = low;
        send->store.size = high - low;
        send->digest = digest_of(&send->store);
    }
    pthread_mutex_unlock(&lock);
}

void rbi_end_send(struct rbi_queued_work *queued, bool runs)
{
    struct rbi_send *send = queued->send;
    if (!send)
        return;
    pthread_mutex_lock(&lock);
    DL_DELETE(sends, send);
    pthread_mutex_unlock(&lock);
    count_lines(send->bytes, -1);
    if (runs && is_changed(send))
        rbi_report(&(struct rbi_fault){
            .kind = RBI_FAULT_EARLY_WRITE, .access = send->store, .queued = queued});
    free(send);
    queued->send = NULL;
}
