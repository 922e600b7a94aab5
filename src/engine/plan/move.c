/* A block that has grown in place, or that overlaps present ones, must lie in one piece on the
 * device. What is present of it moves to new memory with room for the rest, which becomes vacant
 * runs for the plan to fill. Every pointer on the device is then checked, since a kernel may have
 * stored the old address anywhere. That is slow, and rare. */
#include "engine/plan/explain.h"
#include "engine/plan/plan.h"

struct move {
    uintptr_t start, end, delta;
    struct rbi_placement *placement; /* the first of one for each window */
    size_t windows;
};

struct patch {
    uintptr_t where;
    uintptr_t on_device, recorded;
    bool writes;
};

struct moving {
    rootball_device *device;
    RBI_VECTOR(struct move) moves;
    RBI_VECTOR(struct patch) patches;
    RBI_VECTOR(struct rbi_piece) pieces;
};

static bool is_split_at(const struct rbi_table *table, uintptr_t host)
{
    struct rbi_found found = rbi_table_find(table, host - 1, host + 1);
    return found.presence == RBI_PARTLY_PRESENT;
}

/* Whether the bytes on both sides of `host` are in one block, in the plan or in the table. */
static bool is_joined_at(const struct rbi_plan *plan, uintptr_t host)
{
    const struct rbi_table *table = &plan->device->table;
    const struct rbi_need *need = rbi_plan_need(plan, host);
    struct rbi_at at;
    return (need && (need->start < (uint16_t)host || (need->flags & RBI_NEED_JOINED))) ||
           (rbi_table_run(table, host, &at) && !is_split_at(table, host) &&
            (rbi_at_start(at) < host || (rbi_at_run(at)->state & RBI_RUN_JOINED)));
}

/* Widens [*start, *end) by the need and the run that hold `host`. */
static void take_in(const struct rbi_plan *plan, uintptr_t host, uintptr_t *start, uintptr_t *end)
{
    const struct rbi_need *need = rbi_plan_need(plan, host);
    struct rbi_at at;
    if (need) {
        *start = RBI_MIN(*start, rbi_window_base(host) + need->start);
        *end = RBI_MAX(*end, rbi_window_base(host) + need->last + 1);
    }
    if (rbi_table_run(&plan->device->table, host, &at)) {
        *start = RBI_MIN(*start, rbi_at_start(at));
        *end = RBI_MAX(*end, rbi_at_end(at));
    }
}

static rootball_status add_move(struct rbi_plan *plan, struct moving *moving, uintptr_t seam)
{
    struct move move = {seam, seam, 0, NULL, 0};
    while (is_joined_at(plan, move.start))
        take_in(plan, move.start - 1, &move.start, &move.end);
    while (is_joined_at(plan, move.end))
        take_in(plan, move.end, &move.start, &move.end);
    RBI_EACH_RUN (at, &plan->device->table, move.start, move.end)
        if (rbi_run_is_fixed(at, plan->widens))
            return rbi_explain_fixed(plan->device, plan->request, seam, at);
    return RBI_PUSH(moving->moves, move) ? ROOTBALL_OK : rbi_fail_host_memory();
}

static rootball_status list_moves(struct rbi_plan *plan, struct moving *moving)
{
    rootball_status status = ROOTBALL_OK;
    uintptr_t done = 0;
    for (size_t i = 0; i < plan->parts.count; i++) {
        const struct rbi_part *part = plan->parts.items[i];
        for (size_t k = 0; part->conflicted && k < part->segment_count; k++) {
            uintptr_t seam = part->base + part->segments[k].start;
            if (seam < done || !(part->segments[k].flags & RBI_NEED_JOINED) ||
                !is_split_at(&plan->device->table, seam))
                continue;
            if ((status = add_move(plan, moving, seam)))
                return status;
            done = moving->moves.items[moving->moves.count - 1].end;
        }
    }
    return status;
}

static rootball_status allocate(rootball_device *device, struct move *move)
{
    /* The strictest alignment that any address in the range has. */
    size_t alignment = (size_t)1 << (63 - __builtin_clzll((move->start - 1) ^ (move->end - 1)));
    alignment = RBI_MIN(RBI_MAX(alignment, RBI_LINE), RBI_MAX_ALIGNMENT);
    uintptr_t first_line = move->start & ~(uintptr_t)(RBI_LINE - 1);
    size_t size = rbi_round_up(move->end + 1, RBI_LINE) - first_line;
    rootball_status status = rbi_pool_take(device, size + alignment - RBI_LINE, &move->placement);
    if (status)
        return status;
    struct rbi_placement *placement = move->placement;
    move->delta = rbi_round_up(placement->low - first_line, alignment);
    placement->origin = first_line + move->delta;
    move->windows = 1;
    for (uintptr_t base = rbi_window_base(move->start) + RBI_WINDOW; base < move->end;
         base += RBI_WINDOW, move->windows++) {
        if (!(placement = rbi_pool_split(placement, base + move->delta)))
            return rbi_fail_host_memory();
        placement->origin = placement->low;
    }
    return ROOTBALL_OK;
}

/* Each move may add a placement, and a vacant run beside every run. */
static bool reserve(struct moving *moving)
{
    struct rbi_room room = {.extras = true};
    const struct rbi_window *previous = NULL;
    size_t windows = 0;
    for (const struct move *move = moving->moves.items;
         move < moving->moves.items + moving->moves.count; move++) {
        for (uintptr_t base = rbi_window_base(move->start); base < move->end; base += RBI_WINDOW) {
            struct rbi_window *window = rbi_table_open_window(&moving->device->table, base);
            if (!window || !rbi_reserve_tracking(moving->device, ++windows))
                return false;
            room.placements = window == previous ? room.placements + 1 : 1;
            room.runs = window->run_count + room.placements;
            if (!rbi_window_reserve(window, room))
                return false;
            previous = window;
        }
    }
    return true;
}

static const struct move *move_at(const struct moving *moving, uintptr_t host)
{
    const struct move *move = moving->moves.items;
    for (size_t count = moving->moves.count; count > 1; count -= count / 2)
        move += move[count / 2].start <= host ? count / 2 : 0;
    return move->start <= host && host < move->end ? move : NULL;
}

/* A device address as it will be after the moves. */
static uintptr_t moved(const struct moving *moving, uintptr_t address, ptrdiff_t bias)
{
    struct rbi_at at;
    if (!address || !rbi_table_reverse(moving->device, address + (uintptr_t)bias, &at))
        return address;
    const struct move *move = move_at(moving, rbi_at_start(at));
    return move ? address - rbi_run_delta(at.window, at.index) + move->delta : address;
}

static rootball_status read_links(struct moving *moving)
{
    const struct rbi_table *table = &moving->device->table;
    for (const struct rbi_window *window = table->windows; window; window = window->next)
        for (size_t i = 0; i < window->slot_count; i++)
            if (!RBI_PUSH(
                    moving->patches,
                    (struct patch){.where = window->base + rbi_slot_position(window->slots[i])}))
                return rbi_fail_host_memory();
    if (!RBI_RESERVE(moving->pieces, moving->patches.count))
        return rbi_fail_host_memory();
    for (size_t i = 0; i < moving->patches.count; i++) {
        struct patch *patch = &moving->patches.items[i];
        moving->pieces.items[i] =
            (struct rbi_piece){(uintptr_t)&patch->on_device,
                               rbi_table_translate(table, patch->where, 0), sizeof(void *)};
    }
    return rbi_copy_pieces(moving->device, RBI_TO_HOST, moving->pieces.items,
                           moving->patches.count);
}

/* Keeps the links that point into what moves, with their new values. */
static rootball_status plan_patches(struct moving *moving)
{
    rootball_status status = read_links(moving);
    size_t kept = 0;
    for (size_t i = 0; i < moving->patches.count && !status; i++) {
        struct patch patch = moving->patches.items[i];
        const struct rbi_window *window = rbi_table_window(&moving->device->table, patch.where);
        size_t slot = rbi_first_slot(window, (uint16_t)patch.where);
        ptrdiff_t bias = rbi_slot_extra(window, slot).bias;
        uintptr_t recorded = window->slots[slot] & RBI_SLOT_VALUE_MASK, before = patch.on_device;
        patch.on_device = moved(moving, before, bias);
        patch.recorded = recorded == before ? patch.on_device : moved(moving, recorded, bias);
        patch.writes = patch.on_device != before;
        if (patch.writes || patch.recorded != recorded)
            moving->patches.items[kept++] = patch;
    }
    moving->patches.count = kept;
    return status;
}

static rootball_status copy_data(struct moving *moving)
{
    moving->pieces.count = 0;
    for (const struct move *move = moving->moves.items;
         move < moving->moves.items + moving->moves.count; move++) {
        RBI_EACH_RUN (at, &moving->device->table, move->start, move->end) {
            uintptr_t host = rbi_at_start(at);
            struct rbi_piece piece = {host + move->delta, host + rbi_run_delta(at.window, at.index),
                                      rbi_at_end(at) - host};
            if (!RBI_PUSH(moving->pieces, piece))
                return rbi_fail_host_memory();
        }
    }
    return rbi_copy_pieces(moving->device, RBI_WITHIN_DEVICE, moving->pieces.items,
                           moving->pieces.count);
}

/* Puts the runs of [start, end), in one window, on the new placement, and fills their gaps. */
static void switch_window(rootball_device *device, const struct move *move,
                          struct rbi_placement *placement, uintptr_t start, uintptr_t end)
{
    struct rbi_at at = {rbi_table_window(&device->table, start), 0};
    struct rbi_window *window = at.window;
    uint16_t place = rbi_window_add_place(window, placement);
    placement->birth = ++device->table.clock;
    device->table.moves++;
    if (window->tracked)
        rbi_start_tracking(device, window);
    for (at.index = rbi_first_run(window, (uint16_t)start); start < end; at.index++) {
        struct rbi_bytes bytes = {RBI_MOVED, start, start + move->delta, 0, 0};
        if (at.index < window->run_count && rbi_at_start(at) == start) {
            bytes.old_address = start + rbi_run_delta(window, at.index);
            rbi_table_unplace(device, at);
            struct rbi_entry *entry = rbi_run_entry(window, at.index);
            if (entry && entry->start == start)
                entry->address = bytes.address;
        } else {
            uintptr_t stop = at.index < window->run_count ? RBI_MIN(end, rbi_at_start(at)) : end;
            rbi_window_move_runs(window, at.index + 1, at.index, window->run_count++ - at.index);
            *rbi_at_run(at) = (struct rbi_run){(uint16_t)start, (uint16_t)(stop - 1), 0, 0};
            window->extras[at.index] = (struct rbi_run_extra){NULL, placement->birth, 0};
            bytes.event = RBI_PLACED;
        }
        struct rbi_run *run = rbi_at_run(at);
        uintptr_t offset = (bytes.address - placement->origin) & ~(uintptr_t)(RBI_LINE - 1);
        run->state = (uint16_t)(offset | (run->state & RBI_RUN_FLAGS));
        run->place = place;
        placement->runs++;
        bytes.size = rbi_at_end(at) - start;
        rbi_announce(device, bytes);
        start += bytes.size;
    }
}

static rootball_status switch_over(struct moving *moving)
{
    rootball_device *device = moving->device;
    for (struct move *move = moving->moves.items; move < moving->moves.items + moving->moves.count;
         move++) {
        for (uintptr_t start = move->start, end; move->windows; move->windows--, start = end) {
            end = RBI_MIN(move->end, rbi_window_base(start) + RBI_WINDOW);
            switch_window(device, move, move->placement, start, end);
            move->placement = move->placement->after;
        }
    }
    size_t count = 0;
    for (size_t i = 0; i < moving->patches.count; i++) {
        const struct patch *patch = &moving->patches.items[i];
        struct rbi_window *window = rbi_table_window(&device->table, patch->where);
        rbi_slot_record(&window->slots[rbi_first_slot(window, (uint16_t)patch->where)],
                        patch->recorded);
        if (!patch->writes)
            continue;
        rbi_twin_store(window, patch->where, patch->on_device);
        moving->pieces.items[count++] =
            (struct rbi_piece){rbi_table_translate(&device->table, patch->where, 0),
                               (uintptr_t)&patch->on_device, sizeof(void *)};
    }
    /* What fails to be sent stays deferred, for the next transfer to try again. */
    rootball_status status = rbi_deferred_write(device, moving->pieces.items, count);
    return status ? status : rbi_deferred_flush(device);
}

static void discard(struct moving *moving)
{
    rootball_device *device = moving->device;
    for (size_t i = 0; i < moving->moves.count; i++) {
        struct move move = moving->moves.items[i];
        for (; move.windows; move.windows--, move.placement = move.placement->after)
            rbi_release_placement(device, move.placement);
    }
    RBI_RELEASE(moving->moves);
    RBI_RELEASE(moving->patches);
    RBI_RELEASE(moving->pieces);
}

rootball_status rbi_move_conflicts(struct rbi_plan *plan)
{
    rootball_device *device = plan->device;
    if (rbi_must_be_alone(device))
        return ROOTBALL_ERROR_DEVICE;
    struct moving moving = {.device = device};
    rootball_status status = list_moves(plan, &moving);
    for (size_t i = 0; i < moving.moves.count && !status; i++)
        if ((status = allocate(device, &moving.moves.items[i])) == ROOTBALL_ERROR_MEMORY)
            rbi_explain_no_room(device, plan->request, plan->bytes);
    if (!status && !reserve(&moving))
        status = rbi_fail_host_memory();
    if (!status)
        status = rbi_deferred_prepare(device);
    /* Kernels that are still running have the old addresses. */
    if (!status)
        status = rbi_wait_for_device(device);
    for (size_t i = 0; i < moving.moves.count && !status; i++)
        status = rbi_find_stores(device, moving.moves.items[i].start, moving.moves.items[i].end);
    if (!status && !(status = plan_patches(&moving)) && !(status = copy_data(&moving)))
        status = switch_over(&moving);
    discard(&moving);
    if (status == ROOTBALL_ERROR_MEMORY && plan->widens_section)
        device->table.has_only_tiles = device->call.restarts = true;
    return status;
}
