/* Finding outputs. outputs.h has the idea. */
#include "engine/transfer/outputs.h"
#include "shape/trace.h"
#include "shape/visit.h"

static void mark(struct rbi_window *window, size_t run)
{
    /* With no memory to record it, the run is due once, like any that has changed. */
    if (window->returned || rbi_window_reserve(window, (struct rbi_room){.returned = true}))
        window->returned[run] = RBI_OUTPUT_DUE;
    else
        window->hashes[run] = RBI_HASH_CHANGED;
}

void rbi_add_output(rootball_device *device, struct rbi_window *window, size_t run)
{
    const uint32_t now = rbi_output_stamp(device);
    if (atomic_load_explicit(&device->guard.newest_output, memory_order_relaxed) != now)
        atomic_store_explicit(&device->guard.newest_output, now, memory_order_relaxed);
    mark(window, run);
}

struct brought {
    const rootball_site_ *site;
    uintptr_t start, end;
};

struct census {
    const struct rbi_table *table;
    RBI_VECTOR(struct brought) blocks;
    struct rbi_map large_blocks, output_sites;
    bool out_of_memory;
};

static bool holds_output(const struct rbi_table *table, struct brought block)
{
    RBI_EACH_RUN (at, table, block.start, block.end)
        if (rbi_is_output(at.window, at.index))
            return true;
    return false;
}

static bool count_block(struct census *census, struct brought block)
{
    const uintptr_t site = (uintptr_t)block.site;
    /* Many pointers may lead into one pool. */
    if (block.end - block.start > RBI_WINDOW) {
        uintptr_t *end = rbi_map_put(&census->large_blocks, block.start, site);
        if (!end || *end == block.end)
            return end;
        *end = block.end;
    }
    if (!rbi_map_get(&census->output_sites, site, 0) && holds_output(census->table, block) &&
        !rbi_map_put(&census->output_sites, site, 0))
        return false;
    return RBI_PUSH(census->blocks, block);
}

static enum rbi_step count_edge(struct rbi_edge *edge, void *context)
{
    struct census *census = context;
    if (!edge->size || edge->input || rbi_site_kind(edge->site) == ROOTBALL_KIND_MEMBER_ ||
        count_block(census, (struct brought){edge->site, edge->start, edge->start + edge->size}))
        return RBI_DESCEND;
    census->out_of_memory = true;
    return RBI_STOP;
}

static bool mark_block(const struct rbi_table *table, struct brought block)
{
    bool added = false;
    RBI_EACH_RUN (at, table, block.start, block.end) {
        if (!rbi_run_is_guarded(at.window, at.index) || rbi_is_output(at.window, at.index))
            continue;
        mark(at.window, at.index);
        added = true;
    }
    return added;
}

rootball_status rbi_spread_outputs(rootball_device *device, const struct rbi_request *request,
                                   bool *added)
{
    struct census census = {.table = &device->table};
    rootball_status status = rbi_trace(request, 0, count_edge, &census);
    if (!status && census.out_of_memory)
        status = rbi_fail_host_memory();
    *added = false;
    for (size_t i = 0; !status && i < census.blocks.count; i++)
        if (rbi_map_get(&census.output_sites, (uintptr_t)census.blocks.items[i].site, 0))
            *added |= mark_block(&device->table, census.blocks.items[i]);
    RBI_RELEASE(census.blocks);
    RBI_RELEASE(census.large_blocks);
    RBI_RELEASE(census.output_sites);
    return status;
}
