/* The verbs' frame, and the flat transfers that several of them make. */
#include "engine/verb.h"
#include "engine/plan/explain.h"
#include "shape/visit.h"

bool rbi_must_wait(struct rbi_attempt *attempt)
{
    const rootball_device *device = attempt->device;
    const struct rbi_request *request = attempt->request;
    bool unseen_work = device->guard.exposed || !(request->flags & RBI_WRAPPED);
    attempt->wants_wait = !attempt->waited && (rbi_is_queued(device, request) ||
                                               (device->backend->wait && unseen_work));
    return attempt->wants_wait;
}

rootball_status rbi_wait_for_program(rootball_device *device, const struct rbi_request *request)
{
    const struct rbi_backend *backend = device->backend;
    if (!backend->wait && !rbi_is_queued(device, request))
        return ROOTBALL_OK;
    rootball_status status = backend->bind ? backend->bind(device->self) : ROOTBALL_OK;
    if (status)
        return status;
    status = rbi_is_queued(device, request) ? backend->queue_wait(device->self, request->queue)
                                            : backend->wait(device->self, RBI_WAIT_DEFAULT_STREAM);
    if (backend->unbind)
        backend->unbind(device->self);
    return status;
}

static rootball_status run_locked(struct rbi_attempt *attempt, struct rbi_outcome *outcome,
                                  rootball_status (*step)(struct rbi_attempt *attempt))
{
    rootball_device *device = attempt->device;
    rbi_lock(device, attempt->request);
    attempt->wants_wait = false;
    rootball_status status = step(attempt);

    outcome->blocks = device->call.blocks;
    outcome->bytes = device->call.bytes;
    outcome->digest = device->call.digest;
    return rbi_unlock(device, status);
}

rootball_status rbi_run_verb(struct rbi_attempt *attempt,
                             rootball_status (*step)(struct rbi_attempt *attempt))
{
    const struct rbi_request *request = attempt->request;
    struct rbi_outcome outcome = {.verb = attempt->verb};
    rbi_observers_start(attempt->device, request, &outcome);

    struct rbi_block root;
    const char *problem =
        rbi_measure_bounds((uintptr_t)request->host, 0, request->count, request->size, &root);
    attempt->start = (uintptr_t)request->host;
    attempt->end = attempt->start + root.size;
    outcome.status = problem ? rbi_explain_root(request, ROOTBALL_ERROR_ARGUMENT, problem)
                             : run_locked(attempt, &outcome, step);
    if (!outcome.status && attempt->wants_wait) {
        attempt->waited = true;
        if (!(outcome.status = rbi_wait_for_program(attempt->device, request)))
            outcome.status = run_locked(attempt, &outcome, step);
    }
    if (outcome.status == ROOTBALL_ERROR_DEVICE || outcome.status == ROOTBALL_ERROR_MEMORY)
        rbi_explain_interrupted(attempt->device, request, outcome.status);
    outcome.only_counted = attempt->only_counted;
    rbi_observers_finish(attempt->device, request, &outcome);
    return outcome.status;
}

static void note_flat(rootball_device *device, enum rbi_direction direction, uintptr_t start,
                      uintptr_t end, uintptr_t delta)
{
    rbi_transfer_count(device, direction, 1, end - start);
    if (device->call.digested && direction == RBI_TO_DEVICE)
        device->call.digest += rbi_mix(start, rbi_hash((const void *)start, end - start));
    rbi_announce(device, (struct rbi_bytes){direction == RBI_TO_DEVICE ? RBI_SENT : RBI_RECEIVED,
                                            start, start + delta, 0, end - start});
}

static bool is_read_only(rootball_device *device, uintptr_t start, uintptr_t end)
{
    return rbi_read_only_refresh(&device->bus->read_only) &&
           rbi_read_only_overlaps(&device->bus->read_only, start, end - start);
}

rootball_status rbi_queue_flat(const struct rbi_attempt *attempt, enum rbi_direction direction,
                               uintptr_t start, uintptr_t end, uintptr_t delta)
{
    rootball_device *device = attempt->device;
    if (direction == RBI_TO_HOST && is_read_only(device, start, end))
        return ROOTBALL_OK;
    struct rbi_piece piece = direction == RBI_TO_HOST
                                 ? (struct rbi_piece){start, start + delta, end - start}
                                 : (struct rbi_piece){start + delta, start, end - start};
    rootball_status status = rbi_bind(device);
    if (status || (status = rbi_deferred_flush(device)) ||
        (status =
             device->backend->queue_copy(device->self, attempt->request->queue, direction, piece)))
        return status;
    device->totals[ROOTBALL_STAT_TRANSFERS]++;
    /* Nothing tells when it has run. */
    device->bus->read_cache.unfinished++;
    note_flat(device, direction, start, end, delta);
    return ROOTBALL_OK;
}

rootball_status rbi_fetch_flat(const struct rbi_attempt *attempt, uintptr_t start, uintptr_t end,
                               struct rbi_found found)
{
    rootball_device *device = attempt->device;
    if (!(attempt->request->flags & RBI_MORE) || found.presence != RBI_NAMED ||
        rbi_read_cache_is_possible(device, end - start) ||
        !rbi_transfer_may_wait(device, end - start) ||
        rbi_table_has_slots(&device->table, start, end) || is_read_only(device, start, end))
        return rbi_transfer_flat(device, RBI_FETCH, start, end);
    note_flat(device, RBI_TO_HOST, start, end, found.delta);
    return rbi_deferred_read(device, (struct rbi_piece){start, start + found.delta, end - start});
}

rootball_status rbi_fetch_changed(const struct rbi_attempt *attempt)
{
    rootball_device *device = attempt->device;
    rootball_status status = rbi_guard_cut(device, attempt->start, attempt->end);
    rbi_ranges ranges = {0};
    if (!status)
        status = rbi_ranges_add(&ranges, attempt->start, attempt->end, RBI_SELECT_REACHED)
                     ? rbi_transfer_ranges(device, &(struct rbi_transfer){.kind = RBI_FETCH},
                                           ranges.items, ranges.count)
                     : rbi_fail_host_memory();
    RBI_RELEASE(ranges);
    return status;
}

rootball_status rbi_expose(rootball_device *device)
{
    device->guard.exposed = true;
    return rbi_deferred_flush(device);
}

rootball_status rbi_flush(rootball_device *device)
{
    rbi_lock(device, NULL);
    return rbi_unlock(device, rbi_deferred_flush(device));
}

rootball_status rbi_before_kernel(rootball_device *device)
{
    rbi_lock(device, NULL);
    rootball_status status = rbi_deferred_flush(device);
    if (!status && device->guard.pending.count)
        status = rbi_guard_settle(device);
    device->guard.last_kernel = device->table.clock;
    device->guard.kernels++;
    device->bus->read_cache.unfinished++;
    rbi_read_cache_drop(&device->bus->read_cache, 0, SIZE_MAX);
    return rbi_unlock(device, status);
}

void rbi_after_kernel(rootball_device *device)
{
    device->bus->read_cache.unfinished--;
}

rootball_status rbi_copy(rootball_device *device, enum rbi_direction direction,
                         struct rbi_piece piece)
{
    const struct rbi_request plain = {0};
    rootball_status status = rbi_wait_for_program(device, &plain);
    if (status || (direction != RBI_TO_HOST && (status = rbi_before_kernel(device))))
        return status;
    rbi_lock(device, NULL);
    status = rbi_copy_pieces(device, direction, &piece, 1);
    if (direction != RBI_TO_HOST)
        rbi_after_kernel(device);
    return rbi_unlock(device, status);
}
