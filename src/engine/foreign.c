/* Bytes that OpenACC's or OpenMP's own table holds are present too. They enter ours as runs on
 * foreign placements, for as long as something holds them. */
#include "base/settings.h"
#include "engine/explain.h"
#include "engine/plan/plan.h"
#include "engine/table/hold.h"
#include "shape/visit.h"

/* Asking takes some 25 ns under the other runtime's lock, ten times what copying a small block
 * does. Past this many blocks, only the larger ones are asked for, unless the setting says all. */
enum { MANY_BLOCKS = 32768 };

enum { ASK_AUTO, ASK_ALL, ASK_NONE };

bool rbi_table_adopt(rootball_device *device, uintptr_t host, struct rbi_placement *placement,
                     unsigned flags)
{
    struct rbi_window *window = rbi_table_open_window(&device->table, host);
    if (!window ||
        !rbi_window_reserve(window, (struct rbi_room){.runs = 1, .placements = 1, .extras = true}))
        return false;
    size_t index = rbi_first_run(window, (uint16_t)host);
    rbi_window_move_runs(window, index + 1, index, window->run_count++ - index);
    window->runs[index] =
        (struct rbi_run){(uint16_t)host, (uint16_t)(host + (placement->high - placement->low) - 1),
                         (uint16_t)flags, rbi_window_add_place(window, placement)};
    placement->origin = placement->low - host % RBI_LINE;
    placement->birth = ++device->table.clock;
    placement->runs = 1;
    window->extras[index] = (struct rbi_run_extra){NULL, placement->birth, 0};
    return true;
}

static rootball_status import(struct rbi_plan *plan, uintptr_t host, struct rbi_want piece,
                              bool *imported)
{
    rootball_device *device = plan->device;
    size_t size = (size_t)piece.last + 1 - piece.start;
    uintptr_t address = device->backend->find_foreign(device->self, (const void *)host, size);
    if (!address) {
        /* The other table only says whether all of a range is there, so its ends are tried. */
        bool ask_ends = piece.flags & RBI_WANT_ROOT || plan->fresh_count <= MANY_BLOCKS;
        if (ask_ends && size > 1 &&
            (device->backend->find_foreign(device->self, (const void *)host, 1) ||
             device->backend->find_foreign(device->self, (const void *)(host + size - 1), 1)))
            return rbi_explain_block(
                plan->request, host, ROOTBALL_ERROR_PARTIAL,
                "is partially present: OpenACC or OpenMP itself has part of it\n"
                "  fix: put all of it on the device, or none");
        return ROOTBALL_OK;
    }
    *imported = true;
    struct rbi_placement *placement = rbi_pool_adopt(device, address, size);
    if (placement && rbi_table_adopt(device, host, placement, piece.flags & RBI_WANT_JOINED))
        return ROOTBALL_OK;
    if (placement)
        rbi_pool_give(device, placement);
    return rbi_fail_host_memory();
}

/* A piece at a window's edge may be the end of a large block. */
static bool may_be_large(struct rbi_want piece)
{
    return piece.last - piece.start >= RBI_LARGE_BLOCK - 1 || (piece.flags & RBI_WANT_ROOT) ||
           piece.start == 0 || piece.last == RBI_WINDOW - 1;
}

rootball_status rbi_import_foreign(struct rbi_plan *plan, bool *imported)
{
    uint64_t setting = rbi_setting_number(RBI_SETTING_FOREIGN);
    if (!plan->device->backend->find_foreign || setting == ASK_NONE)
        return ROOTBALL_OK;
    bool asks_all = setting == ASK_ALL || plan->fresh_count <= MANY_BLOCKS ||
                    (plan->request->flags & RBI_WRAPPED);
    rootball_status status = ROOTBALL_OK;
    for (size_t i = 0; i < plan->parts.count && !status; i++) {
        const struct rbi_part *part = plan->parts.items[i];
        if (!part->fresh_count || !rbi_may_be_foreign(part->base, RBI_WINDOW))
            continue;
        status = rbi_bind(plan->device);
        size_t step =
            asks_all || part->has_large || part->has_root ? 1 : RBI_MAX(part->piece_count, 2) - 1;
        for (size_t k = 0; k < part->piece_count && !status; k += step) {
            struct rbi_want piece = part->pieces[k];
            if ((piece.flags & RBI_WANT_FRESH) && (asks_all || may_be_large(piece)))
                status = import(plan, part->base + piece.start, piece, imported);
        }
    }
    return status;
}

rootball_status rbi_find_foreign(rootball_device *device, uintptr_t host, size_t size,
                                 uintptr_t *address)
{
    *address = 0;
    if (!device->backend->find_foreign || !rbi_may_be_foreign(rbi_window_base(host), RBI_WINDOW))
        return ROOTBALL_OK;
    rootball_status status = rbi_bind(device);
    if (!status)
        *address =
            device->backend->find_foreign(device->self, (const void *)host, RBI_MAX(size, 1));
    return status;
}

static bool unlink_slots(struct rbi_at at, rbi_ranges *slots)
{
    struct rbi_window *window = at.window;
    for (size_t i = rbi_first_slot(window, rbi_at_run(at)->start),
                end = rbi_first_slot(window, rbi_at_run(at)->last + 1U);
         i < end; i++) {
        unsigned position = rbi_slot_position(window->slots[i]);
        if (!(rbi_slot_flags(window->slots[i]) & RBI_SLOT_KIND))
            continue;
        window->slots[i] = rbi_slot_make(position | RBI_SLOT_KEPT, 0);
        if (!rbi_ranges_add(slots, window->base + position,
                            window->base + position + sizeof(void *), RBI_PICK_ALL))
            return false;
    }
    return true;
}

rootball_status rbi_restore_foreign(rootball_device *device, const struct rbi_hold *hold,
                                    const struct rbi_name *leaving)
{
    if (!device->pool.foreign_slabs)
        return ROOTBALL_OK;
    rbi_ranges slots = {0};
    bool complete = true;
    for (; hold; hold = hold->older) {
        for (size_t i = 0; i < hold->count; i++) {
            const struct rbi_window *window =
                rbi_table_window(&device->table, hold->claims[i].start);
            if (!window || !window->extras || !window->slot_count)
                continue;
            RBI_EACH_CLAIMED_RUN (at, &device->table, hold, hold->claims[i]) {
                struct rbi_run_extra extra = window->extras[at.index];
                if (rbi_run_place(window, at.index)->foreign && extra.holders == 1 &&
                    (!extra.name || extra.name == leaving))
                    complete = complete && unlink_slots(at, &slots);
            }
        }
    }
    return rbi_send_list(device, &slots, complete);
}
