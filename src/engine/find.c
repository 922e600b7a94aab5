/* Questions about the table, for callers that do not hold the lock. */
#include "engine/table/pointers.h"
#include "engine/transfer/tracking.h"
#include "engine/verb.h"

#include <stdlib.h>

enum rbi_presence rbi_find(rootball_device *device, const void *host, size_t size, unsigned flags,
                           uintptr_t *address)
{
    uintptr_t start = (uintptr_t)host;
    if ((start | size) >> RBI_ADDRESS_BITS)
        return RBI_ABSENT;
    rbi_lock(device, NULL);
    struct rbi_at at;
    if (!size && !rbi_table_run(&device->table, start, &at))
        start -= start != 0;
    uintptr_t end = start + size + !size;
    struct rbi_found found = rbi_table_find(&device->table, start, end);
    rootball_status status = ROOTBALL_OK;
    if (found.presence >= RBI_CARRIED && address)
        *address = (uintptr_t)host + found.delta;
    if (found.presence >= RBI_CARRIED && rbi_is_exclusive(device))
        rbi_note_uncounted_use(device, found);
    if (found.presence >= RBI_CARRIED && (flags & RBI_HAND_OUT))
        status = rbi_expose(device, start, end);
    /* Nobody can be told through the result, and the next transfer meets the same failure. */
    rbi_conclude(rbi_unlock(device, status), NULL);
    return found.presence;
}

bool rbi_lies_among_pointers(rootball_device *device, const void *host)
{
    struct rbi_at at;
    rbi_lock(device, NULL);
    const bool found = rbi_table_run_near(&device->table, (uintptr_t)host, &at) &&
                       rbi_table_has_slots(&device->table, rbi_at_start(at), rbi_at_end(at));
    rbi_unlock(device, ROOTBALL_OK);
    return found;
}

uintptr_t rbi_find_biased_target(rootball_device *device, uintptr_t pointer)
{
    const struct rbi_table *table = &device->table;
    uintptr_t target = 0;
    size_t looks = 0;
    rbi_lock(device, NULL);
    for (const struct rbi_window *window = table->has_biases ? table->windows : NULL;
         window && !target && looks++ < RBI_LAUNCH_LOOKS; window = window->next)
        for (size_t i = 0;
             window->slot_extras && i < window->slot_count && !target && looks++ < RBI_LAUNCH_LOOKS;
             i++) {
            const ptrdiff_t bias = window->slot_extras[i].bias;
            const uintptr_t value =
                bias && bias != -1 ? rbi_table_translate(table, pointer, bias) : pointer;
            if (value != pointer && rbi_slot_holds(window->slots[i], value))
                target = pointer + (uintptr_t)bias;
        }
    rbi_unlock(device, ROOTBALL_OK);
    return target;
}

bool rbi_can_join_at(rootball_device *device, const void *host)
{
    const uintptr_t seam = (uintptr_t)host;
    rbi_lock(device, NULL);
    const bool can =
        rbi_table_find(&device->table, seam - 1, seam + 1).presence == RBI_PARTLY_PRESENT &&
        rbi_table_can_join(&device->table, seam - 1, seam + 1);
    rbi_unlock(device, ROOTBALL_OK);
    return can;
}

bool rbi_is_brought_by_other(rootball_device *device, uintptr_t host, const void *root)
{
    const struct rbi_table *table = &device->table;
    struct rbi_at at;
    rbi_lock(device, NULL);
    const struct rbi_entry *own = rbi_table_entry(table, (uintptr_t)root), *other = NULL;
    if (own && !own->borrows && rbi_table_run(table, host, &at) &&
        rbi_run_is_tracked(at.window, at.index) && !rbi_footprint_has(table, own->footprint, host))
        other = table->entries;
    while (other && ((other->request.flags & RBI_IMPLICIT) ||
                     !rbi_footprint_has(table, other->footprint, host)))
        other = other->next;
    rbi_unlock(device, ROOTBALL_OK);
    return other;
}

bool rbi_is_known_carried(rootball_device *device, const void *host, void *scope)
{
    struct rbi_table *table = &device->table;
    uintptr_t start = (uintptr_t)host, end = start + 1;
    rbi_lock(device, NULL);
    const struct rbi_known_pointer *known = rbi_find_pointer(table, start, NULL);
    rbi_table_widen(table, &start, &end);
    const bool is_pointed_at =
        known ? !known->footprint->implicit && !rbi_is_taken_out(table, (uintptr_t)host, scope)
              : !table->leftovers && !rbi_next_pointer(table, start, end);
    const bool can_settle =
        is_pointed_at && !device->tracking.launching && !device->tracking.queued;
    rbi_conclude(rbi_unlock(device, can_settle ? rbi_settle_reliance(device) : ROOTBALL_OK), NULL);
    return is_pointed_at && rbi_may_rely_on_inference(device);
}

uintptr_t rbi_find_host(rootball_device *device, uintptr_t address)
{
    rbi_lock(device, NULL);
    struct rbi_at at;
    uintptr_t host =
        rbi_table_reverse(device, address, &at) ? address - rbi_run_delta(at.window, at.index) : 0;
    rbi_unlock(device, ROOTBALL_OK);
    return host;
}

uint64_t rbi_layout_version(rootball_device *device)
{
    rbi_lock(device, NULL);
    const uint64_t version = device->table.clock + device->table.dropped + device->table.moves;
    rbi_unlock(device, ROOTBALL_OK);
    return version;
}

void rbi_list_runs(rootball_device *device,
                   void (*each)(struct rbi_extent host, uintptr_t shift, void *context),
                   void *context)
{
    rbi_lock(device, NULL);
    for (struct rbi_window *window = device->table.windows; window; window = window->next)
        for (struct rbi_at at = {window, 0}; at.index < window->run_count; at.index++)
            each((struct rbi_extent){rbi_at_start(at), rbi_at_end(at) - rbi_at_start(at)},
                 rbi_run_delta(window, at.index), context);
    rbi_unlock(device, ROOTBALL_OK);
}

static int by_host(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct rbi_entry *)left)->request.host;
    uintptr_t b = (uintptr_t)((const struct rbi_entry *)right)->request.host;
    return (a > b) - (a < b);
}

static void list_sorted(rootball_device *device, uintptr_t start, uintptr_t end,
                        bool (*each)(const struct rbi_entry *entry, void *context), void *context)
{
    RBI_VECTOR(struct rbi_entry) copies = {0};
    rbi_lock(device, NULL);
    for (const struct rbi_entry *entry = device->table.entries; entry; entry = entry->next)
        if (entry->start < entry->end && entry->start < end && start < entry->end &&
            !RBI_PUSH(copies, *entry))
            break;
    rbi_unlock(device, ROOTBALL_OK);
    if (copies.count)
        qsort(copies.items, copies.count, sizeof *copies.items, by_host);
    for (size_t i = 0; i < copies.count && each(&copies.items[i], context); i++)
        continue;
    RBI_RELEASE(copies);
}

static bool next_entry(rootball_device *device, uintptr_t start, uintptr_t end,
                       struct rbi_entry *copy)
{
    const struct rbi_entry *entry = NULL;
    rbi_lock(device, NULL);
    RBI_EACH_RUN (at, &device->table, start, end)
        if ((entry = rbi_run_entry(at.window, at.index)))
            break;
    if (entry)
        *copy = *entry;
    rbi_unlock(device, ROOTBALL_OK);
    return entry;
}

void rbi_list_entries(rootball_device *device, const void *host, size_t size,
                      bool (*each)(const struct rbi_entry *entry, void *context), void *context)
{
    uintptr_t start = (uintptr_t)host, end = start + RBI_MIN(size, UINTPTR_MAX - start);
    /* Stepping through the windows of so large a range would take longer than sorting the entries.
     */
    if (size >> 36) {
        list_sorted(device, start, end, each, context);
        return;
    }
    struct rbi_entry entry;
    while (start < end && next_entry(device, start, end, &entry) && each(&entry, context))
        start = rbi_request_end(&entry.request);
}
