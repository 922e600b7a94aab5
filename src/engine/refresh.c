/* Before a launch: sends the pointers that the host has swapped or set, in a structure that the
 * kernel uses. changes.h finds them. */
#include "engine/changes.h"
#include "engine/linked.h"
#include "engine/table/pointers.h"
#include "shape/visit.h"

enum { MOST_DEPTH = 2 };

struct rbi_request rbi_relinking(const struct rbi_request *root, void *scope)
{
    struct rbi_request request = *root;
    request.flags = (root->flags & (RBI_PROPERTIES | RBI_ROWS_BY_HAND | RBI_ROWS_SWAPPED |
                                    RBI_KERNELS_SWAP | RBI_READ_ONLY | RBI_SHALLOW)) |
                    RBI_LINKS_ONLY | RBI_CHANGES_ONLY;
    request.surely_used = 0;
    request.scope = scope;
    return request;
}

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

/* OpenACC leaves an attached pointer as it is. But a program that swaps one with an inferred
 * pointer counts on inference for both. */
static void add_swapped_attachments(struct rbi_comparison *comparison)
{
    for (size_t i = 0; i < comparison->attached.count; i++) {
        const struct rbi_change attached = comparison->attached.items[i];
        /* The partner is likely to be a member of the same struct, and listed nearby. */
        for (size_t k = 0, count = comparison->changes.count; k < count; k++) {
            const struct rbi_change other = comparison->changes.items[(i + k) % count];
            if (!rbi_slot_holds(*attached.slot, other.value) &&
                !rbi_slot_holds(*other.slot, attached.value))
                continue;
            comparison->needs_walk |= !RBI_PUSH(comparison->changes, attached);
            break;
        }
    }
}

/* Leaves those that now lead to other present data, if they are to be followed. A sample would find
 * only some of the members, but has all of a table's rows. */
static void keep_followed_attachments(struct rbi_comparison *comparison, bool by_sample)
{
    const bool follows = rbi_follows_attached(comparison);
    size_t kept = 0;
    for (size_t i = 0; follows && i < comparison->attached.count; i++) {
        const struct rbi_change change = comparison->attached.items[i];
        if ((!by_sample || rbi_is_in_swapped_table(comparison, change.where)) &&
            change.value != rbi_load64((const void *)change.where))
            comparison->attached.items[kept++] = change;
    }
    comparison->attached.count = kept;
}

static rootball_status write_changes(rootball_device *device, const struct rbi_change *changes,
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
static bool was_in_use(const struct rbi_comparison *comparison, const struct rbi_entry *entry,
                       struct rbi_change change, uintptr_t target)
{
    const struct rbi_table *table = &comparison->device->table;
    const struct rbi_window *window = rbi_table_window(table, change.where);
    const size_t slot = (size_t)(change.slot - window->slots);
    for (size_t i = slot - RBI_MIN(slot, RBI_SAMPLE_SLOTS);
         i < RBI_MIN(slot + RBI_SAMPLE_SLOTS, window->slot_count); i++)
        if (rbi_slot_holds(window->slots[i], change.value))
            return true;
    struct rbi_at at;
    if (!rbi_table_run(table, target, &at) || rbi_run_entry(at.window, at.index))
        return true;
    for (const struct rbi_entry *other = table->entries;
         other && comparison->changes.count <= RBI_SAMPLE_SLOTS; other = other->next)
        if (other != entry && rbi_footprint_has(table, other->footprint, target))
            return true;
    return false;
}

/* A launch releases nothing, so a buffer that was swapped out of a structure is still on the
 * device when it is swapped in again. The program takes it for absent, and may have filled it. */
static bool note_returning_buffers(const struct rbi_comparison *comparison,
                                   const struct rbi_entry *entry)
{
    struct rbi_table *table = &comparison->device->table;
    for (size_t i = 0; i < comparison->changes.count; i++) {
        const struct rbi_change change = comparison->changes.items[i];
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

static rootball_status compare(struct rbi_comparison *comparison, bool by_sample,
                               struct rbi_entry **entry)
{
    struct rbi_table *table = &comparison->device->table;
    const uintptr_t host = (uintptr_t)comparison->object->host;
    *entry = by_sample ? NULL : entry_with_swaps(table, host);
    if (*entry)
        rbi_compare_swapped(comparison, *entry);
    else if (by_sample)
        rbi_compare_sample(comparison);
    /* Whether those are followed may hang on stores that nothing has looked for yet. */
    const rootball_status status =
        comparison->attached.count && comparison->device->tracking.granules_in_use
            ? rbi_settle_reliance(comparison->device)
            : ROOTBALL_OK;
    add_swapped_attachments(comparison);
    keep_followed_attachments(comparison, by_sample);
    comparison->needs_walk = comparison->needs_walk || !rbi_is_permutation(comparison);
    if (by_sample && comparison->needs_walk)
        *entry = rbi_entry_around(table, host);
    return status;
}

/* What can be done with no walk. */
static rootball_status act_on(struct rbi_comparison *comparison, struct rbi_entry *entry)
{
    rootball_device *device = comparison->device;
    /* Half a swap would leave two equal pointers, for a kernel that moves whole structs to bring
     * back. */
    rootball_status status =
        comparison->changes.count || comparison->attached.count
            ? write_changes(device, comparison->unfollowed.items, comparison->unfollowed.count)
            : ROOTBALL_OK;
    if (!status && !comparison->needs_walk) {
        status = write_changes(device, comparison->changes.items, comparison->changes.count);
    } else if (!status && entry) {
        rbi_note_handovers(comparison, entry);
        if (comparison->has_moved && !note_returning_buffers(comparison, entry))
            status = rbi_fail_host_memory();
    }
    for (size_t i = 0; !status && i < comparison->attached.count; i++) {
        const struct rbi_change *change = &comparison->attached.items[i];
        const uintptr_t pointer = rbi_load64((const void *)change->where);
        status = rbi_note_pointed_at(device, rbi_table_entry(&device->table, pointer))
                     ? write_changes(device, change, 1)
                     : rbi_fail_host_memory();
    }
    return status;
}

/* A way from a kernel's object through the entries behind it. */
struct descent {
    unsigned depth;
    bool *has_missed; /* set if there are entries that it did not get to */
};

static rootball_status descend(rootball_device *device, const struct rbi_request *object,
                               struct descent descent);

static struct rbi_request request_behind(const struct rbi_request *object,
                                         const struct rbi_request *root)
{
    struct rbi_request request = rbi_relinking(root, object->scope);
    request.flags |= object->flags & RBI_QUEUED;
    request.queue = object->queue;
    return request;
}

/* As when the members of a class have entered by themselves. */
static bool has_entries_inside(const struct rbi_table *table, const struct rbi_request *object)
{
    const uintptr_t start = (uintptr_t)object->host;
    const struct rbi_found found = rbi_table_find(table, start, rbi_request_end(object));
    return found.entry && found.presence != RBI_NAMED;
}

/* Compares the sample, or else the swapped members. */
static rootball_status refresh(rootball_device *device, const struct rbi_request *object,
                               bool by_sample, struct descent descent)
{
    const struct rbi_request request = rbi_relinking(object, object->scope);
    struct rbi_comparison comparison = {.device = device, .object = object, .is_for_launch = true};
    struct rbi_entry *entry;
    rbi_lock(device, &request);
    rootball_status status = compare(&comparison, by_sample, &entry);
    *descent.has_missed |=
        (comparison.has_met_entry && (comparison.is_partial || descent.depth == MOST_DEPTH)) ||
        (by_sample && device->table.has_swapped && device->tracking.is_relied_on &&
         has_entries_inside(&device->table, object));
    struct rbi_request next = entry ? rbi_relinking(&entry->request, object->scope) : request;
    /* A holder's walk does not enter an object that has been named since. */
    const struct rbi_entry *own =
        entry && comparison.needs_walk
            ? rbi_table_find(&device->table, (uintptr_t)object->host, (uintptr_t)object->host + 1)
                  .entry
            : NULL;
    struct rbi_request borrower =
        own && own->borrows ? rbi_relinking(&own->request, object->scope) : (struct rbi_request){0};
    /* Work on any queue must first finish with the old ones. */
    const bool waits =
        (object->flags & RBI_QUEUED) &&
        (comparison.changes.count || comparison.attached.count || comparison.needs_walk);
    if (!status)
        status = waits ? rbi_wait_for_device(device) : act_on(&comparison, entry);
    status = rbi_unlock(device, status);
    if (waits) {
        rbi_end_comparison(&comparison);
        next = *object;
        next.flags &= ~(unsigned)RBI_QUEUED;
        return status ? status : refresh(device, &next, by_sample, descent);
    }
    next.flags |= RBI_IF_PRESENT;
    if (!status && comparison.needs_walk && rbi_request_shape(&next))
        status = rbi_update(device, &next, RBI_TO_DEVICE);
    borrower.flags |= RBI_IF_PRESENT;
    if (!status && borrower.host)
        status = rbi_update(device, &borrower, RBI_TO_DEVICE);
    for (size_t i = 0; !status && descent.depth < MOST_DEPTH && i < comparison.named.count; i++) {
        next = request_behind(object, &comparison.named.items[i]);
        status = descend(device, &next, (struct descent){descent.depth + 1, descent.has_missed});
    }
    rbi_end_comparison(&comparison);
    return status;
}

static rootball_status descend(rootball_device *device, const struct rbi_request *object,
                               struct descent descent)
{
    const rootball_status status =
        device->table.has_swapped ? refresh(device, object, false, descent) : ROOTBALL_OK;
    return status ? status : refresh(device, object, true, descent);
}

/* Any entry that lists swapped members may be among those that were missed. */
static rootball_status refresh_all_swapped(rootball_device *device,
                                           const struct rbi_request *object)
{
    RBI_VECTOR(struct rbi_request) roots = {0};
    bool complete = true;
    rbi_lock(device, NULL);
    for (const struct rbi_entry *entry = device->table.entries; entry; entry = entry->next)
        if (entry->swapped.count && !(entry->request.flags & RBI_UNNAMED) &&
            !rbi_is_dangling(object->scope, entry->start))
            complete = complete && RBI_PUSH(roots, request_behind(object, &entry->request));
    rootball_status status = rbi_unlock(device, complete ? ROOTBALL_OK : rbi_fail_host_memory());
    for (size_t i = 0; !status && i < roots.count; i++)
        status = refresh(device, &roots.items[i], false, (struct descent){0, &(bool){false}});
    RBI_RELEASE(roots);
    return status;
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
    struct rbi_slot_at at;
    if (rbi_table_slot_near(&device->table, where, &at) && !rbi_is_followed(at))
        rbi_request_shape(object)(&pointer.visitor, object->host);
    rbi_unlock(device, ROOTBALL_OK);
    return pointer.is_followed;
}

rootball_status rbi_refresh_links(rootball_device *device, const struct rbi_request *object)
{
    bool has_missed = false;
    rootball_status status = is_deferred_member(device, object)
                                 ? rbi_follow_deferred(device, UINT64_MAX, object->scope)
                                 : ROOTBALL_OK;
    if (status || (status = descend(device, object, (struct descent){0, &has_missed})))
        return status;
    return has_missed && device->table.has_swapped ? refresh_all_swapped(device, object)
                                                   : ROOTBALL_OK;
}
