/* Enters a plan in the table. Everything that can fail comes first and means nothing to the
 * program; new windows are built whole on the side. The rest cannot fail. */
#include "engine/plan/plan.h"
#include "engine/table/footprint.h"

/* ---- A window's slots as they will be: the plan's, merged with those that are there ---- */

/* Whether a slot that the plan did not find is obsolete, as when a union has changed its kind. */
static bool is_stale(const struct rbi_plan *plan, const struct rbi_part *part, size_t slot)
{
    const struct rbi_window *window = part->window;
    size_t position = rbi_slot_position(window->slots[slot]);
    if (!plan->replaces_slots || !(rbi_slot_flags(window->slots[slot]) & RBI_SLOT_WALKED) ||
        rbi_slot_extra(window, slot).attachments)
        return false;
    const struct rbi_need *need = rbi_plan_need(plan, part->base + position);
    struct rbi_run_extra extra = rbi_run_extra(window, rbi_first_run(window, position));
    /* A new pointer may lead to bytes whose one holder is another structure. */
    return need && extra.holders <= plan->own_holders &&
           (!extra.holders || !plan->updated ||
            rbi_footprint_has(&plan->device->table, plan->updated, part->base + position)) &&
           (!extra.entry || (need->flags & RBI_NEED_ROOT));
}

RBI_WIDE static bool are_unchanged(const struct rbi_part *part)
{
    const rbi_slot *old = part->window->slots + part->first_slot;
    if (part->end_slot - part->first_slot != part->slot_count || part->notes ||
        part->window->slot_extras)
        return false;
    unsigned differences = 0;
    for (size_t i = 0; i < part->slot_count; i++)
        differences |= (unsigned)(old[i] >> 48) ^ (part->slots[i] | RBI_SLOT_WALKED);
    return !differences;
}

static void add_slot(struct rbi_part *part, rbi_slot slot, struct rbi_slot_extra extra)
{
    if (part->new_slot_extras)
        part->new_slot_extras[part->new_slot_count] = extra;
    part->new_slots[part->new_slot_count++] = slot;
}

/* Until something is sent, the device is taken to have a new slot's bits as the host does. */
static void merge(struct rbi_plan *plan, struct rbi_part *part)
{
    const struct rbi_window *window = part->window;
    size_t old = part->first_slot;
    for (size_t i = 0; i <= part->slot_count; i++) {
        size_t position = i < part->slot_count ? part->slots[i] & ~7U : RBI_WINDOW;
        for (; old < part->end_slot && rbi_slot_position(window->slots[old]) < position; old++) {
            if (is_stale(plan, part, old))
                continue;
            add_slot(part, window->slots[old], rbi_slot_extra(window, old));
            part->loose = true;
        }
        if (i == part->slot_count)
            break;
        unsigned kind = part->slots[i] & RBI_SLOT_KIND;
        uint64_t value;
        unsigned walked = RBI_SLOT_WALKED;
        struct rbi_slot_extra extra = {0, 0};
        if (old < part->end_slot && rbi_slot_position(window->slots[old]) == position) {
            unsigned old_kind = rbi_slot_kind(window->slots[old]);
            if (old_kind > kind && !is_stale(plan, part, old)) {
                kind = old_kind;
                walked &= rbi_slot_flags(window->slots[old]);
                extra.bias = rbi_slot_extra(window, old).bias;
                part->loose = true;
            }
            extra.attachments = rbi_slot_extra(window, old).attachments;
            value = window->slots[old++] & RBI_SLOT_VALUE_MASK;
        } else {
            value = rbi_load64((const void *)(part->base + position));
        }
        add_slot(part, rbi_slot_make((unsigned)position | kind | walked, value), extra);
    }
}

static bool has_bias(const struct rbi_part *part)
{
    for (const struct rbi_link_note *note = part->notes; note; note = note->next)
        if (note->bias)
            return true;
    return false;
}

static void set_biases(const struct rbi_part *part, rbi_slot *slots, struct rbi_slot_extra *extras,
                       size_t count)
{
    const struct rbi_window view = {.slots = slots, .slot_count = (uint32_t)count};
    for (const struct rbi_link_note *note = part->notes; note; note = note->next)
        if (note->bias)
            extras[rbi_first_slot(&view, note->position)].bias = note->bias;
}

RBI_WIDE static bool fill_new_window(struct rbi_part *part)
{
    struct rbi_window *window = part->unpublished;
    struct rbi_room room = {.slots = part->slot_count, .slot_extras = has_bias(part)};
    if (!rbi_window_reserve(window, room))
        return false;
    rbi_slot *slots = window->slots;
    for (size_t i = 0; i < room.slots; i++)
        slots[i] = rbi_slot_make(part->slots[i] | RBI_SLOT_WALKED, 0);
    window->slot_count = part->slot_count;
    if (room.slot_extras) {
        memset(window->slot_extras, 0, part->slot_count * sizeof *window->slot_extras);
        set_biases(part, window->slots, window->slot_extras, part->slot_count);
    }
    return true;
}

static bool merge_into_window(struct rbi_plan *plan, struct rbi_part *part, struct rbi_arena *arena)
{
    struct rbi_window *window = part->window;
    part->first_slot = (uint32_t)rbi_first_slot(window, part->segments->start);
    part->end_slot =
        (uint32_t)rbi_first_slot(window, part->segments[part->segment_count - 1].last + 1U);
    if ((!part->slot_count && !plan->replaces_slots) || are_unchanged(part)) {
        part->loose = part->loose || part->end_slot - part->first_slot != part->slot_count;
        return true;
    }
    size_t old_count = part->end_slot - part->first_slot, most = old_count + part->slot_count;
    bool extras = window->slot_extras || has_bias(part);
    part->new_slots = rbi_arena_take(arena, most * sizeof *part->new_slots);
    if (extras)
        part->new_slot_extras = rbi_arena_take(arena, most * sizeof *part->new_slot_extras);
    if (!part->new_slots || (extras && !part->new_slot_extras))
        return false;
    merge(plan, part);
    if (extras)
        set_biases(part, part->new_slots, part->new_slot_extras, part->new_slot_count);
    size_t more = part->new_slot_count - RBI_MIN(old_count, part->new_slot_count);
    return rbi_window_reserve(window, (struct rbi_room){.slots = more, .slot_extras = extras});
}

static void merge_slots(struct rbi_plan *plan, struct rbi_part *part, struct rbi_scratch *scratch)
{
    if (!(part->window ? merge_into_window(plan, part, &scratch->arena) : fill_new_window(part)))
        rbi_plan_fault(plan, RBI_FAULT_MEMORY, 0);
}

/* ---- Runs ---- */

static inline bool is_new(struct rbi_need segment)
{
    return segment.flags & (RBI_NEED_FRESH | RBI_NEED_VACANT);
}

static bool tracks(const struct rbi_plan *plan)
{
    return plan->request->flags & RBI_TRACKED;
}

static bool needs_twin(const struct rbi_plan *plan)
{
    return tracks(plan) && plan->holds && plan->device->tracking.twins_everywhere;
}

/* Bytes that are named first are tracked once their entry has gone. */
static inline unsigned new_run_flags(bool tracked, struct rbi_need segment)
{
    return (segment.flags & (RBI_RUN_WRITABLE | RBI_RUN_JOINED)) |
           (tracked || (segment.flags & RBI_NEED_ROOT) ? RBI_RUN_TRACKED : 0);
}

static inline struct rbi_run_extra new_extra(const struct rbi_plan *plan, struct rbi_need segment)
{
    return (struct rbi_run_extra){segment.flags & RBI_NEED_ROOT ? plan->entry : NULL, plan->birth,
                                  plan->holds};
}

static inline struct rbi_run new_run(const struct rbi_part *part, bool tracked,
                                     struct rbi_need segment, uint16_t place)
{
    return (struct rbi_run){
        segment.start, segment.last,
        (uint16_t)(rbi_segment_offset(part, segment) | new_run_flags(tracked, segment)), place};
}

static void start_record(const struct rbi_plan *plan, struct rbi_window *window, size_t run,
                         struct rbi_need segment)
{
    if (window->extras)
        window->extras[run] = new_extra(plan, segment);
}

RBI_WIDE static bool build_window(struct rbi_plan *plan, struct rbi_part *part)
{
    struct rbi_window *window = part->unpublished = rbi_window_create(part->base);
    struct rbi_room room = {.runs = part->segment_count,
                            .placements = 1 + (part->tail > 0),
                            .extras = plan->entry && part->has_root,
                            .twin = needs_twin(plan)};
    if (!window || !rbi_window_reserve(window, room) ||
        !rbi_directory_cell(&plan->device->table.directory, part->base))
        return false;

    const struct rbi_need *segments = part->segments;
    struct rbi_run *runs = window->runs;
    bool tracked = tracks(plan);
    for (size_t i = 0; i < room.runs; i++)
        runs[i] = new_run(part, tracked, segments[i], 0);
    for (size_t i = 0; room.extras && i < room.runs; i++)
        start_record(plan, window, i, segments[i]);
    window->run_count = part->segment_count;
    part->whole.pick = RBI_SELECT_OWN;
    part->claims = &part->whole;
    part->claim_count = 1;
    return true;
}

/* One range for all that is new, and one for each row of older runs with none between them. */
static bool list_claims(struct rbi_part *part, struct rbi_scratch *scratch)
{
    rbi_ranges *claims = &scratch->ranges;
    claims->count = 0;
    struct rbi_range own = {part->whole.start, part->whole.size, RBI_SELECT_OWN};
    if ((part->fresh_count || part->has_vacant) && !RBI_PUSH(*claims, own))
        return false;
    size_t next_run = SIZE_MAX, run = 0;
    for (const struct rbi_need *segment = part->segments;
         segment < part->segments + part->segment_count; segment++) {
        if (is_new(*segment))
            continue;
        run = rbi_run_of(part->window, run, *segment);
        struct rbi_range older = {
            part->base + segment->start, 0,
            rbi_select_older(segment->flags & RBI_NEED_WRITABLE, part->window->runs[run].state)};
        if ((run != next_run || claims->items[claims->count - 1].pick != older.pick) &&
            !RBI_PUSH(*claims, older))
            return false;
        struct rbi_range *claim = &claims->items[claims->count - 1];
        claim->size = (uint32_t)(part->base + segment->last + 1 - claim->start);
        next_run = run + 1;
    }
    part->claim_count = (uint32_t)claims->count;
    part->claims = rbi_arena_copy(&scratch->arena, claims->items, claims->count * sizeof own);
    return part->claims;
}

static bool reserve_in_window(struct rbi_plan *plan, struct rbi_part *part,
                              struct rbi_scratch *scratch)
{
    struct rbi_room room = {.runs = part->fresh_count,
                            .placements = (size_t)(part->fresh_count > 0) + (part->tail > 0),
                            .extras = (plan->entry && part->has_root) ||
                                      (plan->holds && part->fresh_count < part->segment_count),
                            .twin = needs_twin(plan)};
    return rbi_window_reserve(part->window, room) && (!plan->holds || list_claims(part, scratch));
}

static void prepare(struct rbi_plan *plan, struct rbi_part *part, struct rbi_scratch *scratch)
{
    if (!part->segment_count)
        return;
    size_t start = part->segments->start,
           end = part->segments[part->segment_count - 1].last + (size_t)1;
    part->whole = (struct rbi_range){part->base + start, (uint32_t)(end - start), RBI_SELECT_ALL};
    rbi_lay_out(plan, part, scratch);
    if (part->window ? reserve_in_window(plan, part, scratch) : build_window(plan, part))
        merge_slots(plan, part, scratch);
    else
        rbi_plan_fault(plan, RBI_FAULT_MEMORY, 0);
}

/* From the back, so that each old run moves once. */
static void insert_fresh(const struct rbi_plan *plan, struct rbi_part *part)
{
    struct rbi_window *window = part->window;
    uint16_t place = rbi_window_add_place(window, part->placement);
    part->placement->runs = part->fresh_count;
    size_t left = part->fresh_count, unmoved = window->run_count;
    for (const struct rbi_need *segment = part->segments + part->segment_count - 1; left;
         segment--) {
        if (!(segment->flags & RBI_NEED_FRESH))
            continue;
        window->run_count = (uint32_t)unmoved;
        size_t at = rbi_first_run(window, segment->start);
        rbi_window_move_runs(window, at + left, at, unmoved - at);
        window->runs[at + --left] = new_run(part, tracks(plan), *segment, place);
        start_record(plan, window, at + left, *segment);
        unmoved = at;
    }
}

static void take_present(const struct rbi_plan *plan, struct rbi_window *window, size_t run,
                         struct rbi_need segment)
{
    uint16_t *state = &window->runs[run].state;
    if (segment.flags & RBI_NEED_VACANT) {
        *state |= (uint16_t)new_run_flags(tracks(plan), segment);
        start_record(plan, window, run, segment);
        return;
    }
    *state |= segment.flags & RBI_RUN_JOINED;
    if (plan->holds)
        window->extras[run].holders++;
    if (plan->entry && (segment.flags & RBI_NEED_ROOT))
        window->extras[run].entry = plan->entry;
}

static void splice_slots(struct rbi_part *part)
{
    RBI_ASSERT(part->first_slot <= part->end_slot && part->end_slot <= part->window->slot_count);
    struct rbi_window *window = part->window;
    size_t after = window->slot_count - part->end_slot, count = part->new_slot_count;
    rbi_window_move_slots(window, part->first_slot + count, part->end_slot, after);
    window->slot_count = (uint32_t)(part->first_slot + count + after);
    if (count)
        memcpy(window->slots + part->first_slot, part->new_slots, count * sizeof *window->slots);
    if (count && part->new_slot_extras)
        memcpy(window->slot_extras + part->first_slot, part->new_slot_extras,
               count * sizeof *window->slot_extras);
}

static void change_window(struct rbi_plan *plan, struct rbi_part *part)
{
    struct rbi_window *window = part->window;
    size_t run = 0, run_count = window->run_count + part->fresh_count;
    if (part->fresh_count)
        insert_fresh(plan, part);
    window->run_count = (uint32_t)run_count;
    bool changes_runs = !part->identical || plan->holds || plan->entry;
    for (size_t i = 0; changes_runs && i < part->segment_count; i++) {
        if (part->segments[i].flags & RBI_NEED_FRESH)
            continue;
        run = rbi_run_of(window, run, part->segments[i]);
        take_present(plan, window, run, part->segments[i]);
    }
    if (part->new_slots)
        splice_slots(part);
}

static void publish(struct rbi_plan *plan, struct rbi_part *part, struct rbi_window_list *list)
{
    struct rbi_window *window = part->window = part->unpublished;
    rbi_window_add_place(window, part->placement);
    part->placement->runs = part->fresh_count;
    window->uniform = part->dense;
    window->delta = part->placement->origin - part->base - part->first_line;
    rbi_table_add_window(&plan->device->table, window, list);
}

static void move_tail(const struct rbi_part *part)
{
    struct rbi_window *window = part->window;
    uint16_t place = rbi_window_add_place(window, part->tail_placement);
    part->placement->runs -= part->tail_placement->runs = part->segment_count - part->tail;
    for (size_t run = window->run_count - part->tail_placement->runs; run < window->run_count;
         run++)
        window->runs[run].place = place;
}

static void apply(struct rbi_plan *plan, struct rbi_part *part, struct rbi_scratch *scratch)
{
    if (part->unpublished)
        publish(plan, part, &scratch->published);
    else if (part->segment_count)
        change_window(plan, part);
    if (part->tail_placement)
        move_tail(part);
}

static void announce_placed(rootball_device *device, const struct rbi_part *part)
{
    for (size_t i = 0, run = 0; i < part->segment_count; i++) {
        run = rbi_run_of(part->window, run, part->segments[i]);
        if (part->segments[i].flags & RBI_NEED_FRESH)
            rbi_announce_run(device, RBI_PLACED, (struct rbi_at){part->window, run});
    }
}

static bool make_footprint(struct rbi_plan *plan)
{
    size_t count = 0;
    for (size_t i = 0; i < plan->parts.count; i++)
        count += plan->parts.items[i]->claim_count;
    if (!(plan->footprint = rbi_footprint_create(count, plan->birth)))
        return false;
    plan->footprint->digest = plan->digest;
    if (rbi_record_inference(plan))
        return true;
    rbi_footprint_abandon(&plan->device->table, plan->footprint);
    plan->footprint = NULL;
    return false;
}

rootball_status rbi_plan_commit(struct rbi_plan *plan)
{
    RBI_ASSERT(!plan->cuts && !plan->fault);
    rootball_device *device = plan->device;
    plan->birth = ++device->table.clock;
    plan->half_made = true;
    rootball_status status = rbi_plan_each(plan, prepare);
    if (!status)
        status =
            rbi_transfer_prepare(device, 2 * plan->bytes + plan->parts.count * RBI_WINDOW_COST);
    if (!status && plan->fresh_count)
        status = rbi_place(plan);
    if (!status && plan->holds &&
        !((!tracks(plan) || rbi_reserve_tracking(device, plan->parts.count)) &&
          make_footprint(plan)))
        status = rbi_fail_host_memory();
    if (status)
        return status;

    plan->half_made = plan->leaves_unheld = false;
    device->table.has_untracked |= plan->holds && !tracks(plan);
    device->table.has_biases |= plan->has_notes;
    for (size_t i = 0, claims = 0; i < plan->parts.count; i++) {
        struct rbi_part *part = plan->parts.items[i];
        for (size_t k = 0; plan->holds && k < part->claim_count; k++)
            plan->footprint->claims[claims++] = part->claims[k];

        part->whole.pick = RBI_SELECT_ALL;
    }
    rbi_plan_each(plan, apply);
    for (unsigned i = 0; i < plan->threads; i++)
        rbi_table_take_list(&device->table, &plan->scratch[i].published);
    for (size_t i = 0; tracks(plan) && plan->holds && i < plan->parts.count; i++)
        if (plan->parts.items[i]->segment_count)
            rbi_start_tracking(device, plan->parts.items[i]->window);
    for (size_t i = 0; device->call.watched && i < plan->parts.count; i++)
        announce_placed(device, plan->parts.items[i]);
    return ROOTBALL_OK;
}
