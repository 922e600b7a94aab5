/* Enters a plan in the table. Everything that can fail comes first and means nothing to the
 * program; new windows are built whole on the side. The rest cannot fail. */
#include "engine/plan/plan.h"
#include "engine/table/hold.h"
#include "engine/table/outputs.h"

static inline bool is_new(struct rbi_want piece)
{
    return piece.flags & (RBI_WANT_FRESH | RBI_WANT_VACANT);
}

static bool guards(const struct rbi_plan *plan)
{
    return plan->request->flags & RBI_WRAPPED;
}

/* Bytes that are named first are guarded once their name has gone. */
static inline unsigned new_run_flags(bool guarded, struct rbi_want piece)
{
    return (piece.flags & (RBI_RUN_WRITABLE | RBI_RUN_JOINED)) |
           (guarded || (piece.flags & RBI_WANT_ROOT) ? RBI_RUN_GUARDED : 0);
}

static inline struct rbi_run_extra new_extra(const struct rbi_plan *plan, struct rbi_want piece)
{
    return (struct rbi_run_extra){piece.flags & RBI_WANT_ROOT ? plan->name : NULL, plan->birth,
                                  plan->holds};
}

static inline struct rbi_run new_run(const struct rbi_part *part, bool guarded,
                                     struct rbi_want piece, uint16_t place)
{
    return (struct rbi_run){
        piece.start, piece.last,
        (uint16_t)(rbi_piece_offset(part, piece) | new_run_flags(guarded, piece)), place};
}

static void start_record(const struct rbi_plan *plan, struct rbi_window *window, size_t run,
                         struct rbi_want piece)
{
    if (window->extras)
        window->extras[run] = new_extra(plan, piece);
    if (window->hashes)
        window->hashes[run] = RBI_HASH_BLANK;
    if (window->returned)
        window->returned[run] = RBI_NO_OUTPUT;
}

RBI_WIDE static bool build_window(struct rbi_plan *plan, struct rbi_part *part)
{
    struct rbi_window *window = part->unpublished = rbi_window_create(part->base);
    struct rbi_room room = {.runs = part->piece_count,
                            .placements = 1 + (part->tail > 0),
                            .extras = plan->name && part->has_root,
                            .hashes = guards(plan) && plan->holds};
    if (!window || !rbi_window_reserve(window, room) ||
        !rbi_directory_cell(&plan->device->table.directory, part->base))
        return false;

    const struct rbi_want *pieces = part->pieces;
    struct rbi_run *runs = window->runs;
    bool guarded = guards(plan);
    for (size_t i = 0; i < room.runs; i++)
        runs[i] = new_run(part, guarded, pieces[i], 0);
    /* A send of everything takes the hashes itself. */
    bool starts_records = room.extras || (room.hashes && plan->sending == RBI_SEND_ESSENTIAL);
    for (size_t i = 0; starts_records && i < room.runs; i++)
        start_record(plan, window, i, pieces[i]);
    window->run_count = part->piece_count;
    part->whole.pick = RBI_PICK_OWN;
    part->claims = &part->whole;
    part->claim_count = 1;
    return true;
}

/* One range for all that is new, and one for each row of older runs with none between them. */
static bool list_claims(struct rbi_part *part, struct rbi_scratch *scratch)
{
    rbi_ranges *claims = &scratch->ranges;
    claims->count = 0;
    struct rbi_range own = {part->whole.start, part->whole.size, RBI_PICK_OWN};
    if ((part->fresh_count || part->has_vacant) && !RBI_PUSH(*claims, own))
        return false;
    size_t next_run = SIZE_MAX, run = 0;
    for (const struct rbi_want *piece = part->pieces; piece < part->pieces + part->piece_count;
         piece++) {
        if (is_new(*piece))
            continue;
        run = rbi_run_of(part->window, run, *piece);
        struct rbi_range older = {
            part->base + piece->start, 0,
            rbi_pick_older(piece->flags & RBI_WANT_WRITABLE, part->window->runs[run].state)};
        if ((run != next_run || claims->items[claims->count - 1].pick != older.pick) &&
            !RBI_PUSH(*claims, older))
            return false;
        struct rbi_range *claim = &claims->items[claims->count - 1];
        claim->size = (uint32_t)(part->base + piece->last + 1 - claim->start);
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
                            .extras = (plan->name && part->has_root) ||
                                      (plan->holds && part->fresh_count < part->piece_count),
                            .hashes = guards(plan) && plan->holds &&
                                      (part->fresh_count || part->has_vacant)};
    return rbi_window_reserve(part->window, room) && (!plan->holds || list_claims(part, scratch));
}

static void prepare(struct rbi_plan *plan, struct rbi_part *part, struct rbi_scratch *scratch)
{
    if (!part->piece_count)
        return;
    size_t start = part->pieces->start, end = part->pieces[part->piece_count - 1].last + (size_t)1;
    part->whole = (struct rbi_range){part->base + start, (uint32_t)(end - start), RBI_PICK_ALL};
    rbi_lay_out(plan, part, scratch);
    if (part->window ? reserve_in_window(plan, part, scratch) : build_window(plan, part))
        rbi_merge_slots(plan, part, scratch);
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
    for (const struct rbi_want *piece = part->pieces + part->piece_count - 1; left; piece--) {
        if (!(piece->flags & RBI_WANT_FRESH))
            continue;
        window->run_count = (uint32_t)unmoved;
        size_t at = rbi_first_run(window, piece->start);
        rbi_window_move_runs(window, at + left, at, unmoved - at);
        window->runs[at + --left] = new_run(part, guards(plan), *piece, place);
        start_record(plan, window, at + left, *piece);
        unmoved = at;
    }
}

static void take_present(const struct rbi_plan *plan, struct rbi_window *window, size_t run,
                         struct rbi_want piece)
{
    uint16_t *state = &window->runs[run].state;
    if (piece.flags & RBI_WANT_VACANT) {
        *state |= (uint16_t)new_run_flags(guards(plan), piece);
        start_record(plan, window, run, piece);
        return;
    }
    *state |= piece.flags & RBI_RUN_JOINED;
    if (plan->holds)
        window->extras[run].holders++;
    if (plan->name && (piece.flags & RBI_WANT_ROOT))
        window->extras[run].name = plan->name;
}

static void splice_slots(struct rbi_part *part)
{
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
    bool changes_runs = !part->identical || plan->holds || plan->name;
    for (size_t i = 0; changes_runs && i < part->piece_count; i++) {
        if (part->pieces[i].flags & RBI_WANT_FRESH)
            continue;
        run = rbi_run_of(window, run, part->pieces[i]);
        take_present(plan, window, run, part->pieces[i]);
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
    part->placement->runs -= part->tail_placement->runs = part->piece_count - part->tail;
    for (size_t run = window->run_count - part->tail_placement->runs; run < window->run_count;
         run++)
        window->runs[run].place = place;
}

static void apply(struct rbi_plan *plan, struct rbi_part *part, struct rbi_scratch *scratch)
{
    if (part->unpublished)
        publish(plan, part, &scratch->published);
    else if (part->piece_count)
        change_window(plan, part);
    if (part->tail_placement)
        move_tail(part);
}

static void announce_placed(rootball_device *device, const struct rbi_part *part)
{
    for (size_t i = 0, run = 0; i < part->piece_count; i++) {
        run = rbi_run_of(part->window, run, part->pieces[i]);
        if (part->pieces[i].flags & RBI_WANT_FRESH)
            rbi_announce_run(device, RBI_PLACED, (struct rbi_at){part->window, run});
    }
}

static bool make_hold(struct rbi_plan *plan)
{
    size_t count = 0;
    for (size_t i = 0; i < plan->parts.count; i++)
        count += plan->parts.items[i]->claim_count;
    if ((plan->hold = rbi_hold_create(count, plan->birth)))
        plan->hold->digest = plan->digest;
    return plan->hold;
}

rootball_status rbi_plan_commit(struct rbi_plan *plan)
{
    rootball_device *device = plan->device;
    plan->birth = ++device->table.clock;
    plan->half_made = true;
    rootball_status status = rbi_plan_each(plan, prepare);
    if (!status)
        status =
            rbi_transfer_prepare(device, 2 * plan->bytes + plan->parts.count * RBI_WINDOW_COST);
    if (!status && plan->fresh_count)
        status = rbi_place(plan);
    if (!status && plan->holds && !make_hold(plan))
        status = rbi_fail_host_memory();
    if (status)
        return status;

    plan->half_made = plan->leaves_unheld = false;
    device->table.has_biases |= plan->has_specials;
    for (size_t i = 0, claims = 0; i < plan->parts.count; i++) {
        struct rbi_part *part = plan->parts.items[i];
        for (size_t k = 0; plan->holds && k < part->claim_count; k++)
            plan->hold->claims[claims++] = part->claims[k];

        part->whole.pick = RBI_PICK_ALL;
    }
    rbi_plan_each(plan, apply);
    for (unsigned i = 0; i < plan->threads; i++)
        rbi_table_take_list(&device->table, &plan->scratch[i].published);
    for (size_t i = 0; device->call.watched && i < plan->parts.count; i++)
        announce_placed(device, plan->parts.items[i]);
    return ROOTBALL_OK;
}
