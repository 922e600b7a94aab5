/* A pointer with no declared length brings the whole allocation around it, as one range on the
 * device, so that every offset from it is right. Parts that are named already move into that range.
 * Carrying too much does no harm, since only what kernels store comes back. A pointer that is in no
 * allocation travels as bits: it may be unset or dangling, and a kernel that does use it faults.
 *
 * If the allocation is present for something else, the walk notes an overlap, and the verb decides
 * what is sent. Where it can, it shares a footprint and does not log the allocation again.
 *
 * Where a pointer may mean either of two variables that touch, both come, and touch on the device.
 */
#include "engine/plan/objects.h"
#include "engine/table/pointers.h"

/* An embedded array of pointers to objects, such as a node's children, is members and no table. */
static unsigned kind_if_unattached(const struct rbi_walker *walker, const rootball_site_ *site,
                                   uintptr_t where, rootball_shape *shape)
{
    if (site->kind & ROOTBALL_FLAG_VOID_)
        return RBI_SLOT_KEPT;
    const bool is_member = shape && where - walker->member.start < walker->member.size;
    return (site->kind & ROOTBALL_FLAG_ROW_) && !is_member ? RBI_SLOT_WEAK : RBI_SLOT_LINK;
}

/* ---- Named bytes in the way ---- */

/* Whether the entry cannot be made one range with the bytes beside it, and is not so already. */
static bool stays_apart(const struct rbi_table *table, struct rbi_at at,
                        const struct rbi_entry *entry)
{
    struct rbi_at first, next;
    return rbi_run_is_fixed(at, true) &&
           !(rbi_table_run(table, entry->start, &first) &&
             (rbi_at_run(first)->state & RBI_RUN_JOINED)) &&
           !(rbi_table_run(table, entry->end, &next) && (rbi_at_run(next)->state & RBI_RUN_JOINED));
}

static void clip_at_fixed_entries(struct rbi_plan *plan, uintptr_t anchor, uintptr_t *low,
                                  uintptr_t *high)
{
    const struct rbi_table *table = &plan->device->table;
    for (uintptr_t base = rbi_window_base(*low); base < *high; base += RBI_WINDOW) {
        struct rbi_window *window = rbi_table_window(table, base);
        if (!window || !window->extras)
            continue;
        for (size_t i = rbi_first_run(window, RBI_MAX(*low, base) - base);
             i < window->run_count && base + window->runs[i].start < *high; i++) {
            const struct rbi_entry *entry = window->extras[i].entry;
            if (!entry)
                continue;
            if (!stays_apart(table, (struct rbi_at){window, i}, entry))
                plan->widens = true;
            else if (entry->end <= anchor)
                *low = RBI_MAX(*low, entry->end);
            else if (entry->start > anchor)
                *high = RBI_MIN(*high, entry->start);
        }
    }
}

/* As much of the allocation as can lie in one range with the anchor. */
static struct rbi_extent reachable_part(struct rbi_walker *walker, struct rbi_target target)
{
    uintptr_t *known = target.extent.size > RBI_LARGE_OBJECTS
                           ? rbi_map_put(&walker->large_blocks, target.extent.start, UINTPTR_MAX)
                           : NULL;
    if (known && known[0] <= target.anchor && target.anchor < known[1])
        return (struct rbi_extent){known[0], known[1] - known[0]};
    uintptr_t low = target.extent.start, high = low + target.extent.size;
    clip_at_fixed_entries(walker->plan, target.anchor, &low, &high);
    if (high - low != target.extent.size)
        rbi_forgo_replay(walker->plan);
    if (known) {
        known[0] = low;
        known[1] = high;
    }
    return (struct rbi_extent){low, high - low};
}

/* ---- Allocations that are present ---- */

/* One pointer, as it is followed. */
struct followed {
    const rootball_site_ *site;
    const rootball_site_ *member; /* the site, or NULL for a root */
    rootball_shape *shape;
    uintptr_t where, pointer; /* the first is 0 for a root */
    size_t offset;            /* from there to its first element */
    bool is_end;              /* what follows it is not its own */
    bool counts_back;         /* what comes before it may be */
    bool is_embedded;         /* its objects may be a member of something else */
    bool is_indexed;
    bool has_length; /* as a vector has; its target is just that */
};

/* An entry takes the allocation for absent unless the program knows that this pointer's data is
 * there: because no clause asks for a copy, or because it came by the same member. Returns whether
 * that goes for all behind it too. */
static bool judge_entry(const struct rbi_walker *walker, const struct followed *by,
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
    return rbi_run_extra(at.window, at.index).holders <= 1 &&
           (table->entry_count <= 1 || (rbi_footprint_has(table, plan->updated, host) &&
                                        !rbi_follows_declared(table, allocation.start, host))) &&
           !(table->borrowers &&
             rbi_next_pointer(table, allocation.start + 1, allocation.start + allocation.size));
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
static bool is_anothers_element(struct rbi_walker *walker, const struct followed *by,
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

/* Returns whether the allocation has known pointers, where it had to ask. May add to the doubts. */
static bool judge_overlap(struct rbi_walker *walker, const struct followed *by, uintptr_t anchor,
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
             (has_pointers && is_anothers_element(walker, by, allocation)) ||
             (by->shape && has_pointers && is_likely_dangling(plan, anchor)))
        overlap->stale = true;
    else
        overlap->sliced = has_pointers || overlap->share.footprint;
    overlap->starts_pool &= !overlap->share.footprint;
    return has_pointers;
}

/* ---- Bringing a target ---- */

static bool add_pointer(struct rbi_walker *walker, struct rbi_known_pointer pointer)
{
    walker->pointer_digest += rbi_mix(pointer.anchor, pointer.end);
    return RBI_PUSH(walker->scratch->pointers, pointer) || rbi_walk_fail(walker, RBI_FAULT_MEMORY);
}

static bool bring_allocation(struct rbi_walker *walker, const struct followed *by,
                             struct rbi_target target)
{
    const struct rbi_plan *plan = walker->plan;
    const uintptr_t end = target.extent.start + target.extent.size,
                    first = RBI_MIN(RBI_MAX(by->pointer + by->offset, target.anchor), end - 1);
    struct rbi_overlap overlap = {
        .allocation = target.extent, .anchor = first, .to_end = by->has_length};
    const bool is_guess = walker->doubts & RBI_GUESSED;
    struct rbi_at at;
    const bool has_pointers = rbi_table_run(&plan->device->table, target.anchor, &at) &&
                              judge_overlap(walker, by, target.anchor, at, &overlap);
    const bool is_listed = has_pointers || is_guess || first != target.extent.start ||
                           target.extent.size > RBI_WINDOW || rbi_walk_is_small(walker);
    atomic_bool *has_gaps = &plan->device->table.known.has_gaps;
    if (!is_listed && target.extent.size > by->site->size &&
        !atomic_load_explicit(has_gaps, memory_order_relaxed))
        *has_gaps = true;
    if (plan->purpose != RBI_TO_FETCH && is_listed &&
        !add_pointer(walker,
                     (struct rbi_known_pointer){
                         .anchor = first,
                         .end = end,
                         .where = by->where && rbi_load64((const void *)by->where) == target.anchor
                                      ? by->where
                                      : 0,
                         .site = by->member,
                         .lead = (uint32_t)(first - target.anchor),
                         .is_guess = is_guess,
                         .to_objects = by->shape != NULL,
                         .is_indexed = by->is_indexed,
                         .counts_back = by->counts_back,
                         .is_end = by->is_end && first != target.extent.start}))
        return false;
    if (!overlap.share.footprint) {
        overlap.allocation = reachable_part(walker, target);
        overlap.starts_pool &= overlap.allocation.size == target.extent.size;
    }
    if ((overlap.share.footprint || overlap.stale || overlap.sliced || overlap.starts_pool) &&
        !RBI_PUSH(walker->scratch->overlaps, overlap))
        return rbi_walk_fail(walker, RBI_FAULT_MEMORY);
    if (overlap.share.footprint)
        return true;
    const uintptr_t low = overlap.allocation.start, high = low + overlap.allocation.size;
    const unsigned flags =
        rbi_inferred_flags(walker) | (overlap.sliced || overlap.stale ? RBI_NEED_SLICED : 0);
    const size_t size = by->site->size;
    return by->shape
               ? rbi_bring_array(walker, rbi_inferred_block(by->site, by->pointer, low, high),
                                 RBI_MAX(by->pointer, low), size, by->shape, flags,
                                 by->is_embedded ? RBI_GUESSED : 0)
               : rbi_bring(walker, (struct rbi_block){low, high - low, low, 0}, size, NULL, flags);
}

/* Keeps an entry's bytes on the device for this structure too, but does not walk them. */
static bool hold_entry(struct rbi_walker *walker, const rootball_site_ *site, uintptr_t where,
                       rootball_shape *shape, const struct rbi_entry *entry)
{
    const bool is_guess = walker->doubts & RBI_GUESSED;
    if (walker->plan->purpose != RBI_TO_FETCH && (is_guess || rbi_walk_is_small(walker)) &&
        !add_pointer(walker,
                     (struct rbi_known_pointer){
                         .anchor = entry->start,
                         .end = entry->end,
                         .where = rbi_load64((const void *)where) == entry->start ? where : 0,
                         .site = site,
                         .is_guess = is_guess,
                         .to_objects = shape != NULL}))
        return false;
    return rbi_bring(walker,
                     (struct rbi_block){entry->start, entry->end - entry->start, entry->start, 0},
                     1, NULL, rbi_inferred_flags(walker) & RBI_NEED_WRITABLE);
}

/* The slot as the table has it, or 0. */
static rbi_slot recorded_slot(const struct rbi_table *table, uintptr_t where,
                              struct rbi_slot_extra *extra)
{
    const struct rbi_window *window = rbi_table_window(table, where);
    const size_t slot = window ? rbi_first_slot(window, (uint16_t)where) : 0;
    const bool found = window && slot < window->slot_count &&
                       rbi_slot_position(window->slots[slot]) == (uint16_t)where;
    *extra = found ? rbi_slot_extra(window, slot) : (struct rbi_slot_extra){0, 0};
    return found ? window->slots[slot] : 0;
}

static const struct rbi_entry *entry_at(const struct rbi_table *table, uintptr_t host,
                                        struct rbi_at *at)
{
    const struct rbi_window *window = rbi_table_window(table, host);
    return window && window->extras && rbi_table_run(table, host, at)
               ? rbi_run_entry(at->window, at->index)
               : NULL;
}

/* A member may lead into a small section of a large allocation and mean all of that, or a tile. It
 * is a tile if the program attached it, if it follows on from the last one, or if no more fits. */
static bool means_only_entry(struct rbi_plan *plan, const struct followed *by,
                             const struct rbi_entry *entry, struct rbi_extent allocation)
{
    struct rbi_table *table = &plan->device->table;
    const struct rbi_extent section = {entry->start, entry->end - entry->start};
    if (!rbi_means_only_section(section, allocation, by->pointer, by->site->size))
        return false;
    if (section.size >= allocation.size || by->has_length || table->has_only_tiles ||
        (by->site->kind & ROOTBALL_FLAG_SINGLE_))
        return true;
    struct rbi_slot_extra extra;
    recorded_slot(table, by->where, &extra);
    if (extra.attachments)
        return true;
    _Atomic uintptr_t *recent =
        &table->sections[rbi_mix(allocation.start, 0) % RBI_RECENT_SECTIONS];
    const uintptr_t last = *recent, start = section.start & ~(uintptr_t)1;
    const bool is_tile =
        (last & ~(uintptr_t)1) == start
            ? last & 1
            : last - allocation.start < allocation.size &&
                  ((last & 1) || RBI_MAX(last, start) - RBI_MIN(last, start) <= 2 * section.size);
    if (plan->purpose != RBI_TO_FETCH)
        *recent = start | is_tile;
    plan->widens_section = plan->widens_section || !is_tile;
    return is_tile;
}

/* `doubts` are added for all that the target leads to. */
static bool bring_target(struct rbi_walker *walker, const struct followed *by,
                         struct rbi_target target, unsigned doubts)
{
    if (target.is_root)
        return true;
    const struct rbi_table *table = &walker->plan->device->table;
    struct rbi_at at;
    const struct rbi_entry *entry = by->member ? entry_at(table, target.anchor, &at) : NULL;
    if (entry && (!target.extent.size || stays_apart(table, at, entry) ||
                  means_only_entry(walker->plan, by, entry, target.extent)))
        return hold_entry(walker, by->member, by->where, by->shape, entry);
    const uint8_t outer = walker->doubts;
    walker->doubts |= (uint8_t)doubts;
    const bool healthy = bring_allocation(walker, by, target);
    walker->doubts = outer;
    return healthy;
}

/* ---- Variables that touch ---- */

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

/* The variable that ends where the pointer's target starts, or nothing. */
static struct rbi_extent variable_before(const struct rbi_walker *walker, uintptr_t pointer,
                                         unsigned hints, struct rbi_extent target)
{
    struct rbi_extent before;
    return pointer == target.start &&
                   find_variable(walker, pointer - 1, hints & RBI_HINT_SUM, &before) &&
                   before.start + before.size == pointer
               ? before
               : (struct rbi_extent){0, 0};
}

/* The variable that the pointer may count from 1, or nothing. */
static struct rbi_extent variable_after(const struct rbi_walker *walker, const struct followed *by,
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
static bool bring_neighbour(struct rbi_walker *walker, const struct followed *by, unsigned hints,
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
    const unsigned doubts = !is_likely              ? RBI_GUESSED | RBI_ANOTHERS
                            : start == target.start ? RBI_GUESSED
                                                    : 0;
    walker->plan->widens = true;
    return rbi_log_block(walker, last, seam + 1 - last, 0) &&
           bring_target(walker, by, other, doubts);
}

/* ---- Visits ---- */

/* A member that the program manages by hand is followed only once a kernel needs it unattached, or
 * if its data has come with something else, and would pass for current. */
static bool is_left_alone(struct rbi_walker *walker, const rootball_site_ *site, unsigned hints,
                          uintptr_t where)
{
    struct rbi_plan *plan = walker->plan;
    const uint64_t member = rbi_member_by_hand(plan->request, site, hints);
    if (!member)
        return false;
    struct rbi_slot_extra extra;
    const unsigned flags = rbi_slot_flags(recorded_slot(&plan->device->table, where, &extra));
    if (((flags & RBI_SLOT_WALKED) && (flags & RBI_SLOT_FOLLOWED)) ||
        (!extra.attachments &&
         ((plan->request->follows & member) || rbi_leads_to_tracked(&plan->device->table, where))))
        return false;
    if (!(atomic_load_explicit(&plan->by_hand, memory_order_relaxed) & member))
        plan->by_hand |= member;
    return true;
}

static bool follow(struct rbi_walker *walker, const struct followed *by, unsigned hints,
                   uintptr_t where, ptrdiff_t count, struct rbi_target target)
{
    const struct rbi_extent before = variable_before(walker, by->pointer, hints, target.extent);
    if (before.size || by->offset)
        rbi_forgo_replay(walker->plan);
    const bool ends_before = before.size && by->counts_back;
    if (!rbi_log_link(walker, where, (ptrdiff_t)(target.anchor - rbi_load64((const void *)where)),
                      before.size ? by->site : NULL) ||
        !bring_target(walker, by, target, ends_before ? RBI_GUESSED | RBI_ANOTHERS : 0))
        return false;
    if (count > 0 || !target.extent.size)
        return true;
    return ((by->site->kind & ROOTBALL_FLAG_SINGLE_) ||
            bring_neighbour(walker, by, hints, target.extent, before)) &&
           bring_neighbour(walker, by, hints, target.extent,
                           variable_after(walker, by, target.extent));
}

/* Without -pie, globals lie where ids do, and a large one is easily hit. In what is only guessed to
 * be a struct, a pointer into one is believed if the same member surely leads into it too. */
static bool is_likely_id(struct rbi_walker *walker, const rootball_site_ *site, uintptr_t value,
                         struct rbi_extent target)
{
    if (value >> RBI_LOW_ADDRESS_BITS || target.size <= RBI_WINDOW)
        return false;
    const uint64_t member = UINT64_C(1) << rbi_mix((uintptr_t)site, target.start) % 64;
    if (!(walker->doubts & RBI_GUESSED) && !(walker->plan->low_members & member))
        walker->plan->low_members |= member;
    return !(walker->plan->low_members & member) && value != target.start;
}

static bool visit(struct rbi_walker *walker, const rootball_site_ *site, unsigned hints,
                  uintptr_t where, ptrdiff_t count, rootball_shape *shape)
{
    const struct rbi_plan *plan = walker->plan;
    const struct rbi_table *table = &plan->device->table;
    if (is_left_alone(walker, site, hints, where))
        return rbi_log_slot(walker, where, rbi_kind_if_left(site));
    const uintptr_t pointer = rbi_load64((const void *)where);
    const unsigned unattached = kind_if_unattached(walker, site, where, shape);
    if (!pointer)
        return rbi_log_slot(walker, where, unattached);

    /* It may be attached to a section that starts further on, as by s.p[1:n]. */
    struct rbi_slot_extra extra = {0, 0};
    struct rbi_at at;
    if (table->has_biases)
        recorded_slot(table, where, &extra);
    const struct rbi_entry *entry = extra.attachments && extra.bias
                                        ? entry_at(table, pointer + (uintptr_t)extra.bias, &at)
                                        : NULL;
    if (entry)
        return rbi_log_link(walker, where, extra.bias, NULL) &&
               hold_entry(walker, site, where, shape, entry);

    if (walker->doubts)
        rbi_forgo_replay(walker->plan);
    if ((walker->doubts & RBI_GUESSED) && shape && pointer % sizeof(void *))
        return true;
    struct rbi_target target = rbi_find_target(plan->request, site, hints, pointer, count);
    if (target.problem)
        return rbi_walk_fail(walker, RBI_FAULT_VISIT);
    /* What any other pointer brings depends on other data, or on allocations yet to be made. */
    if (!target.is_root && (!target.extent.size || pointer != target.extent.start))
        rbi_forgo_replay(walker->plan);
    if (is_likely_id(walker, site, pointer, target.extent))
        return true;
    if (!target.extent.size && (hints & RBI_HINT_MAY_BE_NUMBER))
        return rbi_log_slot(walker, where, RBI_SLOT_KEPT);
    if (!target.extent.size && entry_at(table, pointer, &at))
        target.anchor = pointer;
    if (!target.extent.size && !entry_at(table, target.anchor, &at)) {
        if (rbi_table_target(table, pointer, &at))
            return rbi_log_loose(walker, where, RBI_SLOT_LINK, pointer);
        return rbi_log_loose(walker, where, unattached, pointer);
    }
    atomic_bool *is_relied_on = &plan->device->tracking.is_relied_on;
    if (!atomic_load_explicit(is_relied_on, memory_order_relaxed) && !target.is_root &&
        !walker->doubts && !(hints & RBI_HINT_MAY_BE_NUMBER) &&
        !rbi_member_by_hand(plan->request, site, hints) && !entry_at(table, target.anchor, &at))
        *is_relied_on = true;
    const uintptr_t tag = shape && (hints & RBI_HINT_MAY_BE_NUMBER) ? pointer % sizeof(void *) : 0;
    const bool is_end = hints & RBI_HINT_END;
    const struct followed by = {
        .site = site,
        .member = site,
        .shape = shape,
        .where = where,
        .pointer = pointer - tag,
        .offset = (uint8_t)(hints >> RBI_HINT_LEAD_SHIFT) * site->size,
        .is_end = is_end,
        .counts_back = is_end || ((hints & RBI_HINT_BACKWARD) && (hints & RBI_HINT_SUM)),
        .is_embedded = hints & RBI_HINT_EMBEDDED,
        .is_indexed = !(hints & RBI_HINT_EMBEDDED) && !(site->kind & ROOTBALL_FLAG_SINGLE_),
        .has_length = count > 0};
    return follow(walker, &by, hints, where, count, target);
}

/* The hints are this pointer's, and not those of the objects behind it. */
bool rbi_visit_inferred(struct rbi_walker *walker, const rootball_site_ *site, uintptr_t where,
                        ptrdiff_t count, rootball_shape *shape)
{
    enum { EXTRA_COST = 3 }; /* in plain visits: so much sooner is the work worth sharing */
    const unsigned hints = walker->visitor.hints_;
    walker->visitor.hints_ = 0;
    walker->next_share -= RBI_MIN(walker->next_share, EXTRA_COST);
    const bool healthy = visit(walker, site, hints, where, count, shape);
    walker->visitor.hints_ = hints;
    return healthy;
}

bool rbi_visit_unnamed_root(struct rbi_walker *walker)
{
    const struct rbi_request *root = walker->plan->request;
    const rootball_site_ site = {.kind = ROOTBALL_KIND_INFERRED_, .size = root->size};
    const uintptr_t start = (uintptr_t)root->host;
    const uintptr_t pointer = root->flags & RBI_AROUND ? rbi_request_base(root) : start;
    const struct rbi_target target =
        (root->flags & (RBI_AROUND | RBI_BOUNDED)) == RBI_AROUND
            ? rbi_find_target(root, &site, 0, pointer, 0)
            : (struct rbi_target){{start, rbi_request_end(root) - start}, start, false, NULL};
    walker->visitor.input_ = walker->visitor.hints_ = 0;
    if (!target.extent.size)
        return rbi_walk_fail(walker, RBI_FAULT_VISIT);
    const struct followed by = {
        .site = &site, .shape = rbi_request_shape(root), .pointer = pointer};
    if (root->flags & RBI_BOUNDED)
        return bring_target(walker, &by, target, 0);
    if (root->flags & RBI_AROUND)
        return bring_target(walker, &by, target, 0) &&
               (!(root->flags & RBI_BACKWARD) ||
                bring_neighbour(walker, &by, RBI_HINT_SUM, target.extent,
                                variable_before(walker, pointer, RBI_HINT_SUM, target.extent))) &&
               bring_neighbour(walker, &by, 0, target.extent,
                               variable_after(walker, &by, target.extent));
    walker->plan->widens = true;
    return (RBI_PUSH(walker->scratch->overlaps,
                     (struct rbi_overlap){.allocation = target.extent, .stale = true}) ||
            rbi_walk_fail(walker, RBI_FAULT_MEMORY)) &&
           rbi_bring(walker,
                     (struct rbi_block){start, target.extent.size, start, (size_t)root->count},
                     root->size, rbi_request_shape(root), rbi_inferred_flags(walker));
}

/* Gives the plan's new footprint its pointers and its shares. */
bool rbi_record_inference(struct rbi_plan *plan)
{
    struct rbi_footprint *footprint = plan->footprint;
    footprint->implicit = plan->request->flags & RBI_IMPLICIT;
    if (!RBI_JOIN_LISTS(plan, footprint->pointers, pointers))
        return false;
    rbi_pointers_join(&plan->device->table.known, footprint);
    for (size_t i = 0; i < plan->overlaps.count; i++)
        if (plan->overlaps.items[i].share.footprint &&
            !rbi_footprint_share(footprint, plan->overlaps.items[i].share))
            return false;
    return true;
}
