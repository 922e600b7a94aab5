/* A clause may name a struct that another structure has brought already. The program need not know
 * that, so the struct's data moves as if it were absent, and the later write wins. */
#include "engine/plan/plan.h"
#include "engine/table/pointers.h"
#include "engine/transfer/overwrites.h"
#include "engine/verb.h"

typedef rootball_status range_visit(rootball_device *device, uintptr_t start, uintptr_t end);

/* Whether no other present bytes lie between a segment and the next. */
static bool adjoins_next(const struct rbi_part *part, size_t k)
{
    const size_t run = rbi_first_run(part->window, part->segments[k].last + (size_t)1);
    return run == part->window->run_count ||
           part->window->runs[run].start >= part->segments[k + 1].start ||
           part->segments[k].last + 1 == part->segments[k + 1].start;
}

/* What a walk reaches, in few calls: there may be millions of blocks. */
static rootball_status each_range(rootball_device *device, const struct rbi_request *request,
                                  enum rbi_stop stop, range_visit *visit)
{
    struct rbi_plan plan = {.device = device, .request = request, .stop = stop};
    rootball_status status = rbi_plan_make(&plan);
    for (size_t i = 0; !status && i < plan.parts.count; i++) {
        const struct rbi_part *part = plan.parts.items[i];
        for (size_t first = 0, k = 0; !status && part->window && k < part->segment_count; k++) {
            if (stop != RBI_STOP_AT_PRESENT && k + 1 < part->segment_count && adjoins_next(part, k))
                continue;
            status = visit(device, part->base + part->segments[first].start,
                           part->base + part->segments[k].last + 1);
            first = k + 1;
        }
    }
    for (size_t i = 0; !status && i < plan.overlaps.count; i++) {
        const struct rbi_overlap *overlap = &plan.overlaps.items[i];
        status = visit(device, overlap->anchor,
                       rbi_slice_end(&device->table, overlap->anchor,
                                     overlap->allocation.start + overlap->allocation.size));
    }
    rbi_plan_discard(&plan);
    return status;
}

/* Whole walks from each of very many such structs would take quadratic time. */
static bool may_walk_all(const rootball_device *device)
{
    return device->table.borrowers <= RBI_FEW_ENTRIES;
}

static rootball_status note_stale(rootball_device *device, uintptr_t start, uintptr_t end)
{
    /* Objects that were not walked may have pointers to what is absent. */
    if (!may_walk_all(device) && rbi_table_has_slots(&device->table, start, end))
        return ROOTBALL_OK;
    return rbi_note_stale(device, (struct rbi_extent){start, end - start}) ? ROOTBALL_OK
                                                                           : rbi_fail_host_memory();
}

static rootball_status send_behind(struct rbi_attempt *attempt)
{
    rootball_device *device = attempt->device;
    const struct rbi_request *request = attempt->request;
    const bool walks_all = may_walk_all(device);
    rootball_status status =
        walks_all ? rbi_update_behind(device, request, RBI_TO_DEVICE) : ROOTBALL_OK;
    if (!status)
        status = each_range(device, request, walks_all ? RBI_STOP_NOWHERE : RBI_STOP_AT_PRESENT,
                            note_stale);
    return status ? status : rbi_send_stale(device);
}

rootball_status rbi_send_behind_carried(rootball_device *device, const struct rbi_request *root)
{
    const struct rbi_request request = rbi_relinking(root, root->scope);
    struct rbi_attempt attempt = {
        .device = device, .request = &request, .verb = RBI_VERB_UPDATE_DEVICE};
    return rbi_run_verb(&attempt, send_behind);
}

rootball_status rbi_fetch_behind_carried(rootball_device *device, const struct rbi_entry *entry,
                                         void *scope)
{
    const struct rbi_request request = rbi_relinking(&entry->request, scope);
    return entry->birth <= device->tracking.last_kernel
               ? each_range(device, &request, RBI_STOP_AT_ONCE_NAMED, rbi_fetch_later_stores)
               : ROOTBALL_OK;
}
