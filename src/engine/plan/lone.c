#include "engine/plan/lone.h"
#include "engine/plan/explain.h"
#include "engine/plan/plan.h"
#include "shape/visit.h"

bool rbi_is_lone_block(const rootball_device *device, const struct rbi_request *request)
{
    const uintptr_t start = (uintptr_t)request->host, end = rbi_request_end(request);
    return !rbi_request_shape(request) && end - start < RBI_LARGE_BLOCK &&
           rbi_window_base(start) == rbi_window_base(end) &&
           rbi_table_window(&device->table, start) &&
           !(device->backend->find_foreign && rbi_may_be_foreign(start, end - start));
}

/* As in layout.c, the block keeps its alignment, and has the line of the byte just past it. */
static rootball_status take_lines(rootball_device *device, uintptr_t start, uintptr_t end,
                                  struct rbi_placement **placement)
{
    const size_t own = (size_t)1 << __builtin_ctzll(start | RBI_MAX_ALIGNMENT);
    const size_t alignment = RBI_MAX(own, (size_t)RBI_LINE);
    const size_t size = (end / RBI_LINE - start / RBI_LINE) * RBI_LINE + alignment;
    const rootball_status status = rbi_pool_take(device, size, placement);
    if (!status)
        (*placement)->origin = rbi_round_up((*placement)->low, alignment);
    return status;
}

rootball_status rbi_place_lone_block(rootball_device *device, const struct rbi_request *request,
                                     struct rbi_at *at)
{
    struct rbi_table *table = &device->table;
    const uintptr_t start = (uintptr_t)request->host, end = rbi_request_end(request);
    struct rbi_window *window = rbi_table_window(table, start);
    if (!rbi_window_reserve(window, (struct rbi_room){.runs = 1, .placements = 1, .extras = true}))
        return rbi_fail_host_memory();
    rootball_status status = rbi_transfer_prepare(device, end - start);
    struct rbi_placement *placement = NULL;
    if (status || (status = take_lines(device, start, end, &placement)))
        return status == ROOTBALL_ERROR_MEMORY ? rbi_explain_no_room(device, request, end - start)
                                               : status;
    struct rbi_entry *entry = rbi_entry_create(table, request);
    if (!entry) {
        rbi_pool_give(device, placement);
        return rbi_fail_host_memory();
    }
    const unsigned flags =
        RBI_RUN_TRACKED | (request->flags & RBI_READ_ONLY ? 0 : RBI_RUN_WRITABLE);
    *at =
        rbi_table_add_run(table, window, (struct rbi_extent){start, end - start}, placement, flags);
    window->extras[at->index].entry = entry;
    entry->address = placement->origin + start % RBI_LINE;
    if (device->call.watched)
        rbi_announce_run(device, RBI_PLACED, *at);
    return ROOTBALL_OK;
}
