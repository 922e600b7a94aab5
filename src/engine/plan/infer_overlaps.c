/* An inferred pointer leads into an allocation that is present already. This decides what the
 * program takes those bytes for: its own and current, another structure's, or absent. */
#include "engine/plan/infer.h"

#include <string.h>

/* An entry takes the allocation for absent unless the program knows that this pointer's data is
 * there: because no clause asks for a copy, or because it came by the same member. Returns whether
 * that goes for all behind it too. */
static bool judge_entry(const struct rbi_walker *walker, const struct rbi_followed *by,
                        uintptr_t anchor, bool has_pointers, struct rbi_overlap *overlap)
{
    const struct rbi_plan *plan = walker->plan;
    struct rbi_table *table = &plan->device->table;
    const bool enters = plan->purpose == RBI_TO_ENTER,
               by_clause = enters && !(plan->request->flags & RBI_IMPLICIT),
               by_member =
                   by_clause || by->shape || by->is_end || (!enters && plan->request->follows),
               is_anothers = (walker->doubts & RBI_ANOTHERS) ||
                             (!by->member && (plan->request->flags & RBI_ALONE));
    const struct rbi_known_pointer *known =
        has_pointers && !is_anothers
            ? rbi_find_pointer(table, anchor, by_member ? by->member : NULL)
            : NULL;
    if (known && known->to_objects && !by->shape && !(by->site->kind & ROOTBALL_FLAG_VOID_))
        known = NULL;
    if (known && by->shape && !(by->site->kind & ROOTBALL_FLAG_SINGLE_) &&
        rbi_is_to_first_only(known, by->site->size))
        known = NULL;
    if (known && !(plan->request->flags & RBI_DERIVED) && rbi_is_to_part(known, by->site->size))
        known = NULL;
    if (known && enters && rbi_is_taken_out(table, anchor, plan->request->scope))
        known = NULL;
    /* Another thread's construct has it only until its kernel ends. */
    if (known && enters && known->footprint->implicit &&
        known->footprint->birth <= plan->device->tracking.last_kernel)
        known = NULL;
    overlap->stale = !known && (has_pointers || is_anothers || table->leftovers ||
                                (by_clause && rbi_walk_is_small(walker)));
    overlap->only_slice = overlap->stale && !by_clause && by->member && has_pointers &&
                          !by->counts_back &&
                          rbi_next_pointer(table, overlap->anchor, overlap->anchor + 1) &&
                          !rbi_find_pointer(table, anchor, NULL);
    if (known && enters && !by_clause)
        overlap->share = (struct rbi_share){known->footprint, false};
    /* A pool for one region would cost time for each window, to make and to end. */
    else if (known && overlap->starts_pool && (plan->request->flags & RBI_STRUCTURED))
        overlap->share = (struct rbi_share){known->footprint, !walker->visitor.input_};
    return enters && overlap->stale && by->member && !(by->site->kind & ROOTBALL_FLAG_SINGLE_) &&
           (by_clause || !rbi_find_pointer(table, anchor, NULL));
}

static bool leads_to_numbers(const struct rbi_known_pointer *pointer, const void *unused)
{
    (void)unused;
    return !pointer->to_objects && !pointer->is_guess && !pointer->is_end && !pointer->lead &&
           pointer->site && !(pointer->site->kind & ROOTBALL_FLAG_VOID_);
}

/* For a pointer to structs: whether another takes the same place for the start of plain data. */
static bool is_likely_dangling(const struct rbi_plan *plan, uintptr_t anchor)
{
    return rbi_search_pointers(&plan->device->table, anchor, anchor + 1, leads_to_numbers, NULL);
}

/* For a whole update. A new pointer may lead to bytes whose one holder is another structure, and an
 * entry that borrows is no holder of its part of a pool. */
static bool is_only_own(const struct rbi_plan *plan, struct rbi_at at, uintptr_t host,
                        struct rbi_extent allocation)
{
    struct rbi_table *table = &plan->device->table;
    const uintptr_t end = allocation.start + allocation.size;
    return rbi_run_extra(at.window, at.index).holders <= 1 &&
           rbi_next_declared(table, host, end) == end &&
           (table->entry_count <= 1 || (rbi_footprint_has(table, plan->updated, host) &&
                                        !rbi_follows_declared(table, allocation.start, host))) &&
           !(table->borrowers && rbi_next_pointer(table, allocation.start + 1, end));
}

static bool is_sure(const struct rbi_known_pointer *pointer, const void *unused)
{
    (void)unused;
    return !pointer->is_guess;
}

struct array_search {
    const struct rbi_entry *entry;
    size_t size;
};

static bool is_anothers_array(const struct rbi_known_pointer *pointer, const void *context)
{
    const struct array_search *search = context;
    return pointer->is_indexed && !pointer->is_guess && pointer->site &&
           pointer->site->size == search->size && !pointer->footprint->is_leftover &&
           !pointer->footprint->implicit &&
           !rbi_chain_has(search->entry->footprint, pointer->footprint);
}

/* Whether the pointer only refers to one struct, of an array that another structure has: as in a
 * list of neighbours. */
static bool is_anothers_element(struct rbi_walker *walker, const struct rbi_followed *by,
                                struct rbi_extent allocation)
{
    enum { UNKNOWN, NO, YES };
    struct rbi_table *table = &walker->plan->device->table;
    const uintptr_t root = (uintptr_t)walker->plan->request->host;
    uintptr_t *verdict = by->member && !by->is_indexed && table->entry_count > 1
                             ? rbi_map_put(&walker->large_blocks, allocation.start, ~by->site->size)
                             : NULL;
    if (verdict && *verdict == UNKNOWN) {
        const struct array_search search = {rbi_table_find(table, root, root + 1).entry,
                                            by->site->size};
        *verdict = search.entry && rbi_search_pointers(table, allocation.start,
                                                       allocation.start + allocation.size,
                                                       is_anothers_array, &search)
                       ? YES
                       : NO;
    }
    return verdict && *verdict == YES;
}

static bool is_same_member(const struct rbi_known_pointer *pointer, const void *by)
{
    const rootball_site_ *member = ((const struct rbi_followed *)by)->member;
    return !pointer->is_guess && pointer->site && strcmp(pointer->site->text, member->text) == 0;
}

static bool is_later_row(const struct rbi_known_pointer *pointer, const void *by)
{
    return pointer->where > ((const struct rbi_followed *)by)->where && is_same_member(pointer, by);
}

/* Where rows are packed into one allocation, an empty one points at the next, or at the end. */
static bool is_empty_row(struct rbi_table *table, const struct rbi_followed *by,
                         const struct rbi_overlap *overlap)
{
    const uintptr_t start = overlap->allocation.start, end = start + overlap->allocation.size,
                    anchor = overlap->anchor;
    return by->pointer == end ||
           (by->member && rbi_search_pointers(table, anchor, anchor + 1, is_later_row, by) &&
            (rbi_search_pointers(table, anchor + 1, end, is_same_member, by) ||
             rbi_search_pointers(table, start, anchor, is_same_member, by)));
}

bool rbi_judge_overlap(struct rbi_walker *walker, const struct rbi_followed *by, uintptr_t anchor,
                       struct rbi_at at, struct rbi_overlap *overlap)
{
    const struct rbi_plan *plan = walker->plan;
    struct rbi_table *table = &plan->device->table;
    const struct rbi_extent allocation = overlap->allocation;
    if (!by->shape && allocation.size > RBI_WINDOW) {
        overlap->share =
            (struct rbi_share){rbi_find_pool(table, allocation), !walker->visitor.input_};
        overlap->starts_pool = !overlap->share.footprint && plan->purpose == RBI_TO_ENTER;
    }
    if (plan->purpose == RBI_TO_FETCH ||
        (plan->purpose == RBI_TO_UPDATE_WHOLE && !overlap->share.footprint &&
         is_only_own(plan, at, anchor, allocation)))
        return false;
    const bool has_pointers =
        rbi_next_pointer(table, allocation.start, allocation.start + allocation.size);
    if (plan->purpose < RBI_TO_UPDATE_PART)
        walker->doubts |= judge_entry(walker, by, anchor, has_pointers, overlap) * RBI_ANOTHERS;
    else if (by->counts_back && !walker->doubts &&
             !rbi_search_pointers(table, allocation.start, overlap->anchor, is_sure, NULL))
        overlap->sliced = overlap->from_start = true;
    else if ((walker->doubts & RBI_ANOTHERS) ||
             (by->counts_back && has_pointers && anchor != allocation.start) ||
             (has_pointers && is_empty_row(table, by, overlap)) ||
             (has_pointers && is_anothers_element(walker, by, allocation)) ||
             (by->shape && has_pointers && is_likely_dangling(plan, anchor)))
        overlap->stale = true;
    else
        overlap->sliced = has_pointers || overlap->share.footprint;
    overlap->starts_pool &= !overlap->share.footprint;
    return has_pointers;
}
