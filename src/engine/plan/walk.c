/* The fast walk's answer to each kind of visit that a shape makes. walk_log.h tells how blocks are
 * logged, objects.h how cycles end, and tasks.c how threads share the work. */
#include "engine/plan/objects.h"

static bool visit_declared(struct rbi_walker *walker, const rootball_site_ *site, uintptr_t where,
                           ptrdiff_t first, ptrdiff_t count, rootball_shape *shape)
{
    uintptr_t pointer = rbi_load64((const void *)where);
    struct rbi_block block;
    if (rbi_measure(pointer, first, count, site->size, &block))
        return rbi_walk_fail(walker, RBI_FAULT_VISIT);
    if (!block.size)
        return rbi_log_loose(walker, where, RBI_SLOT_LINK, pointer);
    return rbi_log_link(walker, where, (ptrdiff_t)(block.start - pointer), NULL) &&
           rbi_bring(walker, block, site->size, shape, rbi_flags_for(walker, site));
}

static bool visit_alias(struct rbi_walker *walker, const rootball_site_ *site, uintptr_t where)
{
    uintptr_t pointer = rbi_load64((const void *)where);
    if ((site->kind & ROOTBALL_FLAG_END_) && walker->unattached == where - sizeof(void *))
        return rbi_log_slot(walker, where, RBI_SLOT_LEFT);
    /* An empty vector's end goes wherever its begin does. */
    if (!pointer ||
        ((site->kind & ROOTBALL_FLAG_END_) && pointer == rbi_load64((const void **)where - 1)))
        return rbi_log_loose(walker, where, RBI_SLOT_LINK, pointer);
    return rbi_log_link(walker, where, 0, site);
}

/* The byte before a flexible member is its struct's, so logging it too makes the two one block. */
static bool visit_flexible(struct rbi_walker *walker, const rootball_site_ *site, uintptr_t member,
                           ptrdiff_t count, rootball_shape *shape)
{
    struct rbi_block block;
    if (rbi_measure(member, 0, count, site->size, &block))
        return rbi_walk_fail(walker, RBI_FAULT_VISIT);
    if (!block.size)
        return true;
    block.start--;
    block.size++;
    unsigned flags = walker->visitor.input_ ? 0 : walker->object_flags & RBI_NEED_WRITABLE;
    return rbi_bring(walker, block, site->size, shape, flags);
}

static bool visit_member(struct rbi_walker *walker, const rootball_site_ *site, uintptr_t member,
                         ptrdiff_t count, rootball_shape *shape)
{
    const struct rbi_extent outer = walker->member;
    walker->member = (struct rbi_extent){member, (size_t)count * site->size};
    for (; shape && count > 0 && rbi_walk_is_healthy(walker); count--, member += site->size)
        shape(&walker->visitor, (const void *)member);
    walker->member = outer;
    return rbi_walk_is_healthy(walker);
}

/* A row is a pointer in a table, or an element that stands for one, such as a vector. */
static bool is_swapped(const struct rbi_walker *walker, const rootball_site_ *site)
{
    return (walker->visitor.hints_ & RBI_HINT_SWAPPED) ||
           ((walker->plan->request->flags & RBI_ROWS_SWAPPED) &&
            ((site->kind & ROOTBALL_FLAG_END_) || rbi_site_is_element(site)));
}

/* A vector's end may be all that shows it to be swapped. */
static bool list_swapped(struct rbi_walker *walker, const rootball_site_ *site, uintptr_t where)
{
    __typeof__(walker->scratch->swapped) *list = &walker->scratch->swapped;
    const uintptr_t begin = where - sizeof(void *);
    return (!(site->kind & ROOTBALL_FLAG_END_) ||
            (list->count && list->items[list->count - 1] == begin) || RBI_PUSH(*list, begin)) &&
           RBI_PUSH(*list, where);
}

__attribute__((noinline)) static int visit_any(struct rbi_walker *walker,
                                               const rootball_site_ *site, uintptr_t where,
                                               ptrdiff_t first, ptrdiff_t count,
                                               rootball_shape *shape)
{
    if (shape == rootball_plain)
        shape = NULL;
    unsigned kind = rbi_site_kind(site);
    if (rbi_site_has_slot(site) && rbi_check_slot(where))
        /* Nothing depends on a kept pointer, so one in a packed struct just travels as bits. */
        return kind == ROOTBALL_KIND_KEEP_ || rbi_walk_fail(walker, RBI_FAULT_VISIT);
    if (rbi_site_has_slot(site) && rbi_points_to_shared(where, first, site->size))
        kind = ROOTBALL_KIND_KEEP_;
    if (is_swapped(walker, site) && rbi_site_has_slot(site) && kind != ROOTBALL_KIND_KEEP_ &&
        !list_swapped(walker, site, where))
        return rbi_walk_fail(walker, RBI_FAULT_MEMORY);
    switch (kind) {
    case ROOTBALL_KIND_STRING_:
        count = rbi_string_count(rbi_load64((const void *)where), site->size);
        return visit_declared(walker, site, where, 0, count, NULL);
    case ROOTBALL_KIND_BLOCK_:
        return visit_declared(walker, site, where, first, count, shape);
    case ROOTBALL_KIND_ALIAS_:
        return visit_alias(walker, site, where);
    case ROOTBALL_KIND_MEMBER_:
        return visit_member(walker, site, where, count, shape);
    case ROOTBALL_KIND_FLEXIBLE_:
        return visit_flexible(walker, site, where, count, shape);
    case ROOTBALL_KIND_INFERRED_:
        return rbi_visit_inferred(walker, site, where, count, shape);
    default:
        return rbi_log_slot(walker, where, RBI_SLOT_KEPT) != NULL;
    }
}

/* The slot's bin, if its log has room. */
static inline struct rbi_bin *ready_bin(struct rbi_walker *walker, uintptr_t slot)
{
    struct rbi_bin *bin =
        slot % sizeof(void *) ? NULL : rbi_directory_get(&walker->directory, slot);
    return bin && bin->slots.next != bin->slots.end ? bin : NULL;
}

static inline void log_ready_link(struct rbi_bin *bin, uintptr_t slot)
{
    uint16_t link = (uint16_t)(slot | RBI_SLOT_LINK);
    char *at = bin->slots.next;
    bin->slots.next = at + sizeof link;
    memcpy(at, &link, sizeof link);
}

/* The three functions below are short cuts for the commonest visits. A target whose window has a
 * bin is valid host memory, and not shared with the device. */

__attribute__((noinline)) static int visit_one_object(struct rbi_walker *walker,
                                                      const rootball_site_ *site, uintptr_t slot,
                                                      struct rbi_bin *here, ptrdiff_t count,
                                                      rootball_shape *shape)
{
    uintptr_t pointer = rbi_load64((const void *)slot);
    struct rbi_bin *there = rbi_directory_get(&walker->directory, pointer);
    if (!(pointer | (uintptr_t)count)) {
        log_ready_link(here, slot);
        return 1;
    }
    if (!RBI_LIKELY(count == 1 && there && site->size >= sizeof(void *) && !walker->plan->stop &&
                    shape != rootball_plain))
        return visit_any(walker, site, slot, 0, count, shape);
    log_ready_link(here, slot);
    return rbi_walk_object(walker, there, pointer, site->size, shape,
                           rbi_flags_for(walker, site) | RBI_NEED_ESSENTIAL);
}

/* For a pointer to the start of a small allocation, far from anything that is named. */
__attribute__((noinline)) static int visit_allocation(struct rbi_walker *walker,
                                                      const rootball_site_ *site, uintptr_t slot,
                                                      struct rbi_bin *here, ptrdiff_t count,
                                                      rootball_shape *shape)
{
    const struct rbi_plan *plan = walker->plan;
    uintptr_t pointer = rbi_load64((const void *)slot), root = (uintptr_t)plan->request->host;
    struct rbi_bin *there = rbi_directory_get(&walker->directory, pointer);
    const struct rbi_window *window = rbi_table_window(&plan->device->table, pointer);
    struct rbi_extent extent;
    if (!RBI_LIKELY(there && !(window && window->extras) && !walker->doubts &&
                    !walker->visitor.hints_ && !rbi_member_by_hand(plan->request, site, 0) &&
                    !is_swapped(walker, site) && !rbi_walk_is_small(walker) &&
                    rbi_infer_extent(plan->request->scope, pointer, count, site->size, &extent) &&
                    extent.start == pointer &&
                    extent.size <= RBI_WINDOW - (size_t)(uint16_t)pointer &&
                    (pointer + extent.size <= root || pointer >= rbi_request_end(plan->request))))
        return visit_any(walker, site, slot, 0, count, shape);
    log_ready_link(here, slot);
    unsigned flags = rbi_inferred_flags(walker);
    if (!shape || shape == rootball_plain)
        return rbi_log_block_in(walker, there, pointer, extent.size, flags);
    return rbi_bring(walker, rbi_inferred_block(site, pointer, pointer, pointer + extent.size),
                     site->size, shape, flags);
}

/* A plain array within one window is done here, with no further call. */
int rbi_walk_visit(rootball_walk *visitor, const rootball_site_ *site, const void *where,
                   ptrdiff_t first, ptrdiff_t count, rootball_shape *shape)
{
    struct rbi_walker *walker = (struct rbi_walker *)visitor;
    uintptr_t slot = (uintptr_t)where;
    struct rbi_bin *here =
        first | (visitor->hints_ & RBI_HINT_SWAPPED) ? NULL : ready_bin(walker, slot);
    walker->visits++;
    if (here && rbi_site_kind(site) == ROOTBALL_KIND_INFERRED_)
        return visit_allocation(walker, site, slot, here, count, shape);
    if (!RBI_LIKELY(here && !(rbi_site_kind(site) | ((size_t)count | site->size) >> 16)))
        return visit_any(walker, site, slot, first, count, shape);
    if (shape)
        return visit_one_object(walker, site, slot, here, count, shape);

    uintptr_t pointer = rbi_load64(where);
    size_t size = (size_t)count * site->size;
    struct rbi_bin *there = rbi_directory_get(&walker->directory, pointer);
    if (!RBI_LIKELY(size - 1 < RBI_WINDOW - (size_t)(uint16_t)pointer && there &&
                    there->blocks.next != there->blocks.end))
        return visit_any(walker, site, slot, 0, count, NULL);
    struct rbi_need need = rbi_need_for(pointer, size, rbi_flags_for(walker, site));
    char *at = there->blocks.next;
    there->blocks.next = at + sizeof need;
    log_ready_link(here, slot);
    memcpy(at, &need, sizeof need);
    return 1;
}
