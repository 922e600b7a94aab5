/* The record itself; engine/footprints.c releases, merges and fetches. */
#include "engine/table/footprint.h"
#include "engine/table/pointers.h"

static size_t size_of_footprint(size_t count)
{
    return sizeof(struct rbi_footprint) + count * sizeof(struct rbi_range);
}

struct rbi_footprint *rbi_footprint_create(size_t count, uint64_t birth)
{
    struct rbi_footprint *footprint = rbi_alloc(size_of_footprint(count));
    if (footprint)
        *footprint = (struct rbi_footprint){.birth = birth, .count = count};
    return footprint;
}

void rbi_footprint_drop_replay(struct rbi_footprint *footprint)
{
    rbi_free(footprint->replay, footprint->replay_size);
    footprint->replay = NULL;
}

void rbi_footprint_destroy(struct rbi_table *table, struct rbi_footprint *footprint)
{
    if (footprint->pool.size) {
        uintptr_t *listed = (uintptr_t *)rbi_map_get(&table->pools, footprint->pool.start, 0);
        if (listed && *listed == (uintptr_t)footprint)
            *listed = 0;
        if (!--table->pool_count)
            RBI_RELEASE(table->pools);
    }
    if (footprint->is_leftover)
        table->leftovers--;
    rbi_pointers_leave(&table->known, footprint);
    rbi_footprint_drop_replay(footprint);
    RBI_RELEASE(footprint->shares);
    rbi_free(footprint, size_of_footprint(footprint->count));
}

bool rbi_footprint_share(struct rbi_footprint *footprint, struct rbi_share share)
{
    const uint64_t stamp = 2 * footprint->birth + share.comes_back;
    if (share.footprint->last_sharer == stamp)
        return true;
    if (!RBI_PUSH(footprint->shares, share))
        return false;
    share.footprint->last_sharer = stamp;
    share.footprint->sharers++;
    return true;
}

void rbi_footprint_leave_over(struct rbi_table *table, struct rbi_footprint *footprint)
{
    table->leftovers += !footprint->is_leftover;
    footprint->is_leftover = true;
    table->last_parting = table->clock;
}

void rbi_footprint_abandon(struct rbi_table *table, struct rbi_footprint *chain)
{
    for (struct rbi_footprint *footprint; (footprint = chain);) {
        chain = footprint->older;
        footprint->older = NULL;
        if ((footprint->orphan = footprint->sharers))
            continue;
        for (size_t i = 0; i < footprint->shares.count; i++) {
            struct rbi_footprint *shared = footprint->shares.items[i].footprint;
            if (!--shared->sharers && shared->orphan)
                rbi_footprint_abandon(table, shared);
        }
        rbi_footprint_destroy(table, footprint);
    }
}

static bool is_older(const struct rbi_table *table, uintptr_t host, uint64_t birth)
{
    struct rbi_at at;
    return rbi_table_run(table, host, &at) && rbi_run_extra(at.window, at.index).birth < birth;
}

/* The allocation may have been freed, and another of the same size brought in its place. */
struct rbi_footprint *rbi_find_pool(const struct rbi_table *table, struct rbi_extent allocation)
{
    const uintptr_t *listed = rbi_map_get(&table->pools, allocation.start, 0);
    struct rbi_footprint *pool = listed ? (struct rbi_footprint *)*listed : NULL;
    return pool && pool->pool.size == allocation.size &&
                   is_older(table, allocation.start, pool->birth) &&
                   is_older(table, allocation.start + allocation.size - 1, pool->birth)
               ? pool
               : NULL;
}

bool rbi_footprint_has(const struct rbi_table *table, const struct rbi_footprint *footprint,
                       uintptr_t host)
{
    struct rbi_at at;
    if (!rbi_table_run(table, host, &at))
        return false;
    for (; footprint; footprint = footprint->older) {
        size_t low = 0;
        for (size_t high = footprint->count; low < high;) {
            size_t middle = (low + high) / 2;
            if (footprint->claims[middle].start < at.window->base)
                low = middle + 1;
            else
                high = middle;
        }
        for (; low < footprint->count && footprint->claims[low].start <= host; low++)
            if (host - footprint->claims[low].start < footprint->claims[low].size &&
                rbi_footprint_claims(footprint, footprint->claims[low], at))
                return true;
    }
    return false;
}
