/* Before a launch: pointers that the host has swapped or set, in a structure that the kernel uses.
 *
 * Comparing all of them would make every launch as slow as a walk. So it compares those of members
 * and rows that the program's text swaps, which an entry lists; and a sample of the others: the
 * root's own, and the first few of each block of objects behind it. */
#include "base/sort.h"
#include "base/team.h"
#include "engine/table/pointers.h"
#include "engine/transfer/tracking.h"
#include "engine/verb.h"
#include "shape/visit.h"

enum { SMALL_ROOT = 16 << 10, SAMPLE_SLOTS = 32, MOST_OBJECTS = 16, MOST_DEPTH = 2 };

struct change {
    uintptr_t where; /* first, for rbi_sort_by_address */
    uintptr_t value;
    rbi_slot *slot;
};

struct comparison {
    rootball_device *device;
    const struct rbi_request *object;
    RBI_VECTOR(struct change) changes, attached; /* the second were attached by hand */
    RBI_VECTOR(struct change) unfollowed;        /* changes too, which travel as bits */
    RBI_VECTOR(struct rbi_request) named;        /* structures behind it, with their own entries */
    bool has_moved;                              /* a changed pointer now leads to present data */
    bool needs_walk;                             /* there may be more than these */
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
    const uintptr_t where = window->base + rbi_slot_position(window->slots[slot]),
                    pointer = rbi_load64((const void *)where);
    if (!(rbi_slot_flags(window->slots[slot]) & RBI_SLOT_KIND)) {
        if (!rbi_slot_holds(window->slots[slot], pointer))
            comparison->needs_walk |= !RBI_PUSH(
                comparison->unfollowed, (struct change){where, pointer, &window->slots[slot]});
        return 0;
    }
    const uintptr_t value = rbi_table_translate(&comparison->device->table, pointer, extra.bias);
    if (rbi_slot_holds(window->slots[slot], value))
        return extra.attachments ? 0 : pointer;
    const struct change change = {where, value, &window->slots[slot]};
    if (extra.attachments) {
        comparison->needs_walk |= !RBI_PUSH(comparison->attached, change);
    } else if (value != pointer || !is_dangling(comparison->object->scope, pointer)) {
        comparison->needs_walk |= !RBI_PUSH(comparison->changes, change);
        comparison->has_moved |= value != pointer;
    }
    return 0;
}

static void end_comparison(struct comparison *comparison)
{
    RBI_RELEASE(comparison->changes);
    RBI_RELEASE(comparison->attached);
    RBI_RELEASE(comparison->unfollowed);
    RBI_RELEASE(comparison->named);
}

/* ---- The sample ---- */

/* An update of a part cuts a block into several runs. */
static uintptr_t end_of_block(const struct rbi_table *table, struct rbi_at at)
{
    struct rbi_at next;
    for (size_t runs = 0; runs < SAMPLE_SLOTS && rbi_table_run(table, rbi_at_end(at), &next) &&
                          (rbi_at_run(next)->state & RBI_RUN_JOINED);
         runs++)
        at = next;
    return rbi_at_end(at);
}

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
    /* Named bytes stay on the device even if the host has freed them. */
    const struct rbi_entry *entry = rbi_run_entry(at.window, at.index);
    const bool is_other =
        entry && (uintptr_t)comparison->object->host - entry->start >= entry->end - entry->start;
    if (is_other && (entry->footprint || entry->borrows) &&
        !is_dangling(comparison->object->scope, pointer))
        comparison->needs_walk |= !RBI_PUSH(comparison->named, entry->request);
    comparison->objects[comparison->object_count++] = (struct rbi_extent){
        pointer, is_other ? 0 : end_of_block(&comparison->device->table, at) - pointer};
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

struct rbi_entry *rbi_entry_around(struct rbi_table *table, uintptr_t host)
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
static struct rbi_entry *entry_with_swaps(struct rbi_table *table, uintptr_t host)
{
    struct rbi_entry *entry = rbi_entry_around(table, host);
    if (!entry || entry->swapped.count)
        return entry;
    for (size_t i = 0; i < entry->footprint->shares.count; i++)
        for (struct rbi_entry *other = table->entries; other; other = other->next)
            for (const struct rbi_footprint *each = other->footprint; each && other->swapped.count;
                 each = each->older)
                if (each == entry->footprint->shares.items[i].footprint)
                    return other;
    return NULL;
}

enum { SWAPPED_A_SHARE = 512 };

struct screening {
    const struct rbi_table *table;
    const struct rbi_entry *entry;
    atomic_size_t next;
    atomic_bool has_change;
};

static void screen_shares(void *context, unsigned worker)
{
    (void)worker;
    struct screening *screening = context;
    const size_t count = screening->entry->swapped.count;
    for (size_t i, slot = 0; !screening->has_change &&
                             (i = atomic_fetch_add(&screening->next, SWAPPED_A_SHARE)) < count;) {
        for (const size_t end = RBI_MIN(i + SWAPPED_A_SHARE, count); i < end; i++) {
            const uintptr_t where = screening->entry->swapped.items[i];
            const struct rbi_window *window = rbi_table_window(screening->table, where);
            slot = window ? rbi_first_slot_from(window, slot, (uint16_t)where) : 0;
            if (window && slot < window->slot_count &&
                rbi_slot_position(window->slots[slot]) == (uint16_t)where &&
                (rbi_slot_flags(window->slots[slot]) & RBI_SLOT_KIND) &&
                rbi_table_link_changed(screening->table, window, slot))
                screening->has_change = true;
        }
    }
}

/* Mostly nothing has changed, which several threads can tell sooner if the list is long. */
static bool may_have_swapped(const struct rbi_table *table, const struct rbi_entry *entry)
{
    const size_t worth = entry->swapped.count / SWAPPED_A_SHARE / 2;
    if (worth < 4)
        return true;
    struct screening screening = {.table = table, .entry = entry};
    const unsigned team = rbi_team_size();
    rbi_team_run((unsigned)RBI_MIN(team, worth), screen_shares, &screening);
    return screening.has_change;
}

static void compare_swapped(struct comparison *comparison, const struct rbi_entry *entry)
{
    if (!may_have_swapped(&comparison->device->table, entry))
        return;
    for (size_t i = 0; i < entry->swapped.count; i++) {
        const uintptr_t where = entry->swapped.items[i];
        struct rbi_window *window = rbi_table_window(&comparison->device->table, where);
        const size_t slot = window ? rbi_first_slot_near(window, (uint16_t)where) : 0;
        if (window && slot < window->slot_count &&
            rbi_slot_position(window->slots[slot]) == (uint16_t)where)
            compare_slot(comparison, window, slot);
    }
}

/* ---- Data that changes hands ---- */

/* The host address of the tracked bytes at this device address, or 0. */
static uintptr_t tracked_at(rootball_device *device, uintptr_t address)
{
    struct rbi_at at;
    return address && rbi_table_reverse(device, address, &at) &&
                   rbi_run_is_tracked(at.window, at.index)
               ? rbi_at_start(at)
               : 0;
}

static uintptr_t new_target(const struct comparison *comparison, struct change change)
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

static uint64_t digest(uint64_t value)
{
    return rbi_mix(value, rbi_mix(value, 0));
}

/* As after a swap: the same blocks are reached, so nothing but the pointers needs to change. */
static bool is_permutation(struct comparison *comparison)
{
    struct change *changes = comparison->changes.items;
    uint64_t difference = 0;
    if (!comparison->changes.count)
        return true;
    rbi_sort_by_address(changes, comparison->changes.count, sizeof *changes);
    for (size_t i = 0; i < comparison->changes.count; i++)
        if (!i || changes[i].where != changes[i - 1].where)
            difference += digest(rbi_slot_fold(changes[i].value)) -
                          digest(*changes[i].slot & RBI_SLOT_VALUE_MASK);
    return !difference;
}

static void note_named_target(rootball_device *device, uintptr_t address, bool is_swapped_in)
{
    struct rbi_at at;
    if (address && rbi_table_reverse(device, address, &at) && rbi_run_entry(at.window, at.index))
        rbi_run_entry(at.window, at.index)->is_swapped_in = is_swapped_in;
}

static void note_handovers(struct comparison *comparison, struct rbi_entry *entry)
{
    if (is_permutation(comparison))
        return;
    for (size_t i = 0; i < comparison->changes.count; i++)
        note_named_target(comparison->device,
                          *comparison->changes.items[i].slot & RBI_SLOT_VALUE_MASK, false);
    for (size_t i = 0; i < comparison->changes.count; i++) {
        const struct change change = comparison->changes.items[i];
        const uintptr_t target = new_target(comparison, change);
        if (*change.slot & RBI_SLOT_VALUE_MASK)
            note_named_target(comparison->device, change.value, true);
        entry->has_taken_over |=
            target && !rbi_footprint_has(&comparison->device->table, entry->footprint, target);
        entry->has_let_go |=
            tracked_at(comparison->device, *change.slot & RBI_SLOT_VALUE_MASK) != 0;
    }
}

static void compare_entry(struct comparison *comparison, const struct rbi_entry *entry)
{
    if (!(entry->request.flags & RBI_TRACKED) || !entry->footprint ||
        (entry->request.flags & RBI_UNNAMED) ||
        is_dangling(comparison->object->scope, entry->start))
        return;
    compare_sample(comparison);
    compare_swapped(comparison, entry);
}

bool rbi_has_moved_links(rootball_device *device, struct rbi_entry *entry, void *scope)
{
    if (!entry->footprint)
        return false;
    const struct rbi_request root = rbi_relinking(&entry->request, scope);
    struct comparison comparison = {.device = device, .object = &root};
    compare_entry(&comparison, entry);
    note_handovers(&comparison, entry);
    end_comparison(&comparison);
    return comparison.has_moved;
}

/* Whether it is worth a look at all other entries' pointers. */
static bool may_have_changed_hands(const rootball_device *device, const struct rbi_entry *entry)
{
    return (entry->request.flags & (RBI_TRACKED | RBI_FOR_KERNEL)) == RBI_TRACKED &&
           device->table.entry_count <= RBI_FEW_ENTRIES &&
           entry->birth <= device->tracking.last_kernel;
}

bool rbi_is_wanted_elsewhere(rootball_device *device, const struct rbi_entry *entry, void *scope)
{
    const struct rbi_table *table = &device->table;
    if (!entry->footprint || !may_have_changed_hands(device, entry))
        return false;
    bool is_wanted = false;
    for (const struct rbi_entry *other = table->entries; other && !is_wanted; other = other->next) {
        if (other == entry || !other->footprint)
            continue;
        const struct rbi_request root = rbi_relinking(&other->request, scope);
        struct comparison comparison = {.device = device, .object = &root};
        compare_entry(&comparison, other);
        for (size_t i = 0; i < comparison.changes.count; i++)
            is_wanted |= rbi_footprint_has(table, entry->footprint,
                                           new_target(&comparison, comparison.changes.items[i]));
        end_comparison(&comparison);
    }
    return is_wanted;
}

bool rbi_is_swapped_in(rootball_device *device, const struct rbi_entry *entry, void *scope)
{
    if (rbi_request_shape(&entry->request))
        return false;
    for (struct rbi_entry *other = may_have_changed_hands(device, entry) ? device->table.entries
                                                                         : NULL;
         other; other = other->next)
        rbi_has_moved_links(device, other, scope);
    return entry->is_swapped_in && entry->birth <= device->tracking.last_kernel &&
           !is_dangling(scope, entry->start);
}

/* ---- Sending ---- */

/* OpenACC leaves an attached pointer as it is. But a program that swaps one with an inferred
 * pointer counts on inference for both. */
static void add_swapped_attachments(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->attached.count; i++) {
        const struct change attached = comparison->attached.items[i];
        /* The partner is likely to be a member of the same struct, and listed nearby. */
        for (size_t k = 0, count = comparison->changes.count; k < count; k++) {
            const struct change other = comparison->changes.items[(i + k) % count];
            if (!rbi_slot_holds(*attached.slot, other.value) &&
                !rbi_slot_holds(*other.slot, attached.value))
                continue;
            comparison->needs_walk |= !RBI_PUSH(comparison->changes, attached);
            break;
        }
    }
}

static rootball_status write_changes(rootball_device *device, const struct change *changes,
                                     size_t count)
{
    rootball_status status = ROOTBALL_OK;
    for (size_t i = 0; i < count && !status; i++) {
        struct rbi_at at;
        rbi_table_run_near(&device->table, changes[i].where, &at);
        if (!(status = rbi_write_pointer(device, at, changes[i].where, changes[i].value)))
            rbi_slot_record(changes[i].slot, changes[i].value);
    }
    return status;
}

/* Whether a pointer on the device led there until now, as far as that can be told quickly. */
static bool was_in_use(const struct comparison *comparison, const struct rbi_entry *entry,
                       struct change change, uintptr_t target)
{
    const struct rbi_table *table = &comparison->device->table;
    const struct rbi_window *window = rbi_table_window(table, change.where);
    const size_t slot = (size_t)(change.slot - window->slots);
    for (size_t i = slot - RBI_MIN(slot, SAMPLE_SLOTS);
         i < RBI_MIN(slot + SAMPLE_SLOTS, window->slot_count); i++)
        if (rbi_slot_holds(window->slots[i], change.value))
            return true;
    struct rbi_at at;
    if (!rbi_table_run(table, target, &at) || rbi_run_entry(at.window, at.index))
        return true;
    for (const struct rbi_entry *other = table->entries;
         other && comparison->changes.count <= SAMPLE_SLOTS; other = other->next)
        if (other != entry && rbi_footprint_has(table, other->footprint, target))
            return true;
    return false;
}

/* A launch releases nothing, so a buffer that was swapped out of a structure is still on the
 * device when it is swapped in again. The program takes it for absent, and may have filled it. */
static bool note_returning_buffers(const struct comparison *comparison,
                                   const struct rbi_entry *entry)
{
    struct rbi_table *table = &comparison->device->table;
    for (size_t i = 0; i < comparison->changes.count; i++) {
        const struct change change = comparison->changes.items[i];
        const uintptr_t pointer = rbi_load64((const void *)change.where);
        const struct rbi_known_pointer *known =
            change.value == pointer ? NULL : rbi_find_pointer(table, pointer, NULL);
        struct rbi_extent bytes;
        if (change.value == pointer ||
            !rbi_infer_extent(comparison->object->scope, pointer, 0, 1, &bytes) ||
            was_in_use(comparison, entry, change, RBI_MAX(pointer, bytes.start)))
            continue;
        if (known)
            bytes = (struct rbi_extent){
                known->anchor, rbi_slice_end(table, known->anchor, known->end) - known->anchor};
        comparison->device->tracking.shared = true;
        if (!rbi_note_stale(comparison->device, bytes))
            return false;
    }
    return true;
}

static void compare(struct comparison *comparison, bool by_sample, struct rbi_entry **entry)
{
    struct rbi_table *table = &comparison->device->table;
    const uintptr_t host = (uintptr_t)comparison->object->host;
    *entry = by_sample ? NULL : entry_with_swaps(table, host);
    if (*entry)
        compare_swapped(comparison, *entry);
    else if (by_sample)
        compare_sample(comparison);
    add_swapped_attachments(comparison);
    comparison->needs_walk = comparison->needs_walk || !is_permutation(comparison);
    if (by_sample && comparison->needs_walk)
        *entry = rbi_entry_around(table, host);
}

/* The sample has met structures with entries of their own, and had no room for all. Any that lists
 * swapped members may be among the rest. */
static void add_unsampled_entries(struct comparison *comparison)
{
    const struct rbi_table *table = &comparison->device->table;
    if (comparison->object_count < MOST_OBJECTS || !comparison->named.count || !table->has_swapped)
        return;
    for (const struct rbi_entry *entry = table->entries; entry; entry = entry->next)
        if (entry->swapped.count && !(entry->request.flags & RBI_UNNAMED) &&
            !is_dangling(comparison->object->scope, entry->start))
            comparison->needs_walk |= !RBI_PUSH(comparison->named, entry->request);
}

/* What can be done with no walk. */
static rootball_status act_on(struct comparison *comparison, struct rbi_entry *entry)
{
    rootball_device *device = comparison->device;
    /* Half a swap would leave two equal pointers, for a kernel that moves whole structs to bring
     * back. */
    const rootball_status status =
        comparison->changes.count
            ? write_changes(device, comparison->unfollowed.items, comparison->unfollowed.count)
            : ROOTBALL_OK;
    if (status)
        return status;
    if (!comparison->needs_walk)
        return write_changes(device, comparison->changes.items, comparison->changes.count);
    if (!entry)
        return ROOTBALL_OK;
    note_handovers(comparison, entry);
    return !comparison->has_moved || note_returning_buffers(comparison, entry)
               ? ROOTBALL_OK
               : rbi_fail_host_memory();
}

static rootball_status refresh_to_depth(rootball_device *device, const struct rbi_request *object,
                                        unsigned depth);

/* Compares the sample, or else the swapped members. */
static rootball_status refresh(rootball_device *device, const struct rbi_request *object,
                               bool by_sample, unsigned depth)
{
    const struct rbi_request request = rbi_relinking(object, object->scope);
    struct comparison comparison = {.device = device, .object = object};
    struct rbi_entry *entry;
    rbi_lock(device, &request);
    compare(&comparison, by_sample, &entry);
    const size_t sampled = comparison.named.count;
    if (depth == MOST_DEPTH)
        add_unsampled_entries(&comparison);
    struct rbi_request next = entry ? rbi_relinking(&entry->request, object->scope) : request;
    /* A holder's walk does not enter an object that has been named since. */
    const struct rbi_entry *own =
        entry && comparison.needs_walk
            ? rbi_table_find(&device->table, (uintptr_t)object->host, (uintptr_t)object->host + 1)
                  .entry
            : NULL;
    struct rbi_request borrower =
        own && own->borrows ? rbi_relinking(&own->request, object->scope) : (struct rbi_request){0};
    /* Work on a queue must first finish with the old ones. */
    const bool waits =
        (object->flags & RBI_QUEUED) && (comparison.changes.count || comparison.needs_walk);
    rootball_status status = rbi_unlock(device, waits ? ROOTBALL_OK : act_on(&comparison, entry));
    if (waits) {
        end_comparison(&comparison);
        next = *object;
        next.flags &= ~(unsigned)RBI_QUEUED;
        status = rbi_wait_for_program(device, object);
        return status ? status : refresh(device, &next, by_sample, depth);
    }
    next.flags |= RBI_IF_PRESENT;
    if (!status && comparison.needs_walk && rbi_request_shape(&next))
        status = rbi_update(device, &next, RBI_TO_DEVICE);
    borrower.flags |= RBI_IF_PRESENT;
    if (!status && borrower.host)
        status = rbi_update(device, &borrower, RBI_TO_DEVICE);
    for (size_t i = 0; !status && depth && i < comparison.named.count; i++) {
        next = rbi_relinking(&comparison.named.items[i], object->scope);
        next.flags |= object->flags & RBI_QUEUED;
        next.queue = object->queue;
        status = i < sampled ? refresh_to_depth(device, &next, depth - 1)
                             : refresh(device, &next, false, 0);
    }
    end_comparison(&comparison);
    return status;
}

static rootball_status refresh_to_depth(rootball_device *device, const struct rbi_request *object,
                                        unsigned depth)
{
    const rootball_status status =
        device->table.has_swapped ? refresh(device, object, false, depth) : ROOTBALL_OK;
    return status ? status : refresh(device, object, true, depth);
}

/* ---- Members that reach a kernel by reference ---- */

struct first_pointer {
    rootball_walk visitor;
    const struct rbi_request *object;
    bool is_followed;
};

static int visit_first(rootball_walk *visitor, const rootball_site_ *site, const void *where,
                       ptrdiff_t first, ptrdiff_t count, rootball_shape *shape)
{
    struct first_pointer *pointer = (struct first_pointer *)visitor;
    (void)first, (void)count, (void)shape;
    pointer->is_followed = where == pointer->object->host &&
                           rbi_site_kind(site) == ROOTBALL_KIND_INFERRED_ &&
                           !rbi_member_by_hand(pointer->object, site, visitor->hints_);
    return 0;
}

/* Whether the object is a pointer or a container that was left to the program as a struct's member.
 * The kernel then uses that member, without naming it. */
static bool is_deferred_member(rootball_device *device, const struct rbi_request *object)
{
    const uintptr_t where = (uintptr_t)object->host;
    struct first_pointer pointer = {{.visit_ = visit_first}, object, false};
    if (!device->table.by_hand || !rbi_request_shape(object))
        return false;
    rbi_lock(device, NULL);
    struct rbi_window *window = rbi_table_window(&device->table, where);
    const size_t slot = window ? rbi_first_slot_near(window, (uint16_t)where) : 0;
    if (window && slot < window->slot_count &&
        rbi_slot_position(window->slots[slot]) == (uint16_t)where &&
        !(rbi_slot_flags(window->slots[slot]) & RBI_SLOT_KIND))
        rbi_request_shape(object)(&pointer.visitor, object->host);
    rbi_unlock(device, ROOTBALL_OK);
    return pointer.is_followed;
}

rootball_status rbi_refresh_links(rootball_device *device, const struct rbi_request *object)
{
    const rootball_status status = is_deferred_member(device, object)
                                       ? rbi_follow_deferred(device, UINT64_MAX, object->scope)
                                       : ROOTBALL_OK;
    return status ? status : refresh_to_depth(device, object, MOST_DEPTH);
}
