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

static bool ends_numbers(const struct rbi_known_pointer *pointer, const void *unused)
{
    (void)unused;
    return !pointer->to_objects && !pointer->is_guess && pointer->counts_back;
}

/* For a pointer to structs: whether another takes the same place for the start of plain data, or
 * counts back through all of the allocation. */
static bool is_likely_dangling(struct rbi_table *table, uintptr_t anchor,
                               struct rbi_extent allocation)
{
    const uintptr_t end = allocation.start + allocation.size;
    return rbi_search_pointers(table, anchor, anchor + 1, leads_to_numbers, NULL) ||
           (rbi_search_pointers(table, end - 1, end, ends_numbers, NULL) &&
            !rbi_next_pointer(table, anchor + 1, end - 1));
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

/* Whether the pointer is no guess, and belongs to data that the program has entered and kept. */
static bool is_claim(const struct rbi_known_pointer *pointer)
{
    return !pointer->is_guess && !pointer->footprint->is_leftover && !pointer->footprint->implicit;
}

struct array_search {
    const struct rbi_request *root;
    const struct rbi_entry *entry; /* that names it, or NULL */
    size_t size;
};

/* For an update of a part, the rest of the structure is as good as another. */
static bool is_anothers_array(const struct rbi_known_pointer *pointer, const void *context)
{
    const struct array_search *search = context;
    if (!pointer->is_indexed || !pointer->site || pointer->site->size != search->size ||
        !is_claim(pointer))
        return false;
    const struct rbi_request *root = search->root;
    return search->entry ? !rbi_chain_has(search->entry->footprint, pointer->footprint)
                         : pointer->where && !(pointer->site->kind & ROOTBALL_FLAG_ROW_) &&
                               (pointer->where < (uintptr_t)root->host ||
                                pointer->where >= rbi_request_end(root));
}

/* Whether the pointer only refers to one struct, of an array that another structure has: as in a
 * list of neighbours. */
static bool is_anothers_element(struct rbi_walker *walker, const struct rbi_followed *by,
                                struct rbi_extent allocation)
{
    enum { UNKNOWN, NO, YES };
    struct rbi_table *table = &walker->plan->device->table;
    const uintptr_t root = (uintptr_t)walker->plan->request->host;
    /* A table's rows may be arrays, but hardly inside another's array of structs. */
    const bool may_be_one = !by->is_indexed || ((by->site->kind & ROOTBALL_FLAG_ROW_) &&
                                                by->site->size > sizeof(double));
    uintptr_t *verdict =
        by->member && may_be_one &&
                (table->entry_count > 1 || walker->plan->purpose == RBI_TO_UPDATE_PART)
            ? rbi_map_put(&walker->large_blocks, allocation.start, ~by->site->size)
            : NULL;
    if (verdict && *verdict == UNKNOWN) {
        const struct array_search search = {
            walker->plan->request, rbi_table_find(table, root, root + 1).entry, by->site->size};
        *verdict = rbi_search_pointers(table, allocation.start, allocation.start + allocation.size,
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

static bool is_row(const struct rbi_known_pointer *pointer, const void *unused)
{
    (void)unused;
    return pointer->site && (pointer->site->kind & ROOTBALL_FLAG_ROW_) && !pointer->is_guess;
}

static bool is_no_row(const struct rbi_known_pointer *pointer, const void *unused)
{
    return !is_row(pointer, unused) && !pointer->is_end && !pointer->is_guess;
}

static bool is_member_at(const struct rbi_known_pointer *pointer, const void *where)
{
    return pointer->where == *(const uintptr_t *)where && pointer->site &&
           !rbi_site_is_element(pointer->site);
}

/* A pointer to an allocation's start stands for all of it, if the others that divide it are rows.
 */
static bool is_owner_of_rows(struct rbi_table *table, const struct rbi_followed *by,
                             const struct rbi_overlap *overlap)
{
    const uintptr_t start = overlap->allocation.start, end = start + overlap->allocation.size;
    return overlap->anchor == start &&
           rbi_search_pointers(table, start, start + 1, is_member_at, &by->where) &&
           rbi_search_pointers(table, start, start + 1, is_row, NULL) &&
           rbi_search_pointers(table, start + 1, end, is_row, NULL) &&
           !rbi_search_pointers(table, start + 1, end, is_no_row, NULL);
}

struct sharing {
    const struct rbi_entry *own;
    uintptr_t where;
};

static bool is_olders_too(const struct rbi_known_pointer *pointer, const void *context)
{
    const struct sharing *sharing = context;
    return pointer->where == sharing->where && is_claim(pointer) &&
           (!sharing->own || !rbi_chain_has(sharing->own->footprint, pointer->footprint));
}

/* Whether the pointer lies in a struct that came with an older structure, as a grid does that two
 * solvers point at. The later write wins there, since an update may be meant for neither. */
static bool lies_in_olders_struct(const struct rbi_plan *plan, const struct rbi_followed *by,
                                  uintptr_t anchor)
{
    struct rbi_table *table = &plan->device->table;
    const struct rbi_request *root = plan->request;
    const uintptr_t start = (uintptr_t)root->host;
    struct rbi_at at;
    if (!by->where || (by->where >= start && by->where < rbi_request_end(root)) ||
        !rbi_table_run(table, by->where, &at))
        return false;
    const struct rbi_entry *own = rbi_table_entry(table, start);
    return (plan->purpose == RBI_TO_ENTER ||
            (own && !own->borrows && !own->was_carried &&
             rbi_run_extra(at.window, at.index).birth < own->birth)) &&
           rbi_search_pointers(table, anchor, anchor + 1, is_olders_too,
                               &(struct sharing){own, by->where});
}

static bool is_anothers_container(const struct rbi_known_pointer *pointer, const void *own)
{
    return pointer->is_owner && is_claim(pointer) && !rbi_chain_has(own, pointer->footprint);
}

/* Whether a plain pointer leads into a container that another structure has. */
static bool is_view(const struct rbi_plan *plan, const struct rbi_followed *by,
                    struct rbi_extent allocation)
{
    struct rbi_table *table = &plan->device->table;
    const struct rbi_entry *own = rbi_table_entry(table, (uintptr_t)plan->request->host);
    return by->member && !by->has_length && (own || plan->purpose == RBI_TO_ENTER) &&
           rbi_search_pointers(table, allocation.start, allocation.start + 1, is_anothers_container,
                               own ? own->footprint : NULL);
}

static bool is_anothers_writable(const struct rbi_known_pointer *pointer, const void *own)
{
    return is_claim(pointer) && !pointer->is_end && !rbi_chain_has(own, pointer->footprint) &&
           !(pointer->site && (pointer->site->kind & ROOTBALL_FLAG_CONST_));
}

/* Whether the pointer is to const, and another structure has the same data to write. */
static bool only_observes(const struct rbi_plan *plan, const struct rbi_followed *by,
                          uintptr_t anchor)
{
    return (by->site->kind & ROOTBALL_FLAG_CONST_) && plan->updated &&
           rbi_search_pointers(&plan->device->table, anchor, anchor + 1, is_anothers_writable,
                               plan->updated);
}

static bool is_in_other_table(const struct rbi_known_pointer *pointer, const void *where)
{
    return pointer->site && rbi_site_is_element(pointer->site) && is_claim(pointer) &&
           pointer->where && pointer->where != *(const uintptr_t *)where;
}

/* Whether a member refers to a struct that a table lists, as a block's neighbour does. An update of
 * one block is not meant for what lies behind that. */
static bool is_to_peer(const struct rbi_plan *plan, const struct rbi_followed *by, uintptr_t anchor)
{
    return plan->purpose == RBI_TO_UPDATE_PART && by->shape && by->member &&
           !rbi_site_is_element(by->member) &&
           rbi_search_pointers(&plan->device->table, anchor, anchor + 1, is_in_other_table,
                               &by->where);
}

static bool is_cursor_at(const struct rbi_known_pointer *pointer, const void *where)
{
    return pointer->step && pointer->where == *(const uintptr_t *)where;
}

/* A member that the host moves through an allocation, from frame to frame or slot to slot, means no
 * more of it than it steps over. Looking that up would slow a large walk. */
static uint32_t step_of(const struct rbi_walker *walker, const struct rbi_followed *by,
                        struct rbi_extent allocation)
{
    rootball_device *device = walker->plan->device;
    if (!by->where || by->has_length || by->counts_back || !rbi_walk_is_small(walker) ||
        walker->plan->purpose == RBI_TO_ENTER)
        return 0;
    const uintptr_t changed = rbi_old_target(device, by->where),
                    old = changed ? changed : by->pointer;
    if (old - allocation.start >= allocation.size)
        return 0;
    const struct rbi_known_pointer *before =
        rbi_search_pointers(&device->table, old, old + 1, is_cursor_at, &by->where);
    const size_t distance = RBI_MAX(old, by->pointer) - RBI_MIN(old, by->pointer),
                 least = before ? before->step : UINT32_MAX;
    return (uint32_t)(distance ? RBI_MIN(distance, least) : before ? least : 0);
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
    if (plan->purpose == RBI_TO_FETCH)
        return false;
    overlap->step = step_of(walker, by, allocation);
    if (plan->purpose == RBI_TO_UPDATE_WHOLE && !overlap->share.footprint && !overlap->step &&
        !(walker->doubts & RBI_PASSED) && is_only_own(plan, at, anchor, allocation))
        return false;
    const bool has_pointers =
        rbi_next_pointer(table, allocation.start, allocation.start + allocation.size);
    const bool is_borrowed =
        has_pointers && (plan->request->flags & RBI_DEEP_UPDATES) &&
        !(plan->request->flags & RBI_FOR_KERNEL) &&
        (lies_in_olders_struct(plan, by, anchor) || is_view(plan, by, allocation));
    if (has_pointers && is_to_peer(plan, by, anchor))
        walker->doubts |= RBI_ANOTHERS;
    if (plan->purpose < RBI_TO_UPDATE_PART)
        walker->doubts |= judge_entry(walker, by, anchor, has_pointers, overlap) * RBI_ANOTHERS;
    else if (by->counts_back && !walker->doubts &&
             !rbi_search_pointers(table, allocation.start, overlap->anchor, is_sure, NULL))
        overlap->sliced = overlap->from_start = true;
    else if ((walker->doubts & RBI_ANOTHERS) || is_borrowed ||
             (by->counts_back && has_pointers && anchor != allocation.start) ||
             (has_pointers && only_observes(plan, by, anchor)) ||
             (has_pointers && is_empty_row(table, by, overlap)) ||
             (has_pointers && is_anothers_element(walker, by, allocation)) ||
             (by->shape && has_pointers && is_likely_dangling(table, anchor, allocation)))
        overlap->stale = true;
    else
        overlap->sliced = has_pointers || overlap->share.footprint || overlap->step;
    overlap->to_end |=
        overlap->sliced && has_pointers && !overlap->step && is_owner_of_rows(table, by, overlap);
    overlap->starts_pool &= !overlap->share.footprint;
    return has_pointers;
}
