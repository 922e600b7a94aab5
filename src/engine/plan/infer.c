/* A pointer with no declared length brings the whole allocation around it, as one range on the
 * device, so that every offset from it is right. Parts that are named already move into that range.
 * Carrying too much does no harm, since only what kernels store comes back. A pointer that is in no
 * allocation travels as bits: it may be unset or dangling, and a kernel that does use it faults.
 *
 * If the allocation is present for something else, the walk notes an overlap, and the verb decides
 * what is sent. Where it can, it shares a footprint and does not log the allocation again.
 */
#include "engine/plan/infer.h"
#include "rootball_acc.h"

/* An embedded array of pointers to objects, such as a node's children, is members and no table. */
static unsigned kind_if_unattached(const struct rbi_walker *walker, const rootball_site_ *site,
                                   uintptr_t where, rootball_shape *shape)
{
    if (site->kind & ROOTBALL_FLAG_VOID_)
        return RBI_SLOT_KEPT;
    const bool is_member = shape && where - walker->member.start < walker->member.size;
    return (site->kind & ROOTBALL_FLAG_ROW_) && !is_member ? RBI_SLOT_WEAK : RBI_SLOT_LINK;
}

/* ---- Bringing a target ---- */

static bool add_pointer(struct rbi_walker *walker, struct rbi_known_pointer pointer)
{
    walker->pointer_digest += rbi_mix(pointer.anchor, pointer.end);
    return RBI_PUSH(walker->scratch->pointers, pointer) || rbi_walk_fail(walker, RBI_FAULT_MEMORY);
}

/* Inside a pool, `top - 1` may count from 1. But `top - 16` steps back over a block that was just
 * taken, and so does any constant for a single object. */
static uintptr_t first_element(const struct rbi_followed *by)
{
    enum { MOST_LOWER_BOUND = 2 };
    const bool is_bound = by->is_indexed && by->offset <= MOST_LOWER_BOUND * by->site->size;
    return by->pointer + (is_bound ? by->offset : 0);
}

static bool bring_allocation(struct rbi_walker *walker, const struct rbi_followed *by,
                             struct rbi_target target)
{
    const struct rbi_plan *plan = walker->plan;
    const uintptr_t end = target.extent.start + target.extent.size,
                    first = RBI_MIN(RBI_MAX(first_element(by), target.anchor), end - 1);
    struct rbi_overlap overlap = {
        .allocation = target.extent, .anchor = first, .to_end = by->has_length};
    const bool is_guess = walker->doubts & RBI_GUESSED;
    struct rbi_at at;
    const bool has_pointers = rbi_table_run(&plan->device->table, target.anchor, &at) &&
                              rbi_judge_overlap(walker, by, target.anchor, at, &overlap);
    const bool is_listed = has_pointers || is_guess || first != target.extent.start ||
                           target.extent.size > RBI_WINDOW || rbi_walk_is_small(walker);
    atomic_bool *has_gaps = &plan->device->table.known.has_gaps;
    if (!is_listed && target.extent.size > by->site->size &&
        !atomic_load_explicit(has_gaps, memory_order_relaxed))
        *has_gaps = true;
    if (plan->purpose != RBI_TO_FETCH && is_listed &&
        !add_pointer(
            walker,
            (struct rbi_known_pointer){
                .anchor = first,
                .end = end,
                .where = by->where && rbi_load64((const void *)by->where) == target.anchor
                             ? by->where
                             : 0,
                .site = by->member,
                .lead = (uint32_t)(first - target.anchor),
                .step = overlap.step,
                .is_guess = is_guess,
                .to_objects = by->shape != NULL,
                .is_indexed = by->is_indexed,
                .counts_back = by->counts_back,
                .is_owner = by->has_length && !(by->site->kind & ROOTBALL_ACC_FLAG_REFERENCE),
                .is_end = (by->is_end || by->pointer == end) && first != target.extent.start}))
        return false;
    if (!overlap.share.footprint) {
        overlap.allocation = rbi_reachable_part(walker, target);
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
    /* After one element of another structure's array, an update meets only that one's. */
    const bool is_anothers = overlap.stale && plan->purpose >= RBI_TO_UPDATE_PART;
    const unsigned doubts_of_rest = !by->is_embedded ? 0
                                    : overlap.step && plan->purpose >= RBI_TO_UPDATE_PART
                                        ? RBI_GUESSED | RBI_ANOTHERS | RBI_PASSED
                                        : RBI_GUESSED | is_anothers * RBI_ANOTHERS;
    return by->shape
               ? rbi_bring_array(walker, rbi_inferred_block(by->site, by->pointer, low, high),
                                 RBI_MAX(by->pointer, low), size, by->shape, flags, doubts_of_rest)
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

bool rbi_bring_target(struct rbi_walker *walker, const struct rbi_followed *by,
                      struct rbi_target target, unsigned doubts)
{
    if (target.is_root)
        return true;
    const struct rbi_table *table = &walker->plan->device->table;
    const struct rbi_entry *entry = by->member ? rbi_table_entry(table, target.anchor) : NULL;
    if (entry && (!target.extent.size || rbi_means_only_entry(walker->plan, by, entry, target)))
        return hold_entry(walker, by->member, by->where, by->shape, entry);
    const uint8_t outer = walker->doubts;
    walker->doubts |= (uint8_t)doubts;
    const bool healthy = bring_allocation(walker, by, target);
    walker->doubts = outer;
    return healthy;
}

/* ---- Visits ---- */

/* The walk's threads share the set, so they write it only when it grows. */
static void add_member(_Atomic uint64_t *members, uint64_t member)
{
    if (!(atomic_load_explicit(members, memory_order_relaxed) & member))
        *members |= member;
}

/* A member that the program manages by hand is followed only once a kernel needs it unattached, or
 * if its data has come with something else, and would pass for current. */
static bool is_left_alone(struct rbi_walker *walker, const rootball_site_ *site, unsigned hints,
                          uintptr_t where, rootball_shape *shape)
{
    struct rbi_plan *plan = walker->plan;
    const uint64_t member = rbi_member_by_hand(plan->request, site, hints);
    walker->unattached = 0;
    if (!member)
        return false;
    const struct rbi_table *table = &plan->device->table;
    struct rbi_slot_at at;
    const bool is_known = rbi_table_slot(table, where, &at),
               is_attached = is_known && rbi_slot_extra(at.window, at.index).attachments;
    const unsigned flags = is_known ? rbi_slot_flags(at.window->slots[at.index]) : 0;
    if (is_attached)
        add_member(&plan->attached, member);
    if ((flags & RBI_SLOT_WALKED) && (flags & RBI_SLOT_FOLLOWED))
        return false;
    /* What was attached is no longer what the member leads to, and the program may not know. */
    const bool is_rebound = is_attached && rbi_table_link_changed(table, at.window, at.index);
    if (is_rebound && plan->purpose >= RBI_TO_UPDATE_PART && plan->device->tracking.is_relied_on)
        return false;
    if ((!is_attached && (plan->request->follows & member)) ||
        ((!is_attached || is_rebound) && rbi_leads_to_tracked(table, where)))
        return false;
    add_member(&plan->by_hand, member);
    rbi_note_left_member(&plan->device->table, member, shape);
    walker->unattached = is_attached ? 0 : where;
    return true;
}

static bool follow(struct rbi_walker *walker, const struct rbi_followed *by, unsigned hints,
                   uintptr_t where, ptrdiff_t count, struct rbi_target target)
{
    const struct rbi_extent before = rbi_variable_before(walker, by->pointer, hints, target.extent);
    if (before.size || by->offset)
        rbi_forgo_replay(walker->plan);
    const bool ends_before = before.size && by->counts_back;
    if (!rbi_log_link(walker, where, (ptrdiff_t)(target.anchor - rbi_load64((const void *)where)),
                      before.size ? by->site : NULL) ||
        !rbi_bring_target(walker, by, target, ends_before ? RBI_GUESSED | RBI_ANOTHERS : 0))
        return false;
    if (count > 0 || !target.extent.size)
        return true;
    return ((by->site->kind & ROOTBALL_FLAG_SINGLE_) ||
            rbi_bring_neighbour(walker, by, hints, target.extent, before)) &&
           rbi_bring_neighbour(walker, by, hints, target.extent,
                               rbi_variable_after(walker, by, target.extent));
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

/* For a pointer that brings data of no entry's. */
static void note_inferred(struct rbi_plan *plan, const rootball_site_ *site, unsigned hints)
{
    struct rbi_tracking *tracking = &plan->device->tracking;
    const uint64_t by_hand = rbi_member_by_hand(plan->request, site, hints);
    atomic_bool *has_come =
        rbi_site_is_element(site) ? &tracking->has_inferred_row : &tracking->has_inferred_member;
    if (by_hand)
        add_member(&plan->unattached, by_hand);
    else if (!atomic_load_explicit(has_come, memory_order_relaxed))
        *has_come = true;
}

static bool visit(struct rbi_walker *walker, const rootball_site_ *site, unsigned hints,
                  uintptr_t where, ptrdiff_t count, rootball_shape *shape)
{
    const struct rbi_plan *plan = walker->plan;
    const struct rbi_table *table = &plan->device->table;
    if (is_left_alone(walker, site, hints, where, shape))
        return rbi_log_slot(walker, where, rbi_kind_if_left(site));
    const uintptr_t pointer = rbi_load64((const void *)where);
    const unsigned unattached = kind_if_unattached(walker, site, where, shape);
    if (!pointer)
        return rbi_log_slot(walker, where, unattached);

    /* It may be attached to a section that starts further on, as by s.p[1:n]. */
    const struct rbi_slot_extra extra =
        table->has_biases ? rbi_table_slot_extra(table, where) : (struct rbi_slot_extra){0, 0};
    const struct rbi_entry *entry = extra.attachments && extra.bias
                                        ? rbi_table_entry(table, pointer + (uintptr_t)extra.bias)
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
    if (!target.extent.size && rbi_table_entry(table, pointer))
        target.anchor = pointer;
    if (!target.extent.size && !rbi_table_entry(table, target.anchor)) {
        struct rbi_at at;
        if (rbi_table_target(table, pointer, &at))
            return rbi_log_loose(walker, where, RBI_SLOT_LINK, pointer);
        return rbi_log_loose(walker, where, unattached, pointer);
    }
    if (!atomic_load_explicit(&plan->device->tracking.is_relied_on, memory_order_relaxed) &&
        !target.is_root && !walker->doubts && !(hints & RBI_HINT_MAY_BE_NUMBER) &&
        !rbi_table_entry(table, target.anchor))
        note_inferred(walker->plan, site, hints);
    const uintptr_t tag = shape && (hints & RBI_HINT_MAY_BE_NUMBER) ? pointer % sizeof(void *) : 0;
    const bool is_end = hints & RBI_HINT_END;
    const struct rbi_followed by = {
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
    const struct rbi_followed by = {
        .site = &site, .shape = rbi_request_shape(root), .pointer = pointer};
    if (root->flags & RBI_BOUNDED)
        return rbi_bring_target(walker, &by, target, 0);
    if (root->flags & RBI_AROUND)
        return rbi_bring_target(walker, &by, target, 0) &&
               (!(root->flags & RBI_BACKWARD) ||
                rbi_bring_neighbour(
                    walker, &by, RBI_HINT_SUM, target.extent,
                    rbi_variable_before(walker, pointer, RBI_HINT_SUM, target.extent))) &&
               rbi_bring_neighbour(walker, &by, 0, target.extent,
                                   rbi_variable_after(walker, &by, target.extent));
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
