#include "engine/changes.h"
#include "base/sort.h"
#include "base/team.h"
#include "engine/plan/plan.h"
#include "shape/visit.h"

enum { SMALL_ROOT = 16 << 10 };

/* Returns the pointer if it is a link that has not changed, and else 0. In a standard program,
 * nothing behind an attached one can need a change. */
static uintptr_t compare_slot(struct rbi_comparison *comparison, struct rbi_window *window,
                              size_t slot)
{
    const struct rbi_slot_extra extra = rbi_slot_extra(window, slot);
    const uintptr_t where = window->base + rbi_slot_position(window->slots[slot]),
                    pointer = rbi_load64((const void *)where);
    if (!(rbi_slot_flags(window->slots[slot]) & RBI_SLOT_FOLLOWED)) {
        if (rbi_slot_holds(window->slots[slot], pointer))
            return 0;
        comparison->needs_walk |= !RBI_PUSH(
            comparison->unfollowed, (struct rbi_change){where, pointer, &window->slots[slot]});
        /* A walk would no longer leave that member alone. */
        comparison->has_moved |= rbi_slot_kind(window->slots[slot]) == RBI_SLOT_LEFT &&
                                 rbi_leads_to_tracked(&comparison->device->table, where);
        return 0;
    }
    const uintptr_t value = rbi_table_translate(&comparison->device->table, pointer, extra.bias);
    if (rbi_slot_holds(window->slots[slot], value))
        return extra.attachments && !comparison->device->tracking.is_relied_on
                   ? 0
                   : pointer + (uintptr_t)(pointer ? extra.bias : 0);
    const struct rbi_change change = {where, value, &window->slots[slot]};
    if (extra.attachments) {
        comparison->needs_walk |= !RBI_PUSH(comparison->attached, change);
    } else if (value != pointer || !rbi_is_dangling(comparison->object->scope, pointer)) {
        comparison->needs_walk |= !RBI_PUSH(comparison->changes, change);
        comparison->has_moved |= value != pointer;
    }
    return 0;
}

void rbi_end_comparison(struct rbi_comparison *comparison)
{
    RBI_RELEASE(comparison->changes);
    RBI_RELEASE(comparison->attached);
    RBI_RELEASE(comparison->unfollowed);
    RBI_RELEASE(comparison->named);
}

/* ---- The sample ---- */

/* An update of a part cuts a block into several runs. */
static uintptr_t end_of_block(const struct rbi_table *table, struct rbi_at at)
{
    struct rbi_at next;
    for (size_t runs = 0; runs < RBI_SAMPLE_SLOTS && rbi_table_run(table, rbi_at_end(at), &next) &&
                          (rbi_at_run(next)->state & RBI_RUN_JOINED);
         runs++)
        at = next;
    return rbi_at_end(at);
}

static void add_objects_at(struct rbi_comparison *comparison, uintptr_t pointer)
{
    struct rbi_at at;
    if (!pointer || comparison->object_count == RBI_SAMPLE_OBJECTS ||
        !rbi_table_run(&comparison->device->table, pointer, &at))
        return;
    struct rbi_extent objects = {pointer, end_of_block(&comparison->device->table, at) - pointer};
    if (!rbi_window_has_slots(at.window, (uint16_t)pointer,
                              RBI_MIN((uint16_t)pointer + objects.size, RBI_WINDOW) - 1))
        return;
    for (size_t i = 0; i < comparison->object_count; i++)
        if (pointer == comparison->objects[i].start)
            return;
    const struct rbi_entry *entry = rbi_run_entry(at.window, at.index);
    if (entry && (uintptr_t)comparison->object->host - entry->start >= entry->end - entry->start) {
        /* Named bytes stay on the device even if the host has freed them. */
        const bool is_freed = rbi_is_dangling(comparison->object->scope, pointer);
        const bool has_own_turn = !is_freed && (entry->footprint || entry->borrows);
        comparison->has_met_entry |= !is_freed;
        if (has_own_turn)
            comparison->needs_walk |= !RBI_PUSH(comparison->named, entry->request);
        if (is_freed || has_own_turn || !comparison->device->tracking.is_relied_on)
            objects.size = 0;
    }
    comparison->objects[comparison->object_count++] = objects;
}

bool rbi_is_in_swapped_table(const struct rbi_comparison *comparison, uintptr_t where)
{
    const struct rbi_entry *entry =
        (comparison->object->flags & RBI_ROWS_SWAPPED) && rbi_follows_attached(comparison)
            ? rbi_table_entry(&comparison->device->table, where)
            : NULL;
    return entry && entry->request.rows.size;
}

static void compare_first(struct rbi_comparison *comparison, struct rbi_extent bytes, size_t most)
{
    if (bytes.size && rbi_is_in_swapped_table(comparison, bytes.start)) {
        bytes.size = rbi_table_entry(&comparison->device->table, bytes.start)->end - bytes.start;
        most = SIZE_MAX;
    }
    const uintptr_t end = bytes.start + bytes.size;
    const size_t before = comparison->changes.count;
    for (uintptr_t base = rbi_window_base(bytes.start); most && base < end; base += RBI_WINDOW) {
        struct rbi_window *window = rbi_table_window(&comparison->device->table, base);
        for (size_t i = window ? rbi_first_slot_near(window, RBI_MAX(bytes.start, base) - base) : 0;
             window && i < window->slot_count && most &&
             base + rbi_slot_position(window->slots[i]) < end;
             i++, most--)
            add_objects_at(comparison, compare_slot(comparison, window, i));
    }
    comparison->is_partial |= !most;
    comparison->needs_walk |= !most && comparison->changes.count > before;
}

/* A bare pointer stands for one object, but may lead to more. */
void rbi_compare_sample(struct rbi_comparison *comparison)
{
    const struct rbi_request *root = comparison->object;
    const struct rbi_extent bytes = {(uintptr_t)root->host, (size_t)root->count * root->size};
    compare_first(comparison, bytes, bytes.size <= SMALL_ROOT ? SIZE_MAX : RBI_SAMPLE_SLOTS);
    const size_t in_root = comparison->changes.count;
    if (!root->scalar && root->count == 1)
        add_objects_at(comparison, bytes.start + bytes.size);
    for (size_t i = 0; i < comparison->object_count; i++)
        compare_first(comparison, comparison->objects[i], RBI_SAMPLE_SLOTS);
    comparison->is_partial |= comparison->object_count == RBI_SAMPLE_OBJECTS;
    comparison->needs_walk |=
        comparison->object_count == RBI_SAMPLE_OBJECTS && comparison->changes.count > in_root;
}

/* ---- Members that are swapped ---- */

enum { SWAPPED_A_SHARE = 512 };

struct screening {
    const struct rbi_table *table;
    const struct rbi_entry *entry;
    atomic_size_t next;
    atomic_bool has_change;
};

static void screen_shares(void *context, unsigned worker)
{
    (void)worker;
    struct screening *screening = context;
    const size_t count = screening->entry->swapped.count;
    for (size_t i, slot = 0; !screening->has_change &&
                             (i = atomic_fetch_add(&screening->next, SWAPPED_A_SHARE)) < count;) {
        for (const size_t end = RBI_MIN(i + SWAPPED_A_SHARE, count); i < end; i++) {
            const uintptr_t where = screening->entry->swapped.items[i];
            struct rbi_window *window = rbi_table_window(screening->table, where);
            slot = window ? rbi_first_slot_from(window, slot, (uint16_t)where) : 0;
            const struct rbi_slot_at at = {window, slot, where};
            if (rbi_is_slot_at(at) && rbi_is_followed(at) &&
                rbi_table_link_changed(screening->table, window, slot))
                screening->has_change = true;
        }
    }
}

/* Mostly nothing has changed, which several threads can tell sooner if the list is long. */
static bool may_have_swapped(const struct rbi_table *table, const struct rbi_entry *entry)
{
    const size_t worth = entry->swapped.count / SWAPPED_A_SHARE / 2;
    if (worth < 4)
        return true;
    struct screening screening = {.table = table, .entry = entry};
    const unsigned team = rbi_team_size();
    rbi_team_run((unsigned)RBI_MIN(team, worth), screen_shares, &screening);
    return screening.has_change;
}

/* A string, span or valarray keeps its length in slots beside its pointer, and swaps them too. */
static void compare_lengths(struct rbi_comparison *comparison, uintptr_t where)
{
    RBI_EACH_SLOT (at, &comparison->device->table, where - sizeof(void *),
                   where + 4 * sizeof(void *))
        if (rbi_slot_kind(at.window->slots[at.index]) == RBI_SLOT_KEPT)
            compare_slot(comparison, at.window, at.index);
}

void rbi_compare_swapped(struct rbi_comparison *comparison, const struct rbi_entry *entry)
{
    if (!may_have_swapped(&comparison->device->table, entry))
        return;
    for (size_t i = 0; i < entry->swapped.count; i++) {
        struct rbi_slot_at at;
        if (!rbi_table_slot_near(&comparison->device->table, entry->swapped.items[i], &at))
            continue;
        const size_t before = comparison->changes.count;
        compare_slot(comparison, at.window, at.index);
        if (comparison->changes.count > before)
            compare_lengths(comparison, at.where);
    }
}

/* ---- Permutations ---- */

static uint64_t digest(uint64_t value)
{
    return rbi_mix(value, rbi_mix(value, 0));
}

bool rbi_is_permutation(struct rbi_comparison *comparison)
{
    struct rbi_change *changes = comparison->changes.items;
    uint64_t difference = 0;
    if (!comparison->changes.count)
        return true;
    rbi_sort_by_address(changes, comparison->changes.count, sizeof *changes);
    for (size_t i = 0; i < comparison->changes.count; i++)
        if (!i || changes[i].where != changes[i - 1].where)
            difference += digest(rbi_slot_fold(changes[i].value)) -
                          digest(*changes[i].slot & RBI_SLOT_VALUE_MASK);
    return !difference;
}
