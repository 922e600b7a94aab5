/* A pointer with no declared length brings the whole allocation around it, as one range on the
 * device, so that every offset from it is right. Parts that are named already move into that range.
 * Carrying too much does no harm, since only what kernels store comes back. A pointer that is in no
 * allocation travels as bits.
 *
 * If the allocation is present for something else, the walk notes an overlap, and the verb decides
 * what is sent. Where it can, it shares a footprint and does not log the allocation again. */
#include "engine/plan/objects.h"
#include "engine/table/pointers.h"

enum {
    /* An allocation that is this large, and so many times the section that a pointer leads into, is
     * being staged through the device a section at a time. */
    STAGED_SIZE = 16 << 20,
    STAGED_RATIO = 8
};

/* As malloc(0) gives, for an empty row. */
static bool is_empty_allocation(const struct rbi_walker *walker, uintptr_t pointer, size_t size)
{
    struct rbi_extent extent;
    return rbi_inference.extent &&
           rbi_inference.extent(walker->plan->request->scope, pointer, size, &extent) &&
           !extent.size;
}

static void note_unresolved(struct rbi_walker *walker, const rootball_site_ *site, uintptr_t where,
                            uintptr_t pointer)
{
    rootball_device *device = walker->plan->device;
    for (size_t i = 0; i < walker->unresolved_count; i++)
        if (walker->unresolved[i].site == site)
            return;
    if (walker->unresolved_count == RBI_UNRESOLVED_SITES ||
        rbi_map_get(&device->warned_sites, (uintptr_t)site, 0) ||
        is_empty_allocation(walker, pointer, site->size) ||
        (device->backend->is_device_address &&
         device->backend->is_device_address(device->self, pointer)))
        return;
    walker->unresolved[walker->unresolved_count++] = (struct rbi_unresolved){site, where};
}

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

/* Whether a pointer into this entry means the entry alone. */
static bool is_whole_target(const struct rbi_table *table, struct rbi_at at,
                            const struct rbi_entry *entry, struct rbi_extent allocation)
{
    return (entry->start <= allocation.start && allocation.start + allocation.size <= entry->end) ||
           (allocation.size >= STAGED_SIZE &&
            allocation.size / STAGED_RATIO >= entry->end - entry->start) ||
           stays_apart(table, at, entry);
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
    if (known) {
        known[0] = low;
        known[1] = high;
    }
    return (struct rbi_extent){low, high - low};
}

/* ---- Allocations that are present ---- */

/* An entry takes the allocation for absent unless the program knows that this pointer's data is
 * there: because no clause asks for a copy, or because it came by the same member. */
static void judge_entry(const struct rbi_plan *plan, const rootball_site_ *site,
                        struct rbi_overlap *overlap, bool has_pointers, bool is_plain,
                        bool is_small_walk)
{
    struct rbi_table *table = &plan->device->table;
    const bool enters = plan->purpose == RBI_TO_ENTER,
               by_clause = enters && !(plan->request->flags & RBI_IMPLICIT),
               by_member = by_clause || !is_plain || (!enters && plan->request->follows);
    const struct rbi_known_pointer *known =
        has_pointers ? rbi_find_pointer(table, overlap->anchor, by_member ? site : NULL) : NULL;
    overlap->stale = !known && (has_pointers || (by_clause && is_small_walk));
    if (known && enters && !by_clause)
        overlap->share = (struct rbi_share){known->footprint, false};
}

/* Returns whether the allocation has known pointers, where it had to ask. */
static bool judge_overlap(const struct rbi_walker *walker, const rootball_site_ *site,
                          struct rbi_at at, bool is_plain, struct rbi_overlap *overlap)
{
    const struct rbi_plan *plan = walker->plan;
    struct rbi_table *table = &plan->device->table;
    const struct rbi_extent allocation = overlap->allocation;
    if (is_plain && allocation.size > RBI_WINDOW) {
        overlap->share =
            (struct rbi_share){rbi_find_pool(table, allocation), !walker->visitor.input_};
        overlap->starts_pool = !overlap->share.footprint && plan->purpose == RBI_TO_ENTER;
    }
    if (plan->purpose == RBI_TO_FETCH ||
        (plan->purpose == RBI_TO_UPDATE_WHOLE && !overlap->share.footprint &&
         rbi_run_extra(at.window, at.index).holders <= 1))
        return false;
    const bool has_pointers =
        rbi_next_pointer(table, allocation.start, allocation.start + allocation.size);
    if (plan->purpose >= RBI_TO_UPDATE_PART)
        overlap->sliced = has_pointers || overlap->share.footprint;
    else
        judge_entry(plan, site, overlap, has_pointers, is_plain, rbi_walk_is_small(walker));
    overlap->starts_pool &= !overlap->share.footprint;
    return has_pointers;
}

/* ---- Bringing a target ---- */

static bool add_pointer(struct rbi_walker *walker, struct rbi_known_pointer pointer)
{
    walker->pointer_digest += rbi_mix(pointer.anchor, pointer.end);
    return RBI_PUSH(walker->scratch->pointers, pointer) || rbi_walk_fail(walker, RBI_FAULT_MEMORY);
}

/* `member` is the site, or NULL for a root. */
static bool bring_target(struct rbi_walker *walker, const rootball_site_ *site,
                         const rootball_site_ *member, uintptr_t pointer, struct rbi_target target,
                         rootball_shape *shape)
{
    const struct rbi_table *table = &walker->plan->device->table;
    struct rbi_overlap overlap = {.allocation = target.extent, .anchor = target.anchor};
    const uintptr_t end = target.extent.start + target.extent.size;
    struct rbi_at at;
    const bool has_pointers = rbi_table_run(table, target.anchor, &at) &&
                              judge_overlap(walker, member, at, !shape, &overlap);
    if (walker->plan->purpose != RBI_TO_FETCH &&
        (has_pointers || target.anchor != target.extent.start || target.extent.size > RBI_WINDOW ||
         rbi_walk_is_small(walker)) &&
        !add_pointer(walker, (struct rbi_known_pointer){target.anchor, end, member, NULL}))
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
    const unsigned flags = rbi_inferred_flags(walker) | (overlap.sliced ? RBI_NEED_SLICED : 0);
    return shape ? rbi_bring_array(walker, rbi_inferred_block(site, pointer, low, high), pointer,
                                   site->size, shape, flags)
                 : rbi_bring(walker, (struct rbi_block){low, high - low, low, 0}, site->size, NULL,
                             flags);
}

/* Keeps an entry's bytes on the device for this structure too, but does not walk them. */
static bool hold_entry(struct rbi_walker *walker, const struct rbi_entry *entry)
{
    return rbi_bring(walker,
                     (struct rbi_block){entry->start, entry->end - entry->start, entry->start, 0},
                     1, NULL, 0);
}

static const struct rbi_entry *entry_at(const struct rbi_table *table, uintptr_t host,
                                        struct rbi_at *at)
{
    const struct rbi_window *window = rbi_table_window(table, host);
    return window && window->extras && rbi_table_run(table, host, at)
               ? rbi_run_entry(at->window, at->index)
               : NULL;
}

/* Where one variable ends and the next begins, a pointer may mean either. */
static bool may_be_an_end(const struct rbi_walker *walker, uintptr_t pointer,
                          struct rbi_target target)
{
    struct rbi_extent before;
    return pointer == target.extent.start && rbi_inference.extent &&
           rbi_inference.extent(walker->plan->request->scope, pointer - 1, 0, &before) &&
           before.size && before.start + before.size == pointer;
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

/* A member that the program manages by hand is followed only once a kernel needs it unattached. */
static bool is_left_alone(struct rbi_walker *walker, const rootball_site_ *site, unsigned hints,
                          uintptr_t where)
{
    struct rbi_plan *plan = walker->plan;
    if (!(hints & RBI_HINT_BY_HAND) && !rbi_is_row_by_hand(plan, site))
        return false;
    const uint64_t member = UINT64_C(1) << (hints >> RBI_HINT_BIT_SHIFT);
    struct rbi_slot_extra extra;
    const unsigned flags = rbi_slot_flags(recorded_slot(&plan->device->table, where, &extra));
    if (((flags & RBI_SLOT_WALKED) && (flags & RBI_SLOT_KIND)) ||
        ((plan->request->follows & member) && !extra.attachments))
        return false;
    if (!(atomic_load_explicit(&plan->by_hand, memory_order_relaxed) & member))
        plan->by_hand |= member;
    return true;
}

static bool visit(struct rbi_walker *walker, const rootball_site_ *site, unsigned hints,
                  uintptr_t where, ptrdiff_t count, rootball_shape *shape)
{
    const struct rbi_plan *plan = walker->plan;
    const struct rbi_table *table = &plan->device->table;
    if (is_left_alone(walker, site, hints, where))
        return rbi_log_slot(walker, where, RBI_SLOT_KEPT);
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
        return rbi_log_link(walker, where, extra.bias, NULL) && hold_entry(walker, entry);

    if (walker->is_guessing && shape && pointer % sizeof(void *))
        return true;
    struct rbi_target target = rbi_find_target(plan->request, site, hints, pointer, count);
    if (target.problem)
        return rbi_walk_fail(walker, RBI_FAULT_VISIT);
    if (!target.extent.size && (hints & RBI_HINT_MAY_BE_NUMBER))
        return rbi_log_slot(walker, where, RBI_SLOT_KEPT);
    if (!target.extent.size && entry_at(table, pointer, &at))
        target.anchor = pointer;
    entry = target.is_root ? NULL : entry_at(table, target.anchor, &at);
    if (!target.extent.size && !entry) {
        if (rbi_table_target(table, pointer, &at))
            return rbi_log_loose(walker, where, RBI_SLOT_LINK, pointer);
        if (!walker->is_guessing)
            note_unresolved(walker, site, where, pointer);
        return rbi_log_loose(walker, where, unattached, pointer);
    }
    if (!rbi_log_link(walker, where, (ptrdiff_t)(target.anchor - pointer),
                      may_be_an_end(walker, pointer, target) ? site : NULL))
        return false;
    if (entry && (!target.extent.size || is_whole_target(table, at, entry, target.extent)))
        return hold_entry(walker, entry);
    return target.is_root || bring_target(walker, site, site, pointer, target, shape);
}

/* The hints are this pointer's, and not those of the objects behind it. */
bool rbi_visit_inferred(struct rbi_walker *walker, const rootball_site_ *site, uintptr_t where,
                        ptrdiff_t count, rootball_shape *shape)
{
    const unsigned hints = walker->visitor.hints_;
    walker->visitor.hints_ = 0;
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
        root->flags & RBI_AROUND
            ? rbi_find_target(root, &site, 0, pointer, 0)
            : (struct rbi_target){{start, rbi_request_end(root) - start}, start, false, NULL};
    walker->visitor.input_ = walker->visitor.hints_ = 0;
    if (!target.extent.size)
        return rbi_walk_fail(walker, RBI_FAULT_VISIT);
    if (root->flags & RBI_AROUND)
        return bring_target(walker, &site, NULL, pointer, target, rbi_request_shape(root));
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
    size_t count = 0;
    for (unsigned i = 0; i < plan->walk_threads; i++)
        count += plan->scratch[i].pointers.count;
    if (!RBI_RESERVE(footprint->pointers, count))
        return false;
    for (unsigned i = 0; count && i < plan->walk_threads; i++) {
        const size_t more = plan->scratch[i].pointers.count;
        if (more)
            memcpy(footprint->pointers.items + footprint->pointers.count,
                   plan->scratch[i].pointers.items, more * sizeof *footprint->pointers.items);
        footprint->pointers.count += more;
    }
    rbi_pointers_join(&plan->device->table.known, footprint);
    for (size_t i = 0; i < plan->overlaps.count; i++)
        if (plan->overlaps.items[i].share.footprint &&
            !rbi_footprint_share(footprint, plan->overlaps.items[i].share))
            return false;
    return true;
}
