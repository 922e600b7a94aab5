/* Works out a window's slots as they will be after the commit: the plan's, merged with those that
 * are there. */
#include "engine/plan/plan.h"

/* Whether a slot that the plan did not find is obsolete, as when a union has changed its kind. */
static bool is_stale(const struct rbi_plan *plan, const struct rbi_part *part, size_t slot)
{
    const struct rbi_window *window = part->window;
    size_t position = rbi_slot_position(window->slots[slot]);
    if (!plan->replaces_slots || !(rbi_slot_flags(window->slots[slot]) & RBI_SLOT_WALKED) ||
        rbi_slot_extra(window, slot).attachments)
        return false;
    const struct rbi_want *want = rbi_plan_want(plan, part->base + position);
    struct rbi_run_extra extra = rbi_run_extra(window, rbi_first_run(window, position));
    return want && extra.holders <= plan->own_holders &&
           (!extra.name || (want->flags & RBI_WANT_ROOT));
}

RBI_WIDE static bool are_unchanged(const struct rbi_part *part)
{
    const rbi_slot *old = part->window->slots + part->first_slot;
    if (part->end_slot - part->first_slot != part->slot_count || part->specials ||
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
        struct rbi_slot_extra extra = {0, 0};
        if (old < part->end_slot && rbi_slot_position(window->slots[old]) == position) {
            unsigned old_kind = rbi_slot_flags(window->slots[old]) & RBI_SLOT_KIND;
            if (old_kind > kind && !is_stale(plan, part, old)) {
                kind = old_kind;
                extra.bias = rbi_slot_extra(window, old).bias;
                part->loose = true;
            }
            extra.attachments = rbi_slot_extra(window, old).attachments;
            value = window->slots[old++] & RBI_SLOT_VALUE_MASK;
        } else {
            value = rbi_load64((const void *)(part->base + position));
        }
        add_slot(part, rbi_slot_make((unsigned)position | kind | RBI_SLOT_WALKED, value), extra);
    }
}

static bool has_bias(const struct rbi_part *part)
{
    for (const struct rbi_special *special = part->specials; special; special = special->next)
        if (special->bias)
            return true;
    return false;
}

static void set_biases(const struct rbi_part *part, rbi_slot *slots, struct rbi_slot_extra *extras,
                       size_t count)
{
    const struct rbi_window view = {.slots = slots, .slot_count = (uint32_t)count};
    for (const struct rbi_special *special = part->specials; special; special = special->next)
        if (special->bias)
            extras[rbi_first_slot(&view, special->position)].bias = special->bias;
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
    part->first_slot = (uint32_t)rbi_first_slot(window, part->pieces->start);
    part->end_slot =
        (uint32_t)rbi_first_slot(window, part->pieces[part->piece_count - 1].last + 1U);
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

void rbi_merge_slots(struct rbi_plan *plan, struct rbi_part *part, struct rbi_scratch *scratch)
{
    if (!(part->window ? merge_into_window(plan, part, &scratch->arena) : fill_new_window(part)))
        rbi_plan_fault(plan, RBI_FAULT_MEMORY, 0);
}
