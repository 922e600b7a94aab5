/* Nothing announces the end of a temporary, of alloca's memory, or of a local in a file with no
 * directive. Its copy stays on the device, and the next one at that address would pass for present:
 *
 *     for (Params p : runs) { solver.params = &p; solver.step(); }
 *
 * Worse, what a kernel stored in it would come back over whatever lives there by then. So before a
 * launch or a fetch, such data is compared with its baseline, and what the host has changed is
 * sent. Stores below the live frames are dropped. */
#include "engine/table/baseline.h"
#include "engine/table/pointers.h"
#include "engine/verb.h"
#include "shape/visit.h"

/* Bytes that have moved since the last launch have no baseline to go by. */
static bool has_just_moved(const struct rbi_table *table, uintptr_t host)
{
    const struct rbi_window *window = rbi_table_window(table, host);
    const size_t start = (uint16_t)host, end = RBI_MIN(start + RBI_BASELINE_PAGE, RBI_WINDOW);
    return window && (rbi_has_baseline(window)
                          ? rbi_marks_next(window->baseline->outdated, start, end, true) < end
                          : window->is_outdated);
}

/* Stops at the first page's worth that is unchanged, so a large array costs a launch little. */
static struct rbi_extent changed_head(const struct rbi_table *table, uintptr_t start, uintptr_t end)
{
    uintptr_t at = start;
    while (at < end && ((at - start < RBI_WINDOW && has_just_moved(table, at)) ||
                        rbi_host_has_changed(table, at, RBI_MIN(end, at + RBI_BASELINE_PAGE))))
        at = RBI_MIN(end, at + RBI_BASELINE_PAGE);
    return (struct rbi_extent){start, at - start};
}

/* A variable may also begin its life among bytes that had no name when they came. */
static bool came_as_variable(const struct rbi_table *table, uintptr_t host, void *scope)
{
    struct rbi_extent variable;
    uintptr_t start = host, end = host + 1;
    if (!rbi_inference.variable(scope, host, &variable))
        return false;
    rbi_table_widen(table, &start, &end);
    return start == variable.start;
}

static rootball_status drop_dead_stores(rootball_device *device, uintptr_t bottom, uintptr_t frame)
{
    const struct rbi_known_pointer *pointer = rbi_next_pointer(&device->table, bottom, frame);
    const uintptr_t start = pointer ? pointer->anchor : frame;
    const rootball_status status = rbi_find_stores(device, start, frame);
    if (pointer)
        rbi_drop_stores(device, start, frame);
    return status;
}

rootball_status rbi_refresh_stack(rootball_device *device, struct rbi_extent stack, uintptr_t frame,
                                  void *scope)
{
    struct rbi_table *table = &device->table;
    const uintptr_t top = stack.start + stack.size;
    bool complete = true;
    rbi_lock(device, NULL);
    const rootball_status status = drop_dead_stores(device, stack.start, frame);
    const struct rbi_known_pointer *pointer = rbi_next_pointer(table, frame, top);
    for (size_t looks = 0; pointer && looks < RBI_LAUNCH_LOOKS; looks++) {
        const uintptr_t anchor = pointer->anchor;
        const struct rbi_extent changed = came_as_variable(table, anchor, scope)
                                              ? (struct rbi_extent){anchor, 0}
                                              : changed_head(table, anchor, pointer->end);
        complete = complete && (!changed.size || rbi_note_stale(device, changed));
        pointer = rbi_next_pointer(table, anchor + RBI_MAX(changed.size, 1), top);
    }
    return rbi_unlock(device, complete ? status : rbi_fail_host_memory());
}
