/* Picks, window by window, what a plan sends or fetches: whole segments, or single pointers in
 * segments that are not sent. */
#include "engine/plan/plan.h"
#include "engine/table/pointers.h"

/* A window's ranges, as they are listed. */
struct picking {
    rbi_ranges *ranges;
    size_t next_run; /* that would extend the last range */
    bool complete;
};

static void pick(struct picking *picking, uintptr_t start, uintptr_t end, size_t run,
                 enum rbi_selection how)
{
    rbi_ranges *ranges = picking->ranges;
    struct rbi_range *last = ranges->count ? &ranges->items[ranges->count - 1] : NULL;
    if (last && last->pick == how &&
        (run == picking->next_run || last->start + last->size == start))
        last->size = (uint32_t)(end - last->start);
    else if (!RBI_PUSH(*ranges, (struct rbi_range){start, (uint32_t)(end - start), how}))
        picking->complete = false;
}

static void pick_segment(struct picking *picking, const struct rbi_part *part,
                         struct rbi_need segment, size_t run, enum rbi_selection how)
{
    pick(picking, part->base + segment.start, part->base + segment.last + 1, run, how);
    picking->next_run = run + 1;
}

static void finish(struct rbi_plan *plan, struct rbi_part *part, struct rbi_scratch *scratch,
                   const struct picking *picking)
{
    const rbi_ranges *ranges = picking->ranges;
    part->item = (struct rbi_item){
        part->window,
        rbi_arena_copy(&scratch->arena, ranges->items, ranges->count * sizeof *ranges->items),
        ranges->count, !part->loose};
    if (!picking->complete || !part->item.ranges)
        rbi_plan_fault(plan, RBI_FAULT_MEMORY, 0);
}

static bool is_fresh(struct rbi_need segment)
{
    return segment.flags & (RBI_NEED_FRESH | RBI_NEED_VACANT);
}

static bool sends_segment(const struct rbi_plan *plan, const struct rbi_window *window, size_t run,
                          struct rbi_need segment)
{
    if (is_fresh(segment))
        return plan->sending != RBI_SEND_ESSENTIAL || (segment.flags & RBI_NEED_ESSENTIAL);
    if (plan->sending != RBI_SEND_ALL ||
        (segment.flags & (RBI_NEED_SLICED | RBI_NEED_ROOT)) == RBI_NEED_SLICED)
        return false;
    /* A directive passes over what the program manages by name. */
    return (segment.flags & RBI_NEED_ROOT) || !(plan->request->flags & RBI_DIRECTIVE) ||
           (!rbi_run_entry(window, run) && !rbi_run_place(window, run)->foreign);
}

/* Picks the plan's slots in a segment that is not sent, from *next on. */
static void pick_slots(struct rbi_plan *plan, const struct rbi_part *part, struct rbi_need segment,
                       size_t *next, struct picking *picking)
{
    const struct rbi_window *window = part->window;
    for (size_t slot = SIZE_MAX;
         *next < part->slot_count && (part->slots[*next] & ~7U) <= segment.last; ++*next) {
        size_t position = part->slots[*next] & ~7U;
        if (position < segment.start)
            continue;
        rbi_forgo_replay(plan);
        if (++slot >= window->slot_count || rbi_slot_position(window->slots[slot]) != position)
            slot = rbi_first_slot(window, position);
        if ((plan->request->flags & RBI_CHANGES_ONLY) && rbi_slot_extra(window, slot).attachments)
            continue;
        if (is_fresh(segment) || ((part->slots[*next] & RBI_SLOT_FOLLOWED) &&
                                  (plan->sending == RBI_SEND_LINKS ||
                                   rbi_table_link_changed(&plan->device->table, window, slot)))) {
            picking->next_run = SIZE_MAX;
            pick(picking, part->base + position, part->base + position + sizeof(void *), 0,
                 RBI_SELECT_ALL);
        }
    }
}

static bool sends_whole_window(const struct rbi_plan *plan, const struct rbi_part *part)
{
    if (part->unpublished)
        return plan->sending != RBI_SEND_ESSENTIAL;
    return plan->sending == RBI_SEND_ALL && part->identical && !part->has_sliced && !plan->holds;
}

static void select_to_send(struct rbi_plan *plan, struct rbi_part *part,
                           struct rbi_scratch *scratch)
{
    if (part->item.count || !part->segment_count)
        return;
    scratch->ranges.count = 0;
    struct picking picking = {&scratch->ranges, SIZE_MAX, true};
    for (size_t i = 0, run = 0, slot = 0; i < part->segment_count; i++) {
        struct rbi_need segment = part->segments[i];
        run = rbi_run_of(part->window, run, segment);
        if (sends_segment(plan, part->window, run, segment))
            pick_segment(&picking, part, segment, run, RBI_SELECT_ALL);
        else
            pick_slots(plan, part, segment, &slot, &picking);
    }
    finish(plan, part, scratch, &picking);
}

static rootball_status transfer_selection(struct rbi_plan *plan,
                                          const struct rbi_transfer *transfer)
{
    struct rbi_item *items =
        rbi_arena_take(&plan->scratch->arena, plan->parts.count * sizeof *items);
    if (!items)
        return rbi_fail_host_memory();
    size_t count = 0;
    for (size_t i = 0; i < plan->parts.count; i++)
        if (plan->parts.items[i]->item.count)
            items[count++] = plan->parts.items[i]->item;
    return rbi_transfer_items(plan->device, transfer, items, count);
}

rootball_status rbi_plan_send(struct rbi_plan *plan)
{
    bool all_whole = true;
    for (size_t i = 0; i < plan->parts.count; i++) {
        struct rbi_part *part = rbi_plan_part(plan, i);
        if (part->segment_count && sends_whole_window(plan, part))
            part->item = (struct rbi_item){part->window, &part->whole, 1, !part->loose};
        else
            all_whole = false;
    }
    rootball_status status = all_whole ? ROOTBALL_OK : rbi_plan_each(plan, select_to_send);
    return status ? status : transfer_selection(plan, &(struct rbi_transfer){.kind = RBI_SEND});
}

static void select_to_fetch(struct rbi_plan *plan, struct rbi_part *part,
                            struct rbi_scratch *scratch)
{
    scratch->ranges.count = 0;
    struct picking picking = {&scratch->ranges, SIZE_MAX, true};
    for (size_t i = 0, run = 0; i < part->segment_count; i++) {
        struct rbi_need segment = part->segments[i];
        bool is_root = segment.flags & RBI_NEED_ROOT;
        if ((segment.flags & RBI_NEED_FRESH) || !(segment.flags & RBI_NEED_WRITABLE) ||
            (is_root && !plan->with_root))
            continue;
        run = rbi_run_of(part->window, run, segment);
        /* A struct that another has brought may have fields that only the host keeps up. */
        const bool is_whole = is_root && !((plan->request->flags & RBI_DIRECTIVE) &&
                                           rbi_run_is_tracked(part->window, run));
        pick_segment(&picking, part, segment, run, is_whole ? RBI_SELECT_ALL : RBI_SELECT_REACHED);
    }
    finish(plan, part, scratch, &picking);
}

rootball_status rbi_plan_fetch(struct rbi_plan *plan, const struct rbi_transfer *transfer,
                               bool with_root)
{
    plan->with_root = with_root;
    rootball_status status = rbi_plan_each(plan, select_to_fetch);
    return status ? status : transfer_selection(plan, transfer);
}

static void find_changed_link(struct rbi_plan *plan, struct rbi_part *part,
                              struct rbi_scratch *scratch)
{
    (void)scratch;
    const struct rbi_window *window = part->window;
    for (size_t i = 0, slot = 0; i < part->slot_count && !plan->has_changed_link; i++, slot++) {
        size_t position = part->slots[i] & ~7U;
        if (slot >= window->slot_count || rbi_slot_position(window->slots[slot]) != position)
            slot = rbi_first_slot(window, position);
        if ((part->slots[i] & RBI_SLOT_FOLLOWED) &&
            (slot == window->slot_count || rbi_slot_position(window->slots[slot]) != position ||
             !(rbi_slot_flags(window->slots[slot]) & RBI_SLOT_FOLLOWED) ||
             rbi_table_link_changed(&plan->device->table, window, slot)))
            plan->has_changed_link = true;
    }
}

bool rbi_plan_has_changed_link(struct rbi_plan *plan)
{
    if (plan->fresh_count)
        return true;
    rbi_plan_each(plan, find_changed_link);
    return plan->has_changed_link;
}

bool rbi_list_changed_links(const struct rbi_plan *plan, rbi_addresses *changed)
{
    const struct rbi_table *table = &plan->device->table;
    for (size_t i = 0; i < plan->parts.count; i++) {
        const struct rbi_part *part = plan->parts.items[i];
        const bool has_present = part->window && part->fresh_count < part->segment_count;
        struct rbi_slot_at at;
        for (size_t k = 0; has_present && k < part->slot_count; k++)
            if ((part->slots[k] & RBI_SLOT_FOLLOWED) &&
                rbi_table_slot_near(table, part->base + (part->slots[k] & ~7U), &at) &&
                rbi_is_followed(at) && rbi_table_link_changed(table, at.window, at.index) &&
                !RBI_PUSH(*changed, at.where))
                return false;
    }
    return true;
}

uintptr_t rbi_old_target(rootball_device *device, uintptr_t where)
{
    struct rbi_slot_at link;
    if (!rbi_table_slot(&device->table, where, &link) || !rbi_is_followed(link) ||
        !rbi_table_link_changed(&device->table, link.window, link.index))
        return 0;
    const uintptr_t address = (link.window->slots[link.index] & RBI_SLOT_VALUE_MASK) +
                              (uintptr_t)rbi_slot_extra(link.window, link.index).bias;
    struct rbi_at at;
    return address && rbi_table_reverse(device, address, &at)
               ? address - rbi_run_delta(at.window, at.index)
               : 0;
}

bool rbi_doubt_old_targets(struct rbi_plan *plan)
{
    for (size_t i = 0; i < plan->parts.count; i++) {
        const struct rbi_part *part = plan->parts.items[i];
        for (size_t k = 0; part->window && k < part->slot_count; k++) {
            const uintptr_t where = part->base + (part->slots[k] & ~7U),
                            host = rbi_old_target(plan->device, where);
            /* A large walk lists no pointer to a small block, so there a guess must be added. */
            if (host && !rbi_doubt_pointers(&plan->device->table, host, where) &&
                !rbi_plan_need(plan, host) &&
                !RBI_PUSH(
                    plan->scratch->pointers,
                    (struct rbi_known_pointer){.anchor = host, .end = host + 1, .is_guess = true}))
                return false;
        }
    }
    return true;
}
