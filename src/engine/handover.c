/* Data changes hands when the host points one present structure at another's. A footprint then no
 * longer says what the program takes for that structure's data, which an exit must know. */
#include "engine/changes.h"
#include "engine/plan/plan.h"
#include "engine/table/pointers.h"
#include "engine/transfer/overwrites.h"
#include "shape/visit.h"

/* The host address of the tracked bytes at this device address, or 0. */
static uintptr_t tracked_at(rootball_device *device, uintptr_t address)
{
    struct rbi_at at;
    return address && rbi_table_reverse(device, address, &at) &&
                   rbi_run_is_tracked(at.window, at.index)
               ? rbi_at_start(at)
               : 0;
}

static uintptr_t new_target(const struct rbi_comparison *comparison, struct rbi_change change)
{
    const uintptr_t pointer = rbi_load64((const void *)change.where);
    struct rbi_at at;
    struct rbi_extent allocation;
    const struct rbi_table *table = &comparison->device->table;
    if (change.value == pointer)
        return 0;
    if (rbi_table_run(table, pointer, &at) ||
        !rbi_infer_extent(comparison->object->scope, pointer, 0, 1, &allocation))
        return pointer;
    return allocation.start;
}

void rbi_note_handovers(struct rbi_comparison *comparison, struct rbi_entry *entry)
{
    if (rbi_is_permutation(comparison))
        return;
    for (size_t i = 0; i < comparison->changes.count; i++)
        rbi_note_buffer(comparison, *comparison->changes.items[i].slot & RBI_SLOT_VALUE_MASK, NULL);
    for (size_t i = 0; i < comparison->changes.count; i++) {
        const struct rbi_change change = comparison->changes.items[i];
        const uintptr_t target = new_target(comparison, change);
        if (*change.slot & RBI_SLOT_VALUE_MASK)
            rbi_note_buffer(comparison, change.value, entry);
        entry->has_taken_over |=
            target && !rbi_footprint_has(&comparison->device->table, entry->footprint, target);
        entry->has_let_go |=
            tracked_at(comparison->device, *change.slot & RBI_SLOT_VALUE_MASK) != 0;
    }
}

static void compare_entry(struct rbi_comparison *comparison, const struct rbi_entry *entry)
{
    if (!(entry->request.flags & RBI_TRACKED) || !(entry->footprint || entry->borrows) ||
        (entry->request.flags & RBI_UNNAMED) ||
        rbi_is_dangling(comparison->object->scope, entry->start))
        return;
    rbi_compare_sample(comparison);
    rbi_compare_swapped(comparison, entry);
}

bool rbi_has_moved_links(rootball_device *device, struct rbi_entry *entry, void *scope)
{
    if (!entry->footprint)
        return false;
    const struct rbi_request root = rbi_relinking(&entry->request, scope);
    struct rbi_comparison comparison = {.device = device, .object = &root};
    compare_entry(&comparison, entry);
    rbi_note_handovers(&comparison, entry);
    rbi_end_comparison(&comparison);
    return comparison.has_moved;
}

void rbi_note_all_handovers(rootball_device *device, void *scope)
{
    for (struct rbi_entry *entry = device->table.entries; entry; entry = entry->next)
        rbi_has_moved_links(device, entry, scope);
}

bool rbi_may_have_changed_hands(const rootball_device *device, const struct rbi_entry *entry)
{
    return (entry->request.flags & (RBI_TRACKED | RBI_FOR_KERNEL)) == RBI_TRACKED &&
           device->table.entry_count <= RBI_FEW_ENTRIES &&
           entry->birth <= device->tracking.last_kernel;
}

/* Whether a clause has named it by a member of a struct that is still present. */
static bool is_part_of_another(const struct rbi_table *table, const struct rbi_entry *entry)
{
    struct rbi_slot_at at;
    return entry->request.slot && rbi_table_slot(table, (uintptr_t)entry->request.slot, &at);
}

bool rbi_may_be_wanted(rootball_device *device, const struct rbi_entry *entry, void *scope)
{
    const struct rbi_table *table = &device->table;
    if (!entry->footprint || !(entry->request.flags & RBI_TRACKED) ||
        entry->birth > device->tracking.last_kernel)
        return false;
    if (table->by_hand && entry->footprint->pointers.count &&
        rbi_has_deferred_pointer(table, entry->start))
        return true;
    if (is_part_of_another(table, entry) || rbi_carries_left_member(table, entry))
        return true;
    if (!rbi_may_have_changed_hands(device, entry))
        return entry->swapped.count && !(entry->request.flags & RBI_FOR_KERNEL);
    bool is_wanted = false;
    for (const struct rbi_entry *other = table->entries; other && !is_wanted; other = other->next) {
        if (other == entry || !(other->footprint || other->borrows))
            continue;
        const struct rbi_request root = rbi_relinking(&other->request, scope);
        struct rbi_comparison comparison = {.device = device, .object = &root};
        compare_entry(&comparison, other);
        for (size_t i = 0; i < comparison.changes.count; i++)
            is_wanted |= rbi_footprint_has(table, entry->footprint,
                                           new_target(&comparison, comparison.changes.items[i]));
        rbi_end_comparison(&comparison);
    }
    return is_wanted;
}

rootball_status rbi_update_unfollowed(const struct rbi_attempt *attempt,
                                      const struct rbi_entry *own)
{
    rootball_device *device = attempt->device;
    struct rbi_table *table = &device->table;
    rootball_status status = ROOTBALL_OK;
    if (!device->tracking.is_relied_on || table->entry_count < 2)
        return status;
    size_t looks = 0;
    RBI_EACH_SLOT (at, table, attempt->start, attempt->end) {
        if (status || ++looks > RBI_LAUNCH_LOOKS)
            break;
        const uintptr_t pointer = rbi_slot_target(at);
        const struct rbi_known_pointer *known =
            !rbi_is_followed(at) && rbi_leads_to_tracked(table, at.where) &&
                    !rbi_footprint_has(table, own->footprint, pointer)
                ? rbi_slice_around(table, pointer)
                : NULL;
        if (!known || known->to_objects)
            continue;
        const uintptr_t end = rbi_slice_end(table, known->anchor, known->end);
        if (attempt->verb != RBI_VERB_UPDATE_DEVICE)
            status = rbi_fetch_later_stores(device, pointer, end);
        else if (!rbi_note_stale(device, (struct rbi_extent){pointer, end - pointer}))
            status = rbi_fail_host_memory();
    }
    return status;
}
