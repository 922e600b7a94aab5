#include "engine/plan/lone.h"
#include "engine/plan/explain.h"
#include "engine/plan/plan.h"
#include "shape/visit.h"

struct lone_walk {
    rootball_walk visitor;
    struct rbi_table *table;
    const struct rbi_request *request;
    struct rbi_lone_block *block;
    uintptr_t next; /* the least address that a further slot may have */
    bool is_lone;
};

static int list_slot(rootball_walk *visitor, const rootball_site_ *site, const void *where,
                     ptrdiff_t first, ptrdiff_t count, rootball_shape *shape)
{
    struct lone_walk *walk = (struct lone_walk *)visitor;
    struct rbi_lone_block *block = walk->block;
    const uintptr_t slot = (uintptr_t)where;
    (void)first;
    if (rbi_site_kind(site) == ROOTBALL_KIND_MEMBER_) {
        for (ptrdiff_t i = 0; walk->is_lone && shape && i < count; i++)
            shape(visitor, (const char *)where + (size_t)i * site->size);
        return walk->is_lone;
    }
    const uint64_t member = rbi_member_by_hand(walk->request, site, visitor->hints_);
    walk->is_lone = walk->is_lone && rbi_site_kind(site) == ROOTBALL_KIND_INFERRED_ &&
                    (member & ~walk->request->follows) && !(visitor->hints_ & RBI_HINT_SWAPPED) &&
                    block->slot_count < RBI_LONE_SLOTS && slot % sizeof(void *) == 0 &&
                    slot >= walk->next && slot + sizeof(void *) <= rbi_request_end(walk->request) &&
                    !rbi_leads_to_tracked(walk->table, slot);
    if (walk->is_lone) {
        block->slots[block->slot_count++] = (uint16_t)(slot | rbi_kind_if_left(site));
        block->by_hand |= member;
        rbi_note_left_member(walk->table, member, shape);
        walk->next = slot + sizeof(void *);
    }
    return walk->is_lone;
}

bool rbi_is_lone_block(rootball_device *device, const struct rbi_request *request,
                       struct rbi_lone_block *block)
{
    const uintptr_t start = (uintptr_t)request->host, end = rbi_request_end(request);
    rootball_shape *shape = rbi_request_shape(request);
    block->by_hand = block->slot_count = 0;
    if (end - start >= RBI_LARGE_BLOCK || rbi_window_base(start) != rbi_window_base(end) ||
        !rbi_table_window(&device->table, start) ||
        (device->backend->find_foreign && rbi_may_be_foreign(start, end - start)))
        return false;
    if (!shape)
        return true;
    struct lone_walk walk = {{.visit_ = list_slot}, &device->table, request, block, start, true};
    if (!(request->flags & RBI_TRACKED))
        return false;
    for (uintptr_t object = start; walk.is_lone && object < end; object += request->size)
        shape(&walk.visitor, (const void *)object);
    return walk.is_lone && block->slot_count;
}

/* As in layout.c, the block keeps its alignment, and has the line of the byte just past it. */
static rootball_status take_lines(rootball_device *device, uintptr_t start, uintptr_t end,
                                  struct rbi_placement **placement)
{
    const size_t own = (size_t)1 << __builtin_ctzll(start | RBI_MAX_ALIGNMENT);
    const size_t alignment = RBI_MAX(own, (size_t)RBI_LINE);
    const size_t size = (end / RBI_LINE - start / RBI_LINE) * RBI_LINE + alignment;
    const rootball_status status = rbi_pool_take(device, size, placement);
    if (!status)
        (*placement)->origin = rbi_round_up((*placement)->low, alignment);
    return status;
}

static void add_slots(struct rbi_window *window, const struct rbi_lone_block *block)
{
    const size_t first = rbi_first_slot_near(window, *block->slots & ~7U);
    rbi_window_move_slots(window, first + block->slot_count, first, window->slot_count - first);
    window->slot_count += (uint32_t)block->slot_count;
    for (size_t i = 0; i < block->slot_count; i++) {
        const uintptr_t value = rbi_load64((const void *)(window->base + (block->slots[i] & ~7U)));
        window->slots[first + i] = rbi_slot_make(block->slots[i] | RBI_SLOT_WALKED, value);
        if (window->slot_extras)
            window->slot_extras[first + i] = (struct rbi_slot_extra){0, 0};
    }
}

rootball_status rbi_place_lone_block(rootball_device *device, const struct rbi_request *request,
                                     const struct rbi_lone_block *block, struct rbi_at *at)
{
    struct rbi_table *table = &device->table;
    const uintptr_t start = (uintptr_t)request->host, end = rbi_request_end(request);
    struct rbi_window *window = rbi_table_window(table, start);
    const struct rbi_room room = {
        .runs = 1, .slots = block->slot_count, .placements = 1, .extras = true};
    if (!rbi_window_reserve(window, room) || !RBI_RESERVE(table->deferring, 1))
        return rbi_fail_host_memory();
    rootball_status status = rbi_transfer_prepare(device, end - start);
    struct rbi_placement *placement = NULL;
    if (status || (status = take_lines(device, start, end, &placement)))
        return status == ROOTBALL_ERROR_MEMORY ? rbi_explain_no_room(device, request, end - start)
                                               : status;
    struct rbi_entry *entry = rbi_entry_create(table, request);
    if (!entry) {
        rbi_pool_give(device, placement);
        return rbi_fail_host_memory();
    }
    const unsigned flags =
        RBI_RUN_TRACKED | (request->flags & RBI_READ_ONLY ? 0 : RBI_RUN_WRITABLE);
    *at =
        rbi_table_add_run(table, window, (struct rbi_extent){start, end - start}, placement, flags);
    window->extras[at->index].entry = entry;
    entry->address = placement->origin + start % RBI_LINE;
    if (block->slot_count) {
        add_slots(window, block);
        rbi_entry_defer(table, entry, block->by_hand);
    }
    if (device->call.watched)
        rbi_announce_run(device, RBI_PLACED, *at);
    return ROOTBALL_OK;
}
