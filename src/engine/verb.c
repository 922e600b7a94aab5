/* The verbs' frame, and the flat transfers that several of them make. */
#include "engine/verb.h"
#include "engine/plan/explain.h"
#include "engine/transfer/baselines.h"
#include "shape/visit.h"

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

/* Why a step has not run to its end. */
enum obstacle { NO_OBSTACLE, EXCLUDED, IN_COMPANY };

static inline enum obstacle try_step(struct rbi_attempt *attempt, struct rbi_outcome *outcome,
                                     rbi_step *step)
{
    rootball_device *device = attempt->device;
    if (attempt->waited)
        rbi_lock_idle(device, attempt->request);
    else
        rbi_lock(device, attempt->request);
    attempt->wants_wait = false;
    device->call.has_company = rbi_has_company(device);
    const bool is_excluded = rbi_is_excluded(device);
    const rootball_status status = is_excluded ? ROOTBALL_OK : step(attempt);
    const bool restarts = device->call.restarts;

    outcome->blocks += device->call.blocks;
    outcome->bytes += device->call.bytes;
    outcome->digest += device->call.digest;
    outcome->status = rbi_unlock(device, restarts ? ROOTBALL_OK : status);
    return is_excluded ? EXCLUDED : restarts ? IN_COMPANY : NO_OBSTACLE;
}

static void overcome(enum obstacle obstacle, struct rbi_attempt *attempt,
                     struct rbi_outcome *outcome, rbi_step *step)
{
    if (obstacle == NO_OBSTACLE)
        return;
    rbi_begin_exclusive(attempt->device);
    while (obstacle != NO_OBSTACLE && !outcome->status &&
           (obstacle == EXCLUDED || !(outcome->status = rbi_wait_until_alone(attempt->device))))
        obstacle = try_step(attempt, outcome, step);
    rbi_end_exclusive(attempt->device);
}

/* All that can follow a first try which did not settle the matter. */
__attribute__((noinline)) static void try_again(enum obstacle obstacle, struct rbi_attempt *attempt,
                                                struct rbi_outcome *outcome, rbi_step *step)
{
    overcome(obstacle, attempt, outcome, step);
    if (!outcome->status && attempt->wants_wait) {
        attempt->waited = true;
        if (!(outcome->status = rbi_wait_for_program(attempt->device, attempt->request)))
            overcome(try_step(attempt, outcome, step), attempt, outcome, step);
    }
    if (outcome->status == ROOTBALL_ERROR_DEVICE || outcome->status == ROOTBALL_ERROR_MEMORY)
        rbi_explain_interrupted(attempt->device, attempt->request, outcome->status);
}

rootball_status rbi_run_verb(struct rbi_attempt *attempt, rbi_step *step)
{
    const struct rbi_request *request = attempt->request;
    struct rbi_outcome outcome = {.verb = attempt->verb};
    if (rbi_is_observed())
        rbi_observers_start(attempt->device, request, &outcome);

    struct rbi_block root;
    const char *problem =
        rbi_measure_bounds((uintptr_t)request->host, 0, request->count, request->size, &root);
    attempt->start = (uintptr_t)request->host;
    attempt->end = attempt->start + root.size;
    if (problem) {
        outcome.status = rbi_explain_root(request, ROOTBALL_ERROR_ARGUMENT, problem);
    } else {
        const enum obstacle obstacle = try_step(attempt, &outcome, step);
        if (obstacle != NO_OBSTACLE || outcome.status || attempt->wants_wait)
            try_again(obstacle, attempt, &outcome, step);
    }
    if (rbi_is_observed()) {
        outcome.only_counted = attempt->only_counted;
        rbi_observers_finish(attempt->device, request, &outcome);
    }
    return outcome.status;
}

static void note_flat(rootball_device *device, enum rbi_direction direction, uintptr_t start,
                      uintptr_t end, uintptr_t delta)
{
    for (uintptr_t base = rbi_window_base(start); base < end; base += RBI_WINDOW) {
        struct rbi_window *window = rbi_table_window(&device->table, base);
        if (window && window->marks)
            rbi_marks_clear(&window->marks, RBI_MAX(start, base) - base,
                            RBI_MIN(end - base, RBI_WINDOW));
    }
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
    struct rbi_entry *entry = rbi_table_entry(&device->table, start);
    if (entry && entry->is_watched)
        entry->is_watched = direction == RBI_TO_DEVICE && rbi_watch(device, start, end, true);
    if (entry && entry->spares_host_fields && !rbi_watch(device, start, end, false))
        return rbi_fail_host_memory();
    note_flat(device, direction, start, end, delta);
    return ROOTBALL_OK;
}

rootball_status rbi_fetch_flat(const struct rbi_attempt *attempt, uintptr_t start, uintptr_t end,
                               struct rbi_found found)
{
    rootball_device *device = attempt->device;
    const bool may_be_cached = rbi_read_cache_is_possible(device, end - start);
    if (found.presence != RBI_NAMED || found.entry->is_watched || found.entry->spares_host_fields ||
        !(may_be_cached ||
          ((attempt->request->flags & RBI_MORE) && rbi_transfer_may_wait(device, end - start))) ||
        rbi_table_has_slots(&device->table, start, end) || is_read_only(device, start, end) ||
        (may_be_cached && !rbi_read_cache_suits(device, end - start)))
        return rbi_transfer_flat(device, RBI_FETCH, start, end);
    /* Setting up a transfer would cost several times what so small a block does. */
    const struct rbi_piece piece = {start, start + found.delta, end - start};
    note_flat(device, RBI_TO_HOST, start, end, found.delta);
    return may_be_cached ? rbi_read_cache_read(device, &piece, 1)
                         : rbi_deferred_read(device, piece);
}

rootball_status rbi_flush(rootball_device *device)
{
    rbi_lock(device, NULL);
    return rbi_unlock(device, rbi_deferred_flush(device));
}

rootball_status rbi_write_pointer(rootball_device *device, struct rbi_at at, uintptr_t where,
                                  uintptr_t value)
{
    struct rbi_piece piece = {where + rbi_run_delta(at.window, at.index), (uintptr_t)&value,
                              sizeof value};
    const rootball_status status = rbi_transfer_may_wait(device, sizeof value)
                                       ? rbi_deferred_write(device, &piece, 1)
                                       : rbi_copy_pieces(device, RBI_TO_DEVICE, &piece, 1);
    if (status)
        return status;
    rbi_twin_store(at.window, where, value);
    if (device->call.watched)
        rbi_announce(device, (struct rbi_bytes){RBI_SENT, where, piece.to, 0, sizeof value});
    return ROOTBALL_OK;
}
