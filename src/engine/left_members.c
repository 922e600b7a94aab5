/* A walk leaves a member to the program if some clause names its data, and lists the entry as
 * deferring. If a kernel then needs that member unattached, the entry is walked again. */
#include "engine/verb.h"

/* If not, there is nothing to follow, in the entry or behind it. */
static bool has_unattached_pointer(const struct rbi_table *table, const struct rbi_entry *entry)
{
    RBI_EACH_SLOT (at, table, entry->start, entry->end)
        if (!rbi_slot_extra(at.window, at.index).attachments && rbi_load64((const void *)at.where))
            return true;
    return false;
}

struct kept_search {
    const struct rbi_table *table;
    uintptr_t pointer;
    const struct rbi_entry *target; /* if set, any pointer into what that carries will do */
    size_t looks;
};

static bool has_kept_pointer(struct kept_search *search, uintptr_t start, uintptr_t end)
{
    RBI_EACH_SLOT (at, search->table, start, end) {
        const rbi_slot slot = at.window->slots[at.index];
        if (!rbi_is_followed(at) &&
            (search->target ? rbi_footprint_has(search->table, search->target->footprint,
                                                slot & RBI_SLOT_VALUE_MASK)
                            : rbi_slot_holds(slot, search->pointer)))
            return true;
        if (++search->looks >= RBI_LAUNCH_LOOKS)
            break;
    }
    return false;
}

static bool search_kept_pointers(struct kept_search search)
{
    enum { COST_OF_ENTRY = 16 };
    bool found = false;
    for (const struct rbi_entry *entry = search.table->entries;
         entry && !found && search.looks < RBI_LAUNCH_LOOKS;
         entry = entry->next, search.looks += COST_OF_ENTRY) {
        if (search.target ? entry == search.target : !entry->by_hand)
            continue;
        const struct rbi_footprint *carried = entry->footprint;
        found = has_kept_pointer(&search, entry->start, entry->end);
        for (size_t i = 0;
             carried && i < carried->count && !found && search.looks < RBI_LAUNCH_LOOKS;
             i++, search.looks += COST_OF_ENTRY)
            found = has_kept_pointer(&search, carried->claims[i].start,
                                     carried->claims[i].start + carried->claims[i].size);
    }
    return found;
}

bool rbi_has_deferred_pointer(const struct rbi_table *table, uintptr_t pointer)
{
    return search_kept_pointers((struct kept_search){.table = table, .pointer = pointer});
}

bool rbi_carries_left_member(const struct rbi_table *table, const struct rbi_entry *entry)
{
    return search_kept_pointers((struct kept_search){.table = table, .target = entry});
}

bool rbi_is_deferred_target(rootball_device *device, const void *pointer)
{
    if (!device->table.by_hand)
        return false;
    rbi_lock(device, NULL);
    const bool found = rbi_has_deferred_pointer(&device->table, (uintptr_t)pointer);
    rbi_unlock(device, ROOTBALL_OK);
    return found;
}

typedef RBI_VECTOR(struct rbi_request) requests;

/* Lists the entries that must be walked again, and leaves in the table's list those that still wait
 * for other members. */
static bool take_deferring(struct rbi_table *table, uint64_t members, requests *roots)
{
    bool complete = true;
    for (struct rbi_entry *entry = table->entries; table->defers_all && entry; entry = entry->next)
        complete = complete && rbi_entry_defer(table, entry, entry->by_hand);
    table->defers_all = !complete;
    if (!complete || !(table->deferred & members))
        return complete;
    size_t kept = 0;
    table->deferred = 0;
    for (size_t i = 0; i < table->deferring.count; i++) {
        const uintptr_t start = table->deferring.items[i];
        struct rbi_entry *entry = rbi_table_find(table, start, start + 1).entry;
        if (!entry || entry->start != start)
            continue;
        if ((entry->deferred & members) && has_unattached_pointer(table, entry))
            complete = complete && RBI_PUSH(*roots, entry->request);
        table->deferred |= entry->deferred &= ~members;
        if (entry->deferred)
            table->deferring.items[kept++] = start;
    }
    table->deferring.count = kept;
    return complete;
}

/* The walk has listed the entry again for members that are attached, or that did not fit. */
static void settle_deferred(rootball_device *device, const struct rbi_request *root, bool for_good)
{
    rbi_lock(device, NULL);
    struct rbi_entry *entry =
        rbi_table_find(&device->table, (uintptr_t)root->host, (uintptr_t)root->host + 1).entry;
    if (entry) {
        entry->deferred &= ~root->follows;
        entry->by_hand &= for_good ? ~root->follows : ~UINT64_C(0);
    }
    rbi_unlock(device, ROOTBALL_OK);
}

rootball_status rbi_follow_for_kernel(rootball_device *device, struct rbi_kernel_needs *needs,
                                      void *scope)
{
    /* Kernels may reach what lies behind an array of structs by other ways, and but for a standard
     * program, the array's holder expects their results. */
    const uint64_t members =
        needs->members | (device->tracking.is_relied_on ? device->table.to_objects : 0);
    if (!(device->table.by_hand & members))
        return ROOTBALL_OK;
    /* A thread must not launch while another is still following the members of its entries. */
    rbi_begin_exclusive(device);
    requests roots = {0};
    rbi_lock(device, NULL);
    rootball_status status =
        take_deferring(&device->table, members, &roots) ? ROOTBALL_OK : rbi_fail_host_memory();
    /* A clause's copy of that data back to the host may still be on a queue. */
    if (!status && roots.count)
        status = rbi_wait_for_device(device);
    status = rbi_unlock(device, status);
    for (size_t i = 0; i < roots.count && !status; i++) {
        struct rbi_request root = rbi_relinking(&roots.items[i], scope);
        root.flags |= RBI_IF_PRESENT;
        root.follows = members;
        for (size_t k = 0; k < needs->use_count; k++)
            root.surely_used |= needs->uses[k].host == root.host ? needs->uses[k].members : 0;
        status = rbi_update(device, &root, RBI_TO_DEVICE);
        settle_deferred(device, &root, status == ROOTBALL_ERROR_MEMORY);
        status = status == ROOTBALL_ERROR_MEMORY ? ROOTBALL_OK : status;
    }
    rbi_end_exclusive(device);
    needs->has_followed = roots.count;
    RBI_RELEASE(roots);
    return status;
}
