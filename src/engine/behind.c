/* A structure's walk stops at data that has an entry of its own, as when a solver points at a grid
 * and a clause names both. An update of the solver passes over the grid's named bytes, but the
 * stores in what inference carried behind those are the solver's results too. */
#include "engine/verb.h"

struct search {
    RBI_VECTOR(struct rbi_entry *) entries;
    struct rbi_map seen;
};

static bool add_entry(struct search *search, struct rbi_entry *entry)
{
    if (rbi_map_get(&search->seen, (uintptr_t)entry, 0))
        return true;
    return rbi_map_put(&search->seen, (uintptr_t)entry, 0) && RBI_PUSH(search->entries, entry);
}

static bool add_held_entries(struct search *search, const struct rbi_table *table,
                             const struct rbi_footprint *footprint)
{
    for (const struct rbi_range *claim = footprint->claims;
         claim < footprint->claims + footprint->count; claim++) {
        const struct rbi_window *window = rbi_table_window(table, claim->start);
        if (!window || !window->extras)
            continue;
        RBI_EACH_CLAIMED_RUN (at, table, footprint, *claim) {
            struct rbi_entry *entry = rbi_run_entry(at.window, at.index);
            if (entry && entry->footprint && !entry->torn && (entry->request.flags & RBI_TRACKED) &&
                !add_entry(search, entry))
                return false;
        }
    }
    return true;
}

rootball_status rbi_fetch_behind_entries(rootball_device *device, struct rbi_entry *root)
{
    if (device->table.entry_count < 2 || !device->tracking.is_relied_on)
        return ROOTBALL_OK;
    struct search search = {0};
    bool complete = add_entry(&search, root);
    for (size_t i = 0; complete && i < search.entries.count; i++)
        for (const struct rbi_footprint *each = search.entries.items[i]->footprint;
             complete && each; each = each->older)
            complete = add_held_entries(&search, &device->table, each);
    rootball_status status = complete ? ROOTBALL_OK : rbi_fail_host_memory();
    for (size_t i = 1; !status && i < search.entries.count; i++)
        status = rbi_footprint_fetch(device, search.entries.items[i], 0, 0, false);
    RBI_RELEASE(search.entries);
    RBI_RELEASE(search.seen);
    return status;
}
