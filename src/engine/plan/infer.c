/* A pointer with no declared length: into named bytes it only attaches; otherwise it brings the
 * unnamed part of the allocation around it; and if there is none, it travels as bits. */
#include "engine/plan/objects.h"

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

/* An inferred pointer into named bytes holds them, but neither widens nor walks them. */
static bool link_if_named(struct rbi_walker *walker, uintptr_t where, uintptr_t anchor,
                          uintptr_t pointer, bool *healthy)
{
    const struct rbi_request *root = walker->plan->request;
    const struct rbi_window *window = rbi_table_window(&walker->plan->device->table, anchor);
    const struct rbi_entry *entry = NULL;
    struct rbi_at at;
    if (anchor < (uintptr_t)root->host || anchor >= rbi_request_end(root)) {
        if (!window || !window->extras ||
            !rbi_table_run(&walker->plan->device->table, anchor, &at) ||
            !(entry = rbi_run_entry(at.window, at.index)))
            return false;
    }
    *healthy =
        rbi_log_link(walker, where, (ptrdiff_t)(anchor - pointer), NULL) &&
        (!entry ||
         rbi_bring(walker,
                   (struct rbi_block){entry->start, entry->end - entry->start, entry->start, 0}, 1,
                   NULL, 0));
    return true;
}

/* Where the section starts that the program has attached this pointer to, as by s.p[1:n]. */
static uintptr_t attached_start(const struct rbi_table *table, uintptr_t where, uintptr_t pointer)
{
    const struct rbi_window *window = table->has_biases ? rbi_table_window(table, where) : NULL;
    size_t slot = window ? rbi_first_slot(window, (uint16_t)where) : 0;
    if (!window || slot == window->slot_count ||
        rbi_slot_position(window->slots[slot]) != (uint16_t)where)
        return pointer;
    const struct rbi_slot_extra extra = rbi_slot_extra(window, slot);
    return extra.attachments ? pointer + (uintptr_t)extra.bias : pointer;
}

/* Whether a section at `start` was named through this pointer, as s.p[1:n] may be before s is. */
static bool is_section_of(const struct rbi_table *table, uintptr_t start, uintptr_t where,
                          uintptr_t pointer)
{
    struct rbi_at at;
    const struct rbi_entry *entry =
        rbi_table_run(table, start, &at) ? rbi_run_entry(at.window, at.index) : NULL;
    return entry && (uintptr_t)entry->request.slot == where &&
           pointer + (uintptr_t)entry->request.first * entry->request.size == start;
}

static void clip_at_entries(const struct rbi_table *table, uintptr_t anchor, uintptr_t *low,
                            uintptr_t *high)
{
    for (uintptr_t base = rbi_window_base(*low); base < *high; base += RBI_WINDOW) {
        const struct rbi_window *window = rbi_table_window(table, base);
        if (!window || !window->extras)
            continue;
        for (size_t i = rbi_first_run(window, RBI_MAX(*low, base) - base);
             i < window->run_count && base + window->runs[i].start < *high; i++)
            if (window->extras[i].entry)
                rbi_clip_around(anchor, window->extras[i].entry->start,
                                window->extras[i].entry->end, low, high);
    }
}

/* The part of an allocation around `anchor` that nothing names. */
static void unnamed_part(struct rbi_walker *walker, struct rbi_extent extent, uintptr_t anchor,
                         uintptr_t *low, uintptr_t *high)
{
    uintptr_t *known = extent.size > RBI_LARGE_OBJECTS
                           ? rbi_map_put(&walker->large_blocks, extent.start, UINTPTR_MAX)
                           : NULL;
    bool remembered = known && known[0] <= anchor && anchor < known[1];
    *low = remembered ? known[0] : extent.start;
    *high = remembered ? known[1] : extent.start + extent.size;
    if (remembered)
        return;
    const struct rbi_request *root = walker->plan->request;
    rbi_clip_around(anchor, (uintptr_t)root->host, rbi_request_end(root), low, high);
    clip_at_entries(&walker->plan->device->table, anchor, low, high);
    if (known) {
        known[0] = *low;
        known[1] = *high;
    }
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

bool rbi_visit_inferred(struct rbi_walker *walker, const rootball_site_ *site, uintptr_t where,
                        ptrdiff_t count, rootball_shape *shape)
{
    const struct rbi_plan *plan = walker->plan;
    uintptr_t pointer = rbi_load64((const void *)where), low, high;
    const unsigned unattached = kind_if_unattached(walker, site, where, shape);
    bool healthy;
    if (!pointer)
        return rbi_log_slot(walker, where, unattached);
    const uintptr_t section = attached_start(&plan->device->table, where, pointer);
    if ((section != pointer && link_if_named(walker, where, section, pointer, &healthy)) ||
        link_if_named(walker, where, pointer, pointer, &healthy))
        return healthy;

    struct rbi_extent extent;
    bool allocated = rbi_infer_extent(plan->request->scope, pointer, count, site->size, &extent);
    uintptr_t anchor = pointer - (!allocated || pointer == extent.start + extent.size);
    if (anchor != pointer && link_if_named(walker, where, anchor, pointer, &healthy))
        return healthy;
    if (!allocated) {
        struct rbi_at at;
        if (rbi_table_target(&plan->device->table, pointer, &at))
            return rbi_log_loose(walker, where, RBI_SLOT_LINK, pointer);
        note_unresolved(walker, site, where, pointer);
        return rbi_log_loose(walker, where, unattached, pointer);
    }
    unnamed_part(walker, extent, anchor, &low, &high);
    if (high < extent.start + extent.size &&
        is_section_of(&plan->device->table, high, where, pointer) &&
        link_if_named(walker, where, high, pointer, &healthy))
        return healthy;
    struct rbi_block block = shape ? rbi_inferred_block(site, pointer, low, high)
                                   : (struct rbi_block){low, high - low, low, 0};
    return rbi_log_link(walker, where, (ptrdiff_t)(anchor - pointer), NULL) &&
           rbi_bring(walker, block, site->size, shape,
                     rbi_flags_for(walker, site) | RBI_NEED_ESSENTIAL);
}
