/* The record itself; engine/footprints.c releases, merges and fetches. */
#include "engine/table/footprint.h"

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

void rbi_footprint_destroy(struct rbi_footprint *footprint)
{
    while (footprint) {
        struct rbi_footprint *older = footprint->older;
        rbi_free(footprint, size_of_footprint(footprint->count));
        footprint = older;
    }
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
