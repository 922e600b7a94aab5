/* Before a launch: pointers that the host has swapped or set, in a structure that the kernel uses.
 *
 * Comparing all of them would make every launch as slow as a walk. So it compares those of members
 * and rows that the program's text swaps, which an entry lists; and a sample of the others: the
 * root's own, and the first few of each block of objects behind it. */
#include "base/sort.h"
#include "engine/verb.h"
#include "shape/visit.h"

enum { SMALL_ROOT = 16 << 10, SAMPLE_SLOTS = 32, MOST_OBJECTS = 16 };

struct change {
    uintptr_t where; /* first, for rbi_sort_by_address */
    uintptr_t value;
    rbi_slot *slot;
};

struct comparison {
    rootball_device *device;
    const struct rbi_request *object;
    RBI_VECTOR(struct change) changes;
    bool needs_walk; /* there may be more than these */
    size_t object_count;
    struct rbi_extent objects[MOST_OBJECTS];
};

struct rbi_request rbi_relinking(const struct rbi_request *root, void *scope)
{
    struct rbi_request request = *root;
    request.flags = (root->flags & (RBI_PROPERTIES | RBI_ROWS_BY_HAND | RBI_ROWS_SWAPPED |
                                    RBI_READ_ONLY | RBI_SHALLOW)) |
                    RBI_LINKS_ONLY | RBI_CHANGES_ONLY;
    request.scope = scope;
    return request;
}

/* Its target was freed, and the pointer may not have changed at all. */
static bool is_dangling(void *scope, uintptr_t pointer)
{
    struct rbi_extent extent;
    return pointer && !rbi_infer_extent(scope, pointer, 0, 1, &extent);
}

/* Returns the pointer if it is a link that has not changed, and else 0. */
static uintptr_t compare_slot(struct comparison *comparison, struct rbi_window *window, size_t slot)
{
    const struct rbi_slot_extra extra = rbi_slot_extra(window, slot);
    if (!(rbi_slot_flags(window->slots[slot]) & RBI_SLOT_KIND) || extra.attachments)
        return 0;
    const uintptr_t where = window->base + rbi_slot_position(window->slots[slot]),
                    pointer = rbi_load64((const void *)where),
                    value = rbi_table_translate(&comparison->device->table, pointer, extra.bias);
    if (rbi_slot_holds(window->slots[slot], value))
        return pointer;
    if ((value != pointer || !is_dangling(comparison->object->scope, pointer)) &&
        !RBI_PUSH(comparison->changes, (struct change){where, value, &window->slots[slot]}))
        comparison->needs_walk = true;
    return 0;
}

/* ---- The sample ---- */

static void add_objects_at(struct comparison *comparison, uintptr_t pointer)
{
    struct rbi_at at;
    if (!pointer || comparison->object_count == MOST_OBJECTS ||
        !rbi_table_run(&comparison->device->table, pointer, &at) ||
        !rbi_window_has_slots(at.window, (uint16_t)pointer, rbi_at_run(at)->last))
        return;
    for (size_t i = 0; i < comparison->object_count; i++)
        if (pointer == comparison->objects[i].start)
            return;
    comparison->objects[comparison->object_count++] =
        (struct rbi_extent){pointer, rbi_at_end(at) - pointer};
}

static void compare_first(struct comparison *comparison, struct rbi_extent bytes, size_t most)
{
    const uintptr_t end = bytes.start + bytes.size;
    const size_t before = comparison->changes.count;
    for (uintptr_t base = rbi_window_base(bytes.start); most && base < end; base += RBI_WINDOW) {
        struct rbi_window *window = rbi_table_window(&comparison->device->table, base);
        for (size_t i = window ? rbi_first_slot_near(window, RBI_MAX(bytes.start, base) - base) : 0;
             window && i < window->slot_count && most &&
             base + rbi_slot_position(window->slots[i]) < end;
             i++, most--)
            add_objects_at(comparison, compare_slot(comparison, window, i));
    }
    comparison->needs_walk |= !most && comparison->changes.count > before;
}

/* A bare pointer stands for one object, but may lead to more. */
static void compare_sample(struct comparison *comparison)
{
    const struct rbi_request *root = comparison->object;
    const struct rbi_extent bytes = {(uintptr_t)root->host, (size_t)root->count * root->size};
    compare_first(comparison, bytes, bytes.size <= SMALL_ROOT ? SIZE_MAX : SAMPLE_SLOTS);
    const size_t in_root = comparison->changes.count;
    if (!root->scalar && root->count == 1)
        add_objects_at(comparison, bytes.start + bytes.size);
    for (size_t i = 0; i < comparison->object_count; i++)
        compare_first(comparison, comparison->objects[i], SAMPLE_SLOTS);
    comparison->needs_walk |=
        comparison->object_count == MOST_OBJECTS && comparison->changes.count > in_root;
}

/* ---- Members that are swapped ---- */

struct rbi_entry *rbi_entry_around(const struct rbi_table *table, uintptr_t host)
{
    struct rbi_entry *entry = rbi_table_find(table, host, host + 1).entry;
    if (!entry || entry->borrows)
        entry = rbi_holder_of(table, host);
    return entry && entry->footprint && rbi_request_shape(&entry->request) &&
                   !(entry->request.flags & RBI_UNNAMED)
               ? entry
               : NULL;
}

/* A copy of a present struct has not walked what lies behind it, but shares the original's. */
static const struct rbi_entry *entry_with_swaps(const struct rbi_table *table, uintptr_t host)
{
    const struct rbi_entry *entry = rbi_entry_around(table, host);
    if (!entry || entry->swapped.count)
        return entry;
    for (size_t i = 0; i < entry->footprint->shares.count; i++)
        for (const struct rbi_entry *other = table->entries; other; other = other->next)
            for (const struct rbi_footprint *each = other->footprint; each && other->swapped.count;
                 each = each->older)
                if (each == entry->footprint->shares.items[i].footprint)
                    return other;
    return NULL;
}

static void compare_swapped(struct comparison *comparison, const struct rbi_entry *entry)
{
    for (size_t i = 0; i < entry->swapped.count; i++) {
        const uintptr_t where = entry->swapped.items[i];
        struct rbi_window *window = rbi_table_window(&comparison->device->table, where);
        const size_t slot = window ? rbi_first_slot_near(window, (uint16_t)where) : 0;
        if (window && slot < window->slot_count &&
            rbi_slot_position(window->slots[slot]) == (uint16_t)where)
            compare_slot(comparison, window, slot);
    }
}

/* ---- Sending ---- */

static uint64_t digest(uint64_t value)
{
    return rbi_mix(value, rbi_mix(value, 0));
}

/* As after a swap: the same blocks are reached, so nothing but the pointers needs to change. */
static bool is_permutation(struct comparison *comparison)
{
    struct change *changes = comparison->changes.items;
    uint64_t difference = 0;
    rbi_sort_by_address(changes, comparison->changes.count, sizeof *changes);
    for (size_t i = 0; i < comparison->changes.count; i++)
        if (!i || changes[i].where != changes[i - 1].where)
            difference += digest(rbi_slot_fold(changes[i].value)) -
                          digest(*changes[i].slot & RBI_SLOT_VALUE_MASK);
    return !difference;
}

static rootball_status write_changes(const struct comparison *comparison)
{
    rootball_status status = ROOTBALL_OK;
    for (size_t i = 0; i < comparison->changes.count && !status; i++) {
        const struct change change = comparison->changes.items[i];
        struct rbi_at at;
        rbi_table_run_near(&comparison->device->table, change.where, &at);
        if (!(status = rbi_write_pointer(comparison->device, at, change.where, change.value)))
            rbi_slot_record(change.slot, change.value);
    }
    return status;
}

/* Compares the sample, or else the swapped members. */
static rootball_status refresh(rootball_device *device, const struct rbi_request *object,
                               bool by_sample)
{
    const uintptr_t host = (uintptr_t)object->host;
    const struct rbi_request request = rbi_relinking(object, object->scope);
    struct comparison comparison = {.device = device, .object = object};
    rbi_lock(device, &request);
    const struct rbi_entry *entry = by_sample ? NULL : entry_with_swaps(&device->table, host);
    if (entry)
        compare_swapped(&comparison, entry);
    else if (by_sample)
        compare_sample(&comparison);
    if (!comparison.changes.count && !comparison.needs_walk)
        return rbi_unlock(device, ROOTBALL_OK);
    /* Work on a queue must first finish with the old ones, which only an update waits for. */
    const bool is_quick = !comparison.needs_walk && !(object->flags & RBI_QUEUED) &&
                          !device->call.watched && is_permutation(&comparison);
    if (by_sample && !is_quick)
        entry = rbi_entry_around(&device->table, host);
    struct rbi_request update = entry ? rbi_relinking(&entry->request, object->scope) : request;
    const rootball_status status =
        rbi_unlock(device, is_quick ? write_changes(&comparison) : ROOTBALL_OK);
    RBI_RELEASE(comparison.changes);
    update.flags |= RBI_IF_PRESENT | (object->flags & RBI_QUEUED);
    update.queue = object->queue;
    return status || is_quick ? status : rbi_update(device, &update, RBI_TO_DEVICE);
}

rootball_status rbi_refresh_links(rootball_device *device, const struct rbi_request *object)
{
    const rootball_status status =
        device->table.has_swapped ? refresh(device, object, false) : ROOTBALL_OK;
    return status ? status : refresh(device, object, true);
}
