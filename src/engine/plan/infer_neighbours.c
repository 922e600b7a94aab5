/* Where a pointer may mean either of two variables that touch, both come, and touch on the device.
 */
#include "engine/plan/infer.h"

/* Heap blocks touch too, if they came from another allocator's `new`. But each has neighbours, so
 * those count only for a pointer that was set by arithmetic. */
static bool find_variable(const struct rbi_walker *walker, uintptr_t address, bool on_heap_too,
                          struct rbi_extent *variable)
{
    void *scope = walker->plan->request->scope;
    if (rbi_inference.variable && rbi_inference.variable(scope, address, variable))
        return true;
    return on_heap_too && rbi_infer_extent(scope, address, 0, 1, variable) &&
           address - variable->start < variable->size;
}

struct rbi_extent rbi_variable_before(const struct rbi_walker *walker, uintptr_t pointer,
                                      unsigned hints, struct rbi_extent target)
{
    struct rbi_extent before;
    return pointer == target.start &&
                   find_variable(walker, pointer - 1, hints & RBI_HINT_SUM, &before) &&
                   before.start + before.size == pointer
               ? before
               : (struct rbi_extent){0, 0};
}

struct rbi_extent rbi_variable_after(const struct rbi_walker *walker, const struct rbi_followed *by,
                                     struct rbi_extent target)
{
    const uintptr_t start = by->pointer + RBI_MAX(by->offset, by->site->size);
    struct rbi_extent after;
    return !(by->site->kind & ROOTBALL_FLAG_SINGLE_) &&
                   start - (target.start + target.size) <= RBI_MOST_PADDING &&
                   find_variable(walker, start, by->offset, &after) && after.start == start
               ? after
               : (struct rbi_extent){0, 0};
}

/* A pointer to the start of a variable mostly means that. So a large neighbour comes only if the
 * pointer is elsewhere, or was set by arithmetic. */
bool rbi_bring_neighbour(struct rbi_walker *walker, const struct rbi_followed *by, unsigned hints,
                         struct rbi_extent target, struct rbi_extent neighbour)
{
    const struct rbi_request *root = walker->plan->request;
    const uintptr_t start = RBI_MIN(target.start, neighbour.start),
                    seam = RBI_MAX(target.start, neighbour.start),
                    end = RBI_MAX(target.start + target.size, neighbour.start + neighbour.size),
                    last = start + (start == target.start ? target : neighbour).size - 1;
    const bool is_likely =
        by->pointer != target.start || (hints & (RBI_HINT_SUM | RBI_HINT_END)) || by->offset;
    if (!neighbour.size || !by->site->size || neighbour.size % by->site->size ||
        (!is_likely && neighbour.size > RBI_MAX(target.size, RBI_WINDOW)) ||
        !rbi_table_can_join(&walker->plan->device->table, start, end))
        return true;
    const bool is_root = !(root->flags & RBI_UNNAMED) && neighbour.start == (uintptr_t)root->host &&
                         neighbour.start + neighbour.size == rbi_request_end(root);
    const struct rbi_target other = {neighbour, start == target.start ? seam : last, is_root, NULL};
    /* One that only may count the next variable from 1 does not put that on the device for others.
     */
    const unsigned doubts = !is_likely ? RBI_GUESSED | RBI_ANOTHERS
                            : start == target.start || (by->shape && by->member && !by->counts_back)
                                ? RBI_GUESSED
                                : 0;
    walker->plan->widens = true;
    return rbi_log_block(walker, last, seam + 1 - last, 0) &&
           rbi_bring_target(walker, by, other, doubts);
}
