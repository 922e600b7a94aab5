/* Kernels and queued copies, and who came before whom.
 *
 * The sim device runs queued work only when it is waited for, so work with a missing wait is always
 * overtaken. Each has a time on one clock. Whatever reads the device while earlier work is
 * still queued leaves its time on those bytes, and if the earlier work then writes them, the reader
 * needed it. The host's reads of bytes that a queue is still to write leave their site instead, and
 * are faults if the values turn out to differ. */
#include "check/queues.h"

#include "check/overwritten.h"
#include "check/pairs.h"
#include "check/paths.h"
#include "check/places.h"
#include "check/races.h"
#include "check/report.h"
#include "device/devices.h"
#include "runtime/openacc/include/openacc.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum { READERS = 4096 }; /* as many as a queue holds */

struct retirement {
    struct retirement *prev, *next;
    uint32_t clock, record;
    struct rbi_bytes bytes;
    struct rbi_origin left;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct rbi_queued_work *oldest; /* of those that are queued */
static struct retirement *retirements;
static _Atomic uint32_t now, queued_count, newest_reader;
static atomic_bool host_read_early;
static struct reader {
    uint32_t clock;
    struct rbi_origin origin;
} readers[READERS];

uint32_t rbi_queue_clock(void)
{
    return now;
}

bool rbi_has_queued_work(void)
{
    return queued_count;
}

bool rbi_is_written_later(uintptr_t host)
{
    const struct rbi_queued_work *kernel = rbi_checked.kernel;
    return kernel && kernel->work.queue != RBI_NO_QUEUE &&
           *RBI_SHADOW(written_at, host, RBI_OWNER_LINE) >= kernel->clock;
}

static bool is_copy(const struct rbi_work *work, enum rbi_direction direction)
{
    return work->kind == RBI_WORK_COPY && work->direction == direction;
}

static bool is_within_pair(uintptr_t host, uintptr_t address)
{
    return rbi_record(rbi_owner(RBI_OWN_MAP, address))->delta == address - host;
}

/* ---- Reads that came too early ---- */

static void stamp(uintptr_t start, size_t size, uint32_t value)
{
    for (size_t step; size; start += step, size -= step) {
        step = rbi_room(start, size);
        uint32_t *taken = RBI_SHADOW(taken, start, 1);
        for (size_t i = 0; i < step; i++)
            taken[i] = value;
    }
}

static void add_reader(uint32_t clock, struct rbi_origin origin)
{
    readers[clock % READERS] = (struct reader){clock, origin};
    for (uint32_t newest = newest_reader; newest < clock;)
        atomic_compare_exchange_weak(&newest_reader, &newest, clock);
}

void rbi_note_fetch(uintptr_t address, size_t size, const struct rbi_origin *origin)
{
    uint32_t clock = now;
    struct reader *last = &readers[clock % READERS];
    if (last->clock != clock || last->origin.text != origin->text ||
        last->origin.line != origin->line)
        add_reader(clock = ++now, *origin);
    stamp(address, size, clock);
}

static void check_overtaken(const struct rbi_queued_work *queued, struct rbi_access access)
{
    for (; access.size; access.address++, access.size--) {
        uint32_t clock = *RBI_SHADOW(taken, access.address, 1);
        const struct reader *reader = &readers[clock % READERS];
        if (clock <= queued->clock)
            continue;
        struct rbi_fault fault = {.kind = RBI_FAULT_OVERTAKEN, .access = access, .queued = queued};
        if (reader->clock == clock)
            fault.reader = reader->origin;
        if (!fault.reader.text)
            fault.reader_caller =
                rbi_call_site_address(*RBI_SHADOW(allocator, access.address, RBI_BLOCK_GRAIN));
        rbi_report(&fault);
        return;
    }
}

/* Device memory has no use for `allocator`, so that holds a reading kernel's site. */
void rbi_note_kernel_access(const struct rbi_access *access)
{
    const struct rbi_queued_work *kernel = rbi_checked.kernel;
    if ((access->flags & RBI_ATOMIC) || !rbi_sim_contains(access->address, access->size))
        return;
    if (access->flags & RBI_STORE) {
        if (kernel->overtaken)
            check_overtaken(kernel, *access);
    } else if (kernel->overtakes) {
        stamp(access->address, access->size, kernel->clock);
        *RBI_SHADOW(allocator, access->address, RBI_BLOCK_GRAIN) =
            rbi_call_site_for(access->caller);
    }
}

void rbi_note_early_read(const struct rbi_access *access)
{
    uint32_t mark = rbi_call_site_for(access->caller) | (uint32_t)RBI_MIN(access->size, UINT8_MAX)
                                                            << 16;
    host_read_early = true;
    for (uintptr_t host = access->address; host < access->address + access->size; host++)
        if (rbi_state_of(host) & RBI_PENDING)
            *RBI_SHADOW(taken, host, 1) = mark;
}

/* Before a copy to the host. If it never runs, nobody knows what it would have brought. */
static void check_early_reads(const struct rbi_queued_work *queued, bool runs)
{
    const struct rbi_piece *piece = &queued->work.piece;
    for (size_t at = 0, step; host_read_early && at < piece->size; at += step) {
        uintptr_t host = piece->to + at;
        uint32_t mark = *RBI_SHADOW(taken, host, 1), size = mark >> 16;
        mark = mark & RBI_UNWAITED ? 0 : mark;
        step = mark ? RBI_MIN(size <= sizeof(double) ? size : 1, piece->size - at) : 1;
        if (!mark)
            continue;
        stamp(host, step, 0);
        if (!runs || memcmp((const void *)host, (const void *)(piece->from + at), step) != 0)
            rbi_report(&(struct rbi_fault){
                .kind = RBI_FAULT_EARLY_READ,
                .access = {rbi_call_site_address((rbi_call_site)mark), host, size, RBI_LOAD, NULL},
                .queued = queued});
    }
}

/* ---- Submitting and running ---- */

static struct rbi_queued_work *describe(const struct rbi_work *work)
{
    const struct rbi_acc_launch *launch = rbi_checked.launch;
    const struct rootball_acc_directive *construct = launch ? launch->construct : NULL;
    size_t roots = construct && work->kind == RBI_WORK_KERNEL ? construct->item_count : 0;
    struct rbi_queued_work *queued =
        rbi_check_allocate(sizeof *queued + roots * sizeof *queued->roots);
    queued->work = *work;
    if (work->kind == RBI_WORK_KERNEL)
        queued->device = launch ? launch->device : NULL;
    else if (is_copy(work, RBI_TO_DEVICE) && is_within_pair(work->piece.from, work->piece.to))
        queued->device = rbi_checked.updated;
    if (construct)
        queued->origin = (struct rbi_origin){NULL, construct->file, construct->line};
    else if (rbi_checked.request)
        queued->origin = rbi_checked.request->origin;
    for (; queued->root_count < roots; queued->root_count++)
        queued->roots[queued->root_count] =
            rbi_root_of(construct, &construct->items[queued->root_count]);
    return queued;
}

/* Registered late, so that it runs before the destructors that take the kernels away. */
static void watch_exit(void)
{
    (void)atexit(rbi_settle_queues);
}

static void submitted(struct rbi_work *work)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (work->kind == RBI_WORK_COPY && work->queue == RBI_NO_QUEUE)
        return;
    rbi_checked.own_work++;
    struct rbi_queued_work *queued = work->note = describe(work);
    if (work->kind == RBI_WORK_KERNEL || queued->device)
        rbi_note_predecessors(queued);
    pthread_mutex_lock(&lock);
    queued->clock = ++now;
    if (work->queue != RBI_NO_QUEUE) {
        DL_APPEND2(oldest, queued, previous, next);
        queued_count++;
    }
    pthread_mutex_unlock(&lock);
    rbi_checked.queued_fetch = is_copy(work, RBI_TO_HOST) && rbi_checked.verbs;
    if (is_copy(work, RBI_TO_HOST))
        rbi_change_state(work->piece.to, work->piece.size, 0, RBI_PENDING);
    if (is_copy(work, RBI_TO_DEVICE) && is_within_pair(work->piece.from, work->piece.to))
        rbi_watch_send(queued);
    if (work->queue != RBI_NO_QUEUE)
        pthread_once(&once, watch_exit);
    rbi_checked.own_work--;
}

static void start_kernel(struct rbi_queued_work *queued, const struct rbi_work *work)
{
    queued->work = *work;
    rbi_checked.kernel = queued->device ? queued : NULL;
    /* No byte is both, so every access gets the closer look. */
    rbi_checked.expected =
        RBI_EACH_BYTE(queued->overtakes || queued->overtaken ? RBI_LIVE | RBI_GONE : RBI_LIVE);
    if (queued->origin.file)
        rbi_start_races(queued);
}

static void start_copy(struct rbi_queued_work *queued, const struct rbi_piece *piece)
{
    if (queued->work.direction == RBI_TO_HOST) {
        if (queued->overtakes)
            stamp(piece->from, piece->size, queued->clock);
        check_early_reads(queued, true);
        queued->risks.has_news = rbi_note_results(piece->from, piece->size);
        if (is_within_pair(piece->to, piece->from))
            rbi_before_receive(&queued->risks, piece->from, piece->size, false);
        return;
    }
    rbi_end_send(queued, true);
    if (queued->overtaken)
        check_overtaken(queued, (struct rbi_access){NULL, piece->to, piece->size, RBI_STORE, NULL});
    if (queued->device)
        rbi_race_update(queued);
    if (is_within_pair(piece->from, piece->to))
        rbi_before_send(&queued->risks, piece->to, piece->size);
}

static void starting(struct rbi_work *work)
{
    struct rbi_queued_work *queued = work->note;
    const struct rbi_piece *piece = &work->piece;
    if (!queued && is_copy(work, RBI_TO_HOST) && !rbi_checked.verbs &&
        memcmp((const void *)piece->to, (const void *)piece->from, piece->size) != 0)
        rbi_note_results(piece->from, piece->size);
    if (!queued)
        return;
    rbi_checked.own_work++;
    pthread_mutex_lock(&lock);
    queued->overtakes = oldest && oldest->clock < queued->clock;
    queued->overtaken = newest_reader > queued->clock && work->queue != RBI_NO_QUEUE;
    pthread_mutex_unlock(&lock);
    if (queued->overtakes && !is_copy(work, RBI_TO_DEVICE))
        add_reader(queued->clock,
                   work->kind == RBI_WORK_COPY && !queued->origin.text
                       ? (struct rbi_origin){"its data", queued->origin.file, queued->origin.line}
                       : queued->origin);
    if (work->kind == RBI_WORK_KERNEL)
        start_kernel(queued, work);
    else
        start_copy(queued, piece);
    rbi_checked.own_work--;
}

void rbi_retire_later(const struct rbi_bytes *bytes, uint32_t record, struct rbi_origin left)
{
    pthread_mutex_lock(&lock);
    if (oldest) {
        struct retirement *retirement = rbi_check_allocate(sizeof *retirement);
        *retirement = (struct retirement){.clock = now, .record = record, *bytes, left};
        DL_APPEND(retirements, retirement);
    } else {
        rbi_pairs_retire(bytes, record, left);
    }
    pthread_mutex_unlock(&lock);
}

static void forget_work(struct rbi_work *work)
{
    struct rbi_queued_work *queued = work->note;
    if (is_copy(work, RBI_TO_HOST) && queued)
        rbi_change_state(work->piece.to, work->piece.size, RBI_PENDING, 0);
    if (queued && work->queue != RBI_NO_QUEUE) {
        pthread_mutex_lock(&lock);
        DL_DELETE2(oldest, queued, previous, next);
        queued_count--;
        while (retirements && (!oldest || retirements->clock < oldest->clock)) {
            struct retirement *due = retirements;
            DL_DELETE(retirements, due);
            rbi_pairs_retire(&due->bytes, due->record, due->left);
            free(due);
        }
        pthread_mutex_unlock(&lock);
    }
    free(queued);
}

/* The engine told of a queued send when it was submitted; the host may have written since. */
static void finish_send(const struct rbi_queued_work *queued, const struct rbi_piece *piece)
{
    uint32_t record = rbi_paired_record(piece->to);
    if (!queued || !record) {
        rbi_pairs_filled(piece->to, piece->size);
        return;
    }
    rbi_change_state(piece->to, piece->size, RBI_UNSET | RBI_NEWER, RBI_SYNCED);
    rbi_change_state(piece->to - rbi_record(record)->delta, piece->size, RBI_STALE, RBI_SYNCED);
}

static void finished(struct rbi_work *work)
{
    struct rbi_queued_work *queued = work->note;
    const struct rbi_piece *piece = &work->piece;
    rbi_checked.own_work++;
    if (work->kind == RBI_WORK_KERNEL) {
        if (queued->origin.file)
            rbi_finish_races();
        rbi_checked.kernel = NULL;
        rbi_checked.expected = 0;
    } else if (work->direction != RBI_TO_HOST) {
        finish_send(queued, piece);
    } else if (queued && is_within_pair(piece->to, piece->from)) {
        rbi_pairs_received(piece->to, piece->from, piece->size, queued->origin);
    } else {
        rbi_change_state(piece->to, piece->size, RBI_STALE | RBI_UNSET | RBI_GONE, 0);
    }
    if (queued)
        rbi_after_copy(&queued->risks, queued->origin, false);
    forget_work(work);
    rbi_checked.own_work--;
}

bool rbi_find_overtaken(struct rbi_origin *origin, int *queue)
{
    const struct rbi_queued_work *kernel = rbi_checked.kernel, *queued;
    bool found = false;
    pthread_mutex_lock(&lock);
    for (queued = oldest; kernel && queued && queued->clock < kernel->clock;
         queued = queued->next) {
        if (!is_copy(&queued->work, RBI_TO_HOST)) {
            *origin = queued->origin;
            *queue = queued->work.queue;
            found = true;
        }
    }
    pthread_mutex_unlock(&lock);
    return found;
}

/* A copy to the host is not run now: its destination may be a frame that has ended. */
void rbi_settle_queues(void)
{
    if (!queued_count || rbi_checked.kernel || rbi_checked.verbs || rbi_checked.own_work ||
        rbi_checked.failed)
        return;
    bool receives = false;
    rbi_checked.own_work++;
    for (const struct rbi_queued_work *queued = oldest; queued; queued = queued->next) {
        if (is_copy(&queued->work, RBI_TO_HOST)) {
            check_early_reads(queued, false);
            receives = true;
        }
    }
    rbi_checked.own_work--;
    if (!receives)
        acc_wait_all();
}

/* ---- Memory outside the engine: acc_malloc's, declare variables, and copies of arguments ---- */

static void allocated(uintptr_t address, size_t size)
{
    struct rbi_record record;
    memset(&record, 0, sizeof record);
    rbi_checked.own_work++;
    record.allocated = rbi_checked.launch ? 0 : rbi_call_site_for(rbi_program_caller());
    rbi_set_owner(RBI_OWN_MAP, address, size, rbi_record_for(&record));
    rbi_change_state(address, size, UINT8_MAX, RBI_LIVE | RBI_UNSET);
    rbi_checked.own_work--;
}

static void released(uintptr_t address, size_t size)
{
    rbi_change_state(address, size, UINT8_MAX, RBI_GONE);
}

__attribute__((constructor)) static void start(void)
{
    static const struct rbi_sim_observer observer = {.submitted = submitted,
                                                     .starting = starting,
                                                     .finished = finished,
                                                     .allocated = allocated,
                                                     .released = released};
    rbi_sim_observe(&observer);
}
