/* Named data that a swap has made a structure's buffer:
 *
 *     copy(s) create(next[0:n])      and after each step,  swap(s.u, next)
 *
 * After an odd number of steps the results lie in what was only created. So such an entry comes
 * back with its structure, or when it leaves itself, whatever its clause. */
#include "engine/changes.h"
#include "engine/linked.h"
#include "engine/transfer/overwrites.h"
#include "shape/visit.h"

struct ownership {
    const struct rbi_table *table;
    uint64_t owner; /* its birth, or 0 for none */
    bool is_for_launch;
};

/* The rows of a table that clauses name are entries too. */
static bool set_owner(struct rbi_entry *entry, void *context)
{
    const struct ownership *ownership = context;
    if (!entry)
        return true;
    const bool is_new = entry->swapped_into != ownership->owner ||
                        (ownership->is_for_launch && !entry->was_used_so);
    entry->swapped_into = ownership->owner;
    entry->was_used_so |= ownership->is_for_launch;
    return !is_new || rbi_request_shape(&entry->request) ||
           rbi_each_target(ownership->table, entry, set_owner, context);
}

void rbi_note_buffer(const struct rbi_comparison *comparison, uintptr_t address,
                     struct rbi_entry *owner)
{
    struct rbi_at at;
    struct rbi_entry *entry = address && rbi_table_reverse(comparison->device, address, &at)
                                  ? rbi_run_entry(at.window, at.index)
                                  : NULL;
    if (!entry || entry == owner)
        return;
    if (owner)
        owner->has_named_buffers = true;
    set_owner(entry, &(struct ownership){&comparison->device->table, owner ? owner->birth : 0,
                                         owner && comparison->is_for_launch});
}

static bool has_results_for_owner(rootball_device *device, const struct rbi_entry *entry,
                                  void *scope)
{
    return entry->swapped_into && entry->birth <= device->tracking.last_kernel &&
           (entry->updated_after != device->tracking.kernels || entry->handed_out ||
            device->tracking.twins_everywhere) &&
           !rbi_is_dangling(scope, entry->start) &&
           (entry->was_used_so || (!rbi_settle_reliance(device) && device->tracking.is_relied_on));
}

/* A kernel may have swapped the member that the entry was named by, which only the device knows. */
static rootball_status note_swap_by_kernel(rootball_device *device, struct rbi_entry *entry)
{
    const uintptr_t where = (uintptr_t)entry->request.slot;
    const struct rbi_entry *owner =
        where && device->tracking.is_relied_on ? rbi_entry_around(&device->table, where) : NULL;
    struct rbi_at at;
    if (!owner || !(owner->request.flags & RBI_KERNELS_SWAP) ||
        !rbi_table_run(&device->table, where, &at))
        return ROOTBALL_OK;
    uintptr_t value;
    const struct rbi_piece piece = {(uintptr_t)&value, where + rbi_run_delta(at.window, at.index),
                                    sizeof value};
    rootball_status status = rbi_wait_for_device(device);
    if (!status && !(status = rbi_deferred_flush(device)) &&
        !(status = rbi_copy_pieces(device, RBI_TO_HOST, &piece, 1)) &&
        rbi_table_reverse(device, value, &at) && rbi_run_is_tracked(at.window, at.index))
        set_owner(entry, &(struct ownership){&device->table, owner->birth, false});
    return status;
}

rootball_status rbi_is_buffer(rootball_device *device, struct rbi_entry *entry, void *scope,
                              bool *is_buffer)
{
    rootball_status status = ROOTBALL_OK;
    if (rbi_may_have_changed_hands(device, entry)) {
        rbi_note_all_handovers(device, scope);
        status = note_swap_by_kernel(device, entry);
    }
    *is_buffer = has_results_for_owner(device, entry, scope);
    return status;
}

/* A single struct is no buffer itself: it may have fields that only the host keeps up. */
static bool comes_back_whole(const struct rbi_request *request)
{
    return !(request->flags & RBI_READ_ONLY) && !request->rows.size &&
           (request->count > 1 || !rbi_request_shape(request));
}

rootball_status rbi_fetch_buffer(rootball_device *device, struct rbi_entry *entry, void *scope)
{
    rootball_status status = rbi_check_not_torn(entry);
    if (!status && entry->is_linked)
        status = rbi_fetch_later_stores(device, entry->start, entry->end);
    else if (!status && comes_back_whole(&entry->request))
        status = rbi_transfer_flat(device, RBI_FETCH, entry->start, entry->end);
    const struct rbi_request behind = rbi_relinking(&entry->request, scope);
    if (!status && rbi_request_shape(&behind))
        status = rbi_update_behind(device, &behind, RBI_TO_HOST);
    if (!status)
        entry->updated_after = device->tracking.kernels;
    return status;
}

rootball_status rbi_fetch_buffers(rootball_device *device, const struct rbi_entry *owner,
                                  void *scope)
{
    const bool asks_device =
        (owner->request.flags & RBI_KERNELS_SWAP) && rbi_may_have_changed_hands(device, owner);
    rootball_status status = ROOTBALL_OK;
    for (struct rbi_entry *entry = owner->has_named_buffers || asks_device ? device->table.entries
                                                                           : NULL;
         entry && !status; entry = entry->next) {
        if (asks_device)
            status = note_swap_by_kernel(device, entry);
        if (!status && entry->swapped_into == owner->birth &&
            has_results_for_owner(device, entry, scope))
            status = rbi_fetch_buffer(device, entry, scope);
    }
    return status;
}
