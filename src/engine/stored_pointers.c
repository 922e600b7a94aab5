/* A kernel may store a pointer to data that entered for that kernel alone:
 *
 *     particles[i].cell = &cells[k];      with no clause for `cells`
 *
 * Once the cells have left, nothing could say what that address meant. So such pointers come back
 * first, and the structures that have them keep their targets, as if they had brought them.
 * So it is with what a structure carries, as when a kernel gathers its elements in another array.
 * For named data it is enough to remember where it lay; see struct rbi_departed. */
#include "base/sort.h"
#include "engine/table/footprint.h"
#include "engine/verb.h"

#include <stdlib.h>

struct taking {
    rootball_device *device;
    struct rbi_period period;
    const struct rbi_entry *leaving; /* if not NULL, what it carries is meant instead */
    void *scope;
    const struct rbi_entry *holder; /* the last one found */
    bool has_passed_over;           /* a stored pointer that leads elsewhere */
    RBI_VECTOR(struct rbi_request) relinkings;
    char bytes[RBI_WINDOW]; /* of one window, as the device has them */
};

static bool is_within(struct rbi_period period, uint64_t birth)
{
    return period.after < birth && birth <= period.last;
}

static bool holds(const struct rbi_table *table, const struct rbi_entry *entry, uintptr_t host)
{
    return entry && ((entry->start <= host && host < entry->end) ||
                     rbi_footprint_has(table, entry->footprint, host));
}

static bool is_leaving(const struct taking *taking, struct rbi_at run)
{
    return taking->leaving ? holds(&taking->device->table, taking->leaving, rbi_at_start(run))
                           : is_within(taking->period, rbi_run_extra(run.window, run.index).birth);
}

/* Whether a structure that stays will be walked again for this pointer. */
static bool will_relink(struct taking *taking, struct rbi_at run, uintptr_t where)
{
    struct rbi_table *table = &taking->device->table;
    if (is_leaving(taking, run))
        return false;
    if (holds(table, taking->holder, where))
        return true;
    const struct rbi_entry *entry = rbi_run_entry(run.window, run.index);
    entry = entry ? entry : rbi_holder_of(table, where);
    if (!entry || !rbi_request_shape(&entry->request) ||
        !RBI_PUSH(taking->relinkings, rbi_relinking(&entry->request, taking->scope)))
        return false;
    taking->holder = entry;
    return true;
}

/* Whether the pointer leads from what stays into what inference has brought. */
static bool is_another_structs(const struct taking *taking, struct rbi_at run, struct rbi_at target)
{
    return rbi_run_is_tracked(target.window, target.index) && !is_leaving(taking, run);
}

static void take_slot(struct taking *taking, struct rbi_at run, rbi_slot *slot)
{
    const uintptr_t where = run.window->base + rbi_slot_position(*slot),
                    value = rbi_load64(taking->bytes + rbi_slot_position(*slot));
    struct rbi_at target;
    if (rbi_slot_holds(*slot, value) || !rbi_table_reverse(taking->device, value, &target))
        return;
    if (!is_leaving(taking, target) ||
        (taking->leaving && !is_another_structs(taking, run, target))) {
        taking->has_passed_over = true;
        return;
    }
    rbi_store64((void *)where, value - rbi_run_delta(target.window, target.index));
    if (!will_relink(taking, run, where))
        rbi_slot_record(slot, value);
}

static struct rbi_at run_of_slot(struct rbi_window *window, size_t slot)
{
    return (struct rbi_at){window, rbi_first_run(window, rbi_slot_position(window->slots[slot]))};
}

static bool lie_alike(struct rbi_at one, struct rbi_at other)
{
    return rbi_at_run(one)->place == rbi_at_run(other)->place &&
           rbi_run_delta(one.window, one.index) == rbi_run_delta(other.window, other.index);
}

static rootball_status take_window(struct taking *taking, struct rbi_window *window)
{
    for (size_t first = 0, end; first < window->slot_count; first = end) {
        const struct rbi_at run = run_of_slot(window, first);
        for (end = first + 1; end < window->slot_count && lie_alike(run, run_of_slot(window, end));)
            end++;
        const size_t start = rbi_slot_position(window->slots[first]);
        const struct rbi_piece piece = {(uintptr_t)taking->bytes + start,
                                        window->base + start + rbi_run_delta(window, run.index),
                                        rbi_slot_position(window->slots[end - 1]) + sizeof(void *) -
                                            start};
        const rootball_status status = rbi_copy_pieces(taking->device, RBI_TO_HOST, &piece, 1);
        if (status)
            return status;
        for (size_t slot = first; slot < end; slot++)
            take_slot(taking, run_of_slot(window, slot), &window->slots[slot]);
    }
    return ROOTBALL_OK;
}

/* Naming bytes that were there already advances the clock too. */
static bool has_brought_data(const struct rbi_table *table, struct rbi_period period)
{
    for (const struct rbi_window *window = table->windows; window; window = window->next)
        for (size_t run = 0; run < window->run_count; run++)
            if (is_within(period, rbi_run_extra(window, run).birth))
                return true;
    return false;
}

uint64_t rbi_clock(rootball_device *device)
{
    rbi_lock(device, NULL);
    const uint64_t clock = device->table.clock;
    rbi_unlock(device, ROOTBALL_OK);
    return clock;
}

/* Unlocks. */
static rootball_status take_all(rootball_device *device, struct rbi_period period,
                                const struct rbi_entry *leaving, void *scope)
{
    struct taking *taking = calloc(1, sizeof *taking);
    if (!taking)
        return rbi_unlock(device, rbi_fail_host_memory());
    taking->device = device;
    taking->period = period;
    taking->leaving = leaving;
    taking->scope = scope;
    rootball_status status = ROOTBALL_OK;
    for (struct rbi_window *window = device->table.windows; window && !status;
         window = window->next)
        status = take_window(taking, window);
    if (!status && !taking->has_passed_over)
        device->tracking.pointers_taken_after = device->tracking.kernels;
    status = rbi_unlock(device, status);
    for (size_t i = 0; i < taking->relinkings.count && !status; i++)
        status = rbi_update(device, &taking->relinkings.items[i], RBI_TO_DEVICE);
    RBI_RELEASE(taking->relinkings);
    free(taking);
    return status;
}

rootball_status rbi_take_stored_pointers(rootball_device *device, struct rbi_period period,
                                         void *scope)
{
    rbi_lock_idle(device, NULL);
    return has_brought_data(&device->table, period) ? take_all(device, period, NULL, scope)
                                                    : rbi_unlock(device, ROOTBALL_OK);
}

/* The structure at `host`, if its next exit is its last, and others stay. What is done for it takes
 * time for all that is present, which would not do for very many entries. */
static const struct rbi_entry *departing_entry(const struct rbi_table *table, const void *host)
{
    const struct rbi_entry *entry = rbi_table_entry(table, (uintptr_t)host);
    return entry && entry->footprint && entry->structured + entry->dynamic <= 1 &&
                   table->entry_count >= 2 && table->entry_count <= RBI_FEW_ENTRIES
               ? entry
               : NULL;
}

rootball_status rbi_take_pointers_into(rootball_device *device, const void *host, void *scope)
{
    rbi_lock_idle(device, NULL);
    const struct rbi_entry *entry = departing_entry(&device->table, host);
    const struct rbi_tracking *tracking = &device->tracking;
    if (!entry || entry->birth > tracking->last_kernel ||
        tracking->pointers_taken_after == tracking->kernels)
        return rbi_unlock(device, ROOTBALL_OK);
    rootball_status status = rbi_wait_for_device(device);
    return status || (status = rbi_deferred_flush(device))
               ? rbi_unlock(device, status)
               : take_all(device, (struct rbi_period){0, 0}, entry, scope);
}

/* No other run can lie between two that follow each other in one placement. */
static bool list_claim(struct rbi_table *table, const struct rbi_footprint *footprint,
                       struct rbi_range claim)
{
    struct rbi_at last = {NULL, 0};
    RBI_EACH_CLAIMED_RUN (at, table, footprint, claim) {
        const uintptr_t start = rbi_at_start(at), end = rbi_at_end(at);
        if (at.window == last.window && at.index == last.index + 1 && lie_alike(last, at))
            table->departed.carried.items[table->departed.carried.count - 1].end = end;
        else if (!RBI_PUSH(table->departed.carried,
                           (struct rbi_departure){start + rbi_run_delta(at.window, at.index), start,
                                                  end}))
            return false;
        last = at;
    }
    return true;
}

rootball_status rbi_note_departure(rootball_device *device, const void *host)
{
    struct rbi_table *table = &device->table;
    rbi_lock(device, NULL);
    const struct rbi_entry *entry = departing_entry(table, host);
    if (!entry)
        return rbi_unlock(device, ROOTBALL_OK);
    bool is_complete = true;
    for (const struct rbi_footprint *each = entry->footprint; each; each = each->older)
        for (size_t i = 0; i < each->count; i++)
            is_complete = is_complete && list_claim(table, each, each->claims[i]);
    rbi_sort_by_address(table->departed.carried.items, table->departed.carried.count,
                        sizeof *table->departed.carried.items);
    return rbi_unlock(device, is_complete ? ROOTBALL_OK : rbi_fail_host_memory());
}
