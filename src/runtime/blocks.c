/* The verbs on one block or link. Most go to the engine. Blocks in managed memory are only
 * prefetched, and those that libgomp held before this library was loaded stay libgomp's. */
#include "runtime/allocations/extents.h"
#include "runtime/allocations/heap.h"
#include "runtime/allocations/inference.h"
#include "runtime/allocations/statics.h"
#include "runtime/clauses.h"
#include "runtime/gomp/bridge.h"
#include "runtime/gomp/gomp.h"
#include "runtime/hooks.h"
#include "runtime/openacc/devices.h"
#include "runtime/openacc/queues.h"

enum owner { ENGINE, MANAGED, LIBGOMP };

struct rbi_origin rbi_acc_origin(const struct rbi_acc_job *job,
                                 const struct rootball_acc_item *item)
{
    return (struct rbi_origin){item->text, job->directive->file, job->directive->line};
}

struct rbi_extent rbi_acc_overlap(const struct rbi_entry *entry, struct rbi_extent bytes)
{
    uintptr_t start = (uintptr_t)entry->request.host;
    uintptr_t end = start + (size_t)entry->request.count * entry->request.size;
    start = start > bytes.start ? start : bytes.start;
    end = end < bytes.start + bytes.size ? end : bytes.start + bytes.size;
    return (struct rbi_extent){start, end > start ? end - start : 0};
}

static size_t size_of(const struct rbi_request *request)
{
    return (size_t)request->count * request->size;
}

static bool take_size(const struct rbi_entry *entry, void *size)
{
    *(size_t *)size = size_of(&entry->request);
    return false;
}

bool rbi_acc_is_own_entry(rootball_device *device, uintptr_t host, size_t size)
{
    size_t found = 0;
    rbi_list_entries(device, (const void *)host, size, take_size, &found);
    return found == size;
}

static enum owner owner_of_absent(uintptr_t host, size_t size)
{
    if (rbi_is_managed(host))
        return MANAGED;
    return rbi_acc_foreign_data && !rbi_acc_find_declared(host, NULL) &&
                   rbi_gomp()->acc_is_present((const void *)host, size ? size : 1)
               ? LIBGOMP
               : ENGINE;
}

/* The library and acc_map_data can put managed bytes in the table, which then has the say. */
static enum owner search_owner(const struct rbi_acc_job *job, const struct rbi_request *request)
{
    uintptr_t address;
    const enum owner owner = owner_of_absent((uintptr_t)request->host, size_of(request));
    if (owner == ENGINE ||
        rbi_find(job->device, request->host, size_of(request), 0, &address) != RBI_ABSENT)
        return ENGINE;
    return owner;
}

static inline enum owner owner_of(const struct rbi_acc_job *job, const struct rbi_request *request)
{
    return !(request->flags & RBI_UNNAMED) &&
                   (rbi_acc_foreign_data || rbi_is_managed((uintptr_t)request->host))
               ? search_owner(job, request)
               : ENGINE;
}

enum rbi_presence rbi_acc_find(rootball_device *device, uintptr_t host, size_t size, unsigned flags,
                               uintptr_t *address)
{
    const enum rbi_presence presence = rbi_find(device, (const void *)host, size, flags, address);
    const enum owner owner = presence == RBI_ABSENT ? owner_of_absent(host, size) : ENGINE;
    if (owner == ENGINE)
        return presence;
    *address = owner == MANAGED ? host : (uintptr_t)rbi_gomp()->acc_deviceptr((const void *)host);
    return RBI_NAMED;
}

/* Whether a construct's own clauses leave no member to be attached, so that its kernel's needs can
 * be met in one walk. Others may name a section that is meant to go instead of its allocation. */
static bool names_only_structs(const struct rootball_acc_directive *directive)
{
    for (size_t i = 0; i < directive->item_count; i++) {
        const struct rootball_acc_item *item = &directive->items[i];
        if (item->slot || item->rank > 1 ||
            (item->clause != ROOTBALL_ACC_IMPLICIT && item->clause != ROOTBALL_ACC_DEVICEPTR &&
             (!item->shape || item->shape == rootball_plain)))
            return false;
    }
    return true;
}

unsigned rbi_acc_habits(bool has_shape)
{
    const unsigned options =
        rbi_acc_options() &
        (has_shape ? ~0U : ROOTBALL_ACC_OPTION_DEEP_UPDATES | ROOTBALL_ACC_OPTION_DEEP_SENDS);
    return (options & ROOTBALL_ACC_OPTION_ROWS_BY_HAND ? RBI_ROWS_BY_HAND : 0U) |
           (options & ROOTBALL_ACC_OPTION_ROWS_SWAPPED ? RBI_ROWS_SWAPPED : 0U) |
           (options & ROOTBALL_ACC_OPTION_DEEP_UPDATES ? RBI_DEEP_UPDATES : 0U) |
           (options & ROOTBALL_ACC_OPTION_KERNELS_SWAP ? RBI_KERNELS_SWAP : 0U) |
           (options & ROOTBALL_ACC_OPTION_DEEP_SENDS ? RBI_DEEP_SENDS : 0U);
}

static unsigned flags_for(const struct rbi_acc_job *job, const struct rbi_acc_block *block,
                          bool has_shape)
{
    const struct rootball_acc_item *item = block->item;
    unsigned flags = job->flags | job->item_flags | RBI_MOVABLE;
    if (item->flags & (ROOTBALL_ACC_SHALLOW | ROOTBALL_ACC_ZERO)) /* zeros point nowhere */
        flags |= RBI_SHALLOW;
    if (item->clause == ROOTBALL_ACC_IMPLICIT)
        flags |= RBI_IMPLICIT;
    if (job->directive->addresses)
        flags |= RBI_FOR_KERNEL;
    if (item->flags & ROOTBALL_ACC_BACKWARD)
        flags |= RBI_BACKWARD;
    if (item->flags & ROOTBALL_ACC_DERIVED)
        flags |= RBI_DERIVED;
    if (item->flags & ROOTBALL_ACC_ALONE)
        flags |= RBI_ALONE;
    if ((item->flags & ROOTBALL_ACC_READ_ONLY) && !block->is_table)
        flags |= RBI_READ_ONLY;
    return flags | rbi_acc_habits(has_shape);
}

/* One literal is built where the caller wants it. A local would be copied there in wider loads than
 * its stores were, each of which stalls. */
static struct rbi_request request_for(const struct rbi_acc_job *job,
                                      const struct rbi_acc_block *block)
{
    const struct rootball_acc_item *item = block->item;
    rootball_shape *shape = block->is_table ? NULL : item->shape;
    const unsigned flags = flags_for(job, block, shape);
    /* What has no name has no entry that the launch could walk again. */
    const bool follows =
        (flags & RBI_UNNAMED) || (shape && item->clause != ROOTBALL_ACC_IMPLICIT &&
                                  job->directive->members && names_only_structs(job->directive));
    return (struct rbi_request){
        .host = (const void *)block->host,
        .count = block->count,
        .size = block->size,
        .first = block->first,
        .slot = item->slot,
        .scalar = !item->rank && !(item->flags & ROOTBALL_ACC_BARE),
        .shape = shape,
        .flags = flags,
        .follows = follows ? job->directive->members : 0,
        .surely_used = follows ? rbi_acc_sure_members(job->directive) | item->members : 0,
        .row_size = block->row_size,
        .rows = block->rows,
        .queue = job->queue,
        .origin = rbi_acc_origin(job, item),
        .scope = job->thread};
}

static struct rbi_request link_request(const struct rbi_acc_job *job,
                                       const struct rbi_acc_block *link)
{
    return (struct rbi_request){.host = (const void *)link->host,
                                .count = 1,
                                .size = sizeof(void *),
                                .scalar = true,
                                .flags = (job->flags & ~(unsigned)RBI_HAND_OUT) | RBI_IF_PRESENT,
                                .queue = job->queue,
                                .origin = rbi_acc_origin(job, link->item),
                                .scope = job->thread};
}

static void hold(struct rbi_acc_job *job, enum rbi_acc_held kind, const struct rbi_request *exit)
{
    if (job->flags & RBI_STRUCTURED)
        *RBI_APPEND(job->thread->holds) = (struct rbi_acc_hold){kind, *exit};
}

static void wait_for_queue(struct rbi_acc_job *job)
{
    rbi_acc_wait(job->thread, job->queue, RBI_NO_QUEUE);
}

static void prefetch(const struct rbi_acc_job *job, uintptr_t start, size_t size,
                     enum rbi_direction direction)
{
    struct rbi_accelerator *accelerator = rbi_accelerator_of(job->device);
    void *before = rbi_accelerator_enter(accelerator);
    rbi_managed_prefetch(start, size, direction,
                         rbi_accelerator_queue(accelerator, job->queue)->handle);
    rbi_accelerator_leave(before);
}

static bool may_overtake(const struct rbi_acc_job *job)
{
    return job->thread->has_queued && job->queue == RBI_NO_QUEUE;
}

static bool arrives_late(const struct rbi_acc_job *job, const struct rbi_request *request,
                         rootball_status status)
{
    return status == ROOTBALL_ERROR_ABSENT &&
           rbi_acc_follow_late(job->thread, job->device, (uintptr_t)request->host,
                               request->origin.text);
}

static rootball_status update_in_engine(const struct rbi_acc_job *job,
                                        const struct rbi_request *request,
                                        enum rbi_direction direction)
{
    const rootball_status status = rbi_update(job->device, request, direction);
    return arrives_late(job, request, status) ? rbi_update(job->device, request, direction)
                                              : status;
}

/* ---- Update ---- */

static void update_owned(struct rbi_acc_job *job, struct rbi_request request,
                         enum rbi_direction direction)
{
    const bool to_host = direction == RBI_TO_HOST;
    if (may_overtake(job))
        rbi_acc_drain_queues(job->thread);
    switch (owner_of(job, &request)) {
    case MANAGED:
        prefetch(job, (uintptr_t)request.host, size_of(&request), direction);
        break;
    case LIBGOMP:
        wait_for_queue(job);
        (to_host ? rbi_gomp()->acc_update_self : rbi_gomp()->acc_update_device)(request.host,
                                                                                size_of(&request));
        break;
    default:
        request.flags |= to_host ? RBI_MORE : 0;
        job->must_flush |= to_host;
        rbi_acc_refuse_second_copy(job->device, &request);
        rbi_acc_require(update_in_engine(job, &request, direction), &request.origin);
    }
}

void rbi_acc_send(struct rbi_acc_job *job, const struct rbi_acc_block *block)
{
    update_owned(job, request_for(job, block), RBI_TO_DEVICE);
}

void rbi_acc_fetch(struct rbi_acc_job *job, const struct rbi_acc_block *block)
{
    update_owned(job, request_for(job, block), RBI_TO_HOST);
}

void rbi_acc_fetch_at_end(struct rbi_acc_job *job, const struct rbi_acc_block *block)
{
    const struct rbi_request request = request_for(job, block);
    hold(job, RBI_ACC_FETCH, &request);
}

void rbi_acc_refresh(struct rbi_acc_job *job, const struct rbi_acc_block *block)
{
    const struct rbi_request request = request_for(job, block);
    if (job->queue == RBI_NO_QUEUE)
        rbi_acc_drain_queues(job->thread);
    if (!(request.flags & RBI_SHALLOW))
        rbi_acc_require(rbi_refresh_links(job->device, &request), &request.origin);
}

/* ---- Entry ---- */

static rootball_status enter_owned(struct rbi_acc_job *job, const struct rbi_request *request,
                                   struct rbi_entered *entered)
{
    const uintptr_t host = (uintptr_t)request->host;
    switch (owner_of(job, request)) {
    case MANAGED:
        if (!(request->flags & (RBI_PRESENT | RBI_IF_PRESENT)))
            prefetch(job, host, size_of(request), RBI_TO_DEVICE);
        *entered = (struct rbi_entered){host, job->copies_back, NULL};
        return ROOTBALL_OK;
    case LIBGOMP:
        *entered = (struct rbi_entered){
            (uintptr_t)rbi_gomp()->acc_create(request->host, size_of(request)), true, NULL};
        return ROOTBALL_OK;
    default:
        rbi_acc_refuse_second_copy(job->device, request);
        if (may_overtake(job) && !(request->flags & (RBI_PRESENT | RBI_IF_PRESENT)) &&
            rbi_find(job->device, request->host, size_of(request), 0, &entered->address) !=
                RBI_NAMED)
            rbi_acc_drain_queues(job->thread);
        return rbi_enter(job->device, request, entered);
    }
}

/* A table is always sent, for its null rows; and so are gaps, since they come back. */
rootball_status rbi_acc_try_enter(struct rbi_acc_job *job, const struct rbi_acc_block *block)
{
    struct rbi_request request = request_for(job, block);
    struct rbi_entered entered = {0};
    if (block->is_table || block->has_gaps)
        request.flags |= RBI_COPY;
    rootball_status status = enter_owned(job, &request, &entered);
    if (arrives_late(job, &request, status))
        status = enter_owned(job, &request, &entered);
    job->address = status == ROOTBALL_OK ? entered.address : 0;
    if (status != ROOTBALL_OK || !entered.counted)
        return status;
    request.handle = entered.handle;
    request.flags &= ~(unsigned)(RBI_COPY | RBI_PRESENT | RBI_HAND_OUT);
    if (job->copies_back && !(block->is_table && rbi_acc_is_read_only(block->host)))
        request.flags |= RBI_COPY;
    hold(job, RBI_ACC_DATA, &request);
    return ROOTBALL_OK;
}

void rbi_acc_enter(struct rbi_acc_job *job, const struct rbi_acc_block *block)
{
    const struct rbi_origin origin = rbi_acc_origin(job, block->item);
    rbi_acc_require(rbi_acc_try_enter(job, block), &origin);
    if (job->directive->construct < ROOTBALL_ACC_PARALLEL && !(job->item_flags & RBI_IF_PRESENT))
        rbi_acc_note_data_directive();
}

/* The kernel reads a managed pointer itself, so there is no copy of it to change. */
static bool is_managed_link(const struct rbi_acc_job *job, const struct rbi_request *request)
{
    if (!rbi_is_managed((uintptr_t)request->host) || owner_of(job, request) != MANAGED)
        return false;
    const uintptr_t target = *(const uintptr_t *)request->host;
    if (target && !rbi_is_managed(target) && !rbi_acc_is_device_address(job->device, target))
        rbi_log(ROOTBALL_SEVERITY_WARNING,
                "%s:%d: %s is kept in managed memory but points outside it, where a kernel cannot "
                "follow\n  fix: allocate its target on the heap",
                request->origin.file ? request->origin.file : "?", request->origin.line,
                request->origin.text);
    return true;
}

void rbi_acc_attach(struct rbi_acc_job *job, const struct rbi_acc_block *block)
{
    const struct rbi_request request = link_request(job, block);
    if (is_managed_link(job, &request))
        return;
    rbi_acc_require(rbi_attach(job->device, &request, block->first), &request.origin);
    hold(job, RBI_ACC_LINK, &request);
}

/* ---- Exit ---- */

static void exit_from_libgomp(const struct rbi_request *request)
{
    const struct rbi_gomp *gomp = rbi_gomp();
    const bool finalize = request->flags & RBI_FINALIZE;
    if (request->flags & RBI_COPY)
        (finalize ? gomp->acc_copyout_finalize : gomp->acc_copyout)(request->host,
                                                                    size_of(request));
    else
        (finalize ? gomp->acc_delete_finalize : gomp->acc_delete)(request->host, size_of(request));
}

struct counts {
    uint64_t structured, dynamic;
};

static bool take_counts(const struct rbi_entry *entry, void *counts)
{
    *(struct counts *)counts = (struct counts){entry->structured, entry->dynamic};
    return false;
}

static struct counts counts_at(const struct rbi_acc_job *job, uintptr_t host)
{
    struct counts counts = {0};
    rbi_list_entries(job->device, (const void *)host, 1, take_counts, &counts);
    return counts;
}

bool rbi_acc_exit_only_counts(const struct rbi_acc_job *job, uintptr_t host)
{
    const struct counts counts = counts_at(job, host);
    return counts.structured + counts.dynamic > 1 && !(job->flags & RBI_FINALIZE);
}

bool rbi_acc_exits_end(const struct rbi_acc_job *job, uintptr_t host, uint64_t exits)
{
    const struct counts counts = counts_at(job, host);
    return !counts.structured && counts.dynamic &&
           (counts.dynamic <= exits || (job->flags & RBI_FINALIZE));
}

static void exit_owned(struct rbi_acc_job *job, struct rbi_request *request)
{
    const bool copies = request->flags & RBI_COPY;
    switch (owner_of(job, request)) {
    case MANAGED:
        if (copies && may_overtake(job))
            rbi_acc_drain_queues(job->thread);
        if (copies)
            prefetch(job, (uintptr_t)request->host, size_of(request), RBI_TO_HOST);
        break;
    case LIBGOMP:
        wait_for_queue(job);
        exit_from_libgomp(request);
        break;
    default:
        if (may_overtake(job) && !rbi_acc_exit_only_counts(job, (uintptr_t)request->host))
            rbi_acc_drain_queues(job->thread);
        request->flags |= RBI_IF_PRESENT | RBI_MORE;
        job->must_flush |= copies;
        rbi_acc_require(rbi_exit(job->device, request), &request->origin);
    }
}

/* Kernels may have stored pointers into what this structure carries. */
static void prepare_departure(const struct rbi_acc_job *job, const struct rbi_request *exit)
{
    if (!(exit->flags & RBI_FOR_KERNEL) && rbi_relies_on_inference(job->device))
        rbi_acc_require(rbi_take_pointers_into(job->device, exit->host, job->thread),
                        &exit->origin);
    rbi_acc_require(rbi_note_departure(job->device, exit->host), &exit->origin);
}

void rbi_acc_exit(struct rbi_acc_job *job, const struct rbi_acc_block *block)
{
    struct rbi_request request = request_for(job, block);
    if (block->is_table)
        request.flags &= ~(unsigned)RBI_COPY;
    if (job->thread->has_stored_pointers && rbi_request_shape(&request))
        prepare_departure(job, &request);
    exit_owned(job, &request);
}

void rbi_acc_detach(struct rbi_acc_job *job, const struct rbi_acc_block *block)
{
    const struct rbi_request request = link_request(job, block);
    rbi_acc_require(rbi_detach(job->device, &request), &request.origin);
}

static bool has_pointers(const struct rbi_acc_hold *held)
{
    return held->kind == RBI_ACC_DATA && held->exit.shape && held->exit.shape != rootball_plain &&
           !(held->exit.flags & RBI_SHALLOW);
}

/* After swaps, `copy(g.u[0:n]) create(g.v[0:n])` has its result in the buffer that it created. */
static void copy_out_swapped_in(const struct rbi_acc_job *job, size_t first)
{
    struct rbi_acc_hold *const holds = job->thread->holds.items + first,
                               *const end = job->thread->holds.items + job->thread->holds.count;
    const void *done = NULL; /* a table's rows all have one slot */
    for (const struct rbi_acc_hold *held = holds; held < end; held++) {
        const struct rbi_request *exit = &held->exit;
        if (held->kind != RBI_ACC_DATA || !(exit->flags & RBI_COPY) || !exit->slot ||
            exit->slot == done ||
            !rbi_acc_extent(job->thread, (uintptr_t)(done = exit->slot), 1,
                            &(struct rbi_extent){0}))
            continue;
        const uintptr_t pointer = *(const uintptr_t *)exit->slot;
        const void *partner = NULL;
        for (const struct rbi_acc_hold *other = holds;
             other < end && pointer != rbi_request_base(exit); other++)
            if (other->kind == RBI_ACC_DATA && other->exit.slot && other->exit.slot != exit->slot &&
                rbi_request_base(&other->exit) == pointer)
                partner = other->exit.slot;
        for (struct rbi_acc_hold *other = holds; partner && other < end; other++)
            if (other->kind == RBI_ACC_DATA && other->exit.slot == partner)
                other->exit.flags |= RBI_COPY;
    }
}

/* In reverse, so that the clause that brought some data is the one that takes it away. A link goes
 * after its target. */
void rbi_acc_release_holds(struct rbi_acc_job *job, size_t first)
{
    struct rbi_acc_thread *thread = job->thread;
    if (!job->directive->addresses && rbi_relies_on_inference(job->device))
        copy_out_swapped_in(job, first);
    /* Of those with pointers that a kernel may have changed. After a data region, any may follow.
     */
    size_t last_to_return = thread->has_stored_pointers ? first : thread->holds.count;
    while (last_to_return < thread->holds.count &&
           !(has_pointers(&thread->holds.items[last_to_return]) &&
             (thread->holds.items[last_to_return].exit.flags & RBI_COPY)))
        last_to_return++;
    for (size_t i = thread->holds.count; i > first; i--) {
        struct rbi_acc_hold *held = &thread->holds.items[i - 1];
        if ((i - 1 > last_to_return ||
             (thread->has_stored_pointers && !job->directive->addresses)) &&
            has_pointers(held))
            prepare_departure(job, &held->exit);
        if (held->kind == RBI_ACC_DATA)
            exit_owned(job, &held->exit);
        else if (held->kind == RBI_ACC_FETCH)
            update_owned(job, held->exit, RBI_TO_HOST);
    }
    for (size_t i = first; i < thread->holds.count; i++) {
        const struct rbi_acc_hold *held = &thread->holds.items[i];
        if (held->kind == RBI_ACC_LINK)
            rbi_acc_require(rbi_detach(job->device, &held->exit), &held->exit.origin);
    }
    thread->holds.count = first;
}
