/* Keeps a window's parallel arrays in step. */
#include "engine/table/baseline.h"

#include <string.h>

struct rbi_window *rbi_window_create(uintptr_t base)
{
    struct rbi_window *window = rbi_alloc_zeroed(sizeof *window);
    if (!window)
        return NULL;
    window->base = base;
    window->places = &window->first_place;
    window->place_capacity = 1;
    return window;
}

/* Frees an array that has moved `behind` entries from the start of its allocation. */
static void free_column(void *array, size_t behind, size_t capacity, size_t size)
{
    if (array)
        rbi_free((char *)array - behind * size, (behind + capacity) * size);
}

static void free_places(struct rbi_window *window)
{
    if (window->places != &window->first_place)
        rbi_free(window->places, window->place_capacity * sizeof(void *));
}

void rbi_window_destroy(struct rbi_window *window)
{
    free_column(window->runs, window->runs_behind, window->run_capacity, sizeof *window->runs);
    free_column(window->extras, window->runs_behind, window->run_capacity, sizeof *window->extras);
    rbi_free(window->marks, sizeof *window->marks);
    rbi_free(window->twin, RBI_WINDOW);
    rbi_baseline_destroy(window->baseline);
    free_column(window->slots, window->slots_behind, window->slot_capacity, sizeof *window->slots);
    free_column(window->slot_extras, window->slots_behind, window->slot_capacity,
                sizeof *window->slot_extras);
    free_places(window);
    rbi_free(window, sizeof *window);
}

struct column {
    void *field; /* the address of the array's pointer */
    size_t size;
    bool wanted;
};

enum { MAX_COLUMNS = 2 };

/* Gives parallel arrays room for `needed` entries, and makes the missing ones that are needed. */
static bool reserve_columns(const struct column *columns, size_t column_count, uint32_t *behind,
                            uint32_t *capacity, size_t count, size_t needed)
{
    size_t larger = needed > *capacity ? RBI_MAX(needed, *capacity + *capacity / 2) : *capacity;
    void *old[MAX_COLUMNS], *made[MAX_COLUMNS] = {NULL};
    for (size_t i = 0; i < column_count; i++) {
        memcpy(&old[i], columns[i].field, sizeof old[i]);
        if (old[i] ? larger == *capacity && !*behind : !columns[i].wanted)
            continue;
        if ((made[i] = rbi_alloc(larger * columns[i].size)))
            continue;
        while (i--)
            rbi_free(made[i], larger * columns[i].size);
        return false;
    }
    for (size_t i = 0; i < column_count; i++) {
        if (!made[i])
            continue;
        if (old[i])
            memcpy(made[i], old[i], count * columns[i].size);
        else
            memset(made[i], 0, count * columns[i].size);
        free_column(old[i], *behind, *capacity, columns[i].size);
        memcpy(columns[i].field, &made[i], sizeof made[i]);
    }
    *behind = 0;
    *capacity = (uint32_t)larger;
    return true;
}

static bool reserve_runs(struct rbi_window *window, struct rbi_room room)
{
    size_t needed = window->run_count + room.runs;
    bool new_extras = room.extras && !window->extras;
    if (needed <= window->run_capacity && !new_extras)
        return true;
    const struct column columns[] = {{&window->runs, sizeof *window->runs, true},
                                     {&window->extras, sizeof *window->extras, room.extras}};
    if (!reserve_columns(columns, MAX_COLUMNS, &window->runs_behind, &window->run_capacity,
                         window->run_count, needed))
        return false;
    for (size_t i = 0; new_extras && i < window->run_count; i++)
        window->extras[i] = (struct rbi_run_extra){NULL, rbi_run_place(window, i)->birth, 1};
    return true;
}

static bool reserve_slots(struct rbi_window *window, struct rbi_room room)
{
    size_t needed = window->slot_count + room.slots;
    if (needed <= window->slot_capacity && (window->slot_extras || !room.slot_extras))
        return true;
    const struct column columns[] = {
        {&window->slots, sizeof *window->slots, true},
        {&window->slot_extras, sizeof *window->slot_extras, room.slot_extras}};
    return reserve_columns(columns, MAX_COLUMNS, &window->slots_behind, &window->slot_capacity,
                           window->slot_count, needed);
}

static bool reserve_places(struct rbi_window *window, size_t more)
{
    size_t count = window->place_capacity, needed = window->place_count + more;
    if (needed <= count)
        return true;
    const size_t larger = RBI_MAX(needed, count + count / 2);
    struct rbi_placement **places =
        needed > RBI_WINDOW ? NULL : rbi_alloc_zeroed(larger * sizeof(void *));
    if (!places)
        return false;
    memcpy(places, window->places, count * sizeof(void *));
    free_places(window);
    window->places = places;
    window->place_capacity = (uint32_t)larger;
    return true;
}

bool rbi_window_grow(struct rbi_window *window, struct rbi_room room)
{
    if (room.twin && !window->twin && !(window->twin = rbi_alloc(RBI_WINDOW)))
        return false;
    return reserve_runs(window, room) && reserve_slots(window, room) &&
           reserve_places(window, room.placements);
}

uint16_t rbi_window_add_place(struct rbi_window *window, struct rbi_placement *placement)
{
    RBI_ASSERT(window->place_count < window->place_capacity);
    RBI_ASSERT(!placement->free);
    while (window->places[window->place_hint])
        window->place_hint++;
    window->places[window->place_hint] = placement;
    window->place_count++;
    window->uniform = false;
    placement->window = window;
    placement->span_stamp = window->span_stamp;
    return window->place_hint;
}

void rbi_window_remove_place(struct rbi_window *window, uint16_t index)
{
    window->places[index]->window = NULL;
    window->places[index] = NULL;
    window->place_count--;
    window->place_hint = RBI_MIN(window->place_hint, index);
}

void rbi_window_move_runs(struct rbi_window *window, size_t to, size_t from, size_t count)
{
    if (!count || to == from)
        return;
    RBI_ASSERT(RBI_MAX(to, from) + count <= window->run_capacity);
    memmove(window->runs + to, window->runs + from, count * sizeof *window->runs);
    if (window->extras)
        memmove(window->extras + to, window->extras + from, count * sizeof *window->extras);
}

void rbi_window_move_slots(struct rbi_window *window, size_t to, size_t from, size_t count)
{
    if (!count || to == from)
        return;
    RBI_ASSERT(RBI_MAX(to, from) + count <= window->slot_capacity);
    memmove(window->slots + to, window->slots + from, count * sizeof *window->slots);
    if (window->slot_extras)
        memmove(window->slot_extras + to, window->slot_extras + from,
                count * sizeof *window->slot_extras);
}

/* Blocks tend to leave in the order that they came, so the gap is closed from the nearer end. */
void rbi_window_remove_runs(struct rbi_window *window, size_t first, size_t end)
{
    const uint32_t gone = (uint32_t)(end - first), after = (uint32_t)(window->run_count - end);
    window->run_count -= gone;
    if (after <= first) {
        rbi_window_move_runs(window, first, end, after);
        return;
    }
    rbi_window_move_runs(window, gone, 0, first);
    window->runs += gone;
    window->extras = window->extras ? window->extras + gone : NULL;
    window->runs_behind += gone;
    window->run_capacity -= gone;
}

void rbi_window_remove_slots(struct rbi_window *window, size_t first, size_t end)
{
    const uint32_t gone = (uint32_t)(end - first), after = (uint32_t)(window->slot_count - end);
    window->slot_count -= gone;
    if (after <= first) {
        rbi_window_move_slots(window, first, end, after);
        return;
    }
    rbi_window_move_slots(window, gone, 0, first);
    window->slots += gone;
    window->slot_extras = window->slot_extras ? window->slot_extras + gone : NULL;
    window->slots_behind += gone;
    window->slot_capacity -= gone;
}

void rbi_window_split_run(struct rbi_window *window, size_t index, size_t position)
{
    RBI_ASSERT(window->run_count < window->run_capacity);
    RBI_ASSERT(window->runs[index].start < position && position <= window->runs[index].last);
    rbi_window_move_runs(window, index + 1, index, window->run_count++ - index);
    struct rbi_run *second = &window->runs[index + 1];
    size_t lines = position / RBI_LINE - second->start / RBI_LINE;
    window->runs[index].last = (uint16_t)(position - 1);
    second->start = (uint16_t)position;
    second->state = (uint16_t)((second->state + lines * RBI_LINE) | RBI_RUN_JOINED);
    rbi_run_place(window, index)->runs++;
}

void rbi_window_simplify(struct rbi_window *window)
{
    if (!window->extras)
        return;
    for (size_t i = 0; i < window->run_count; i++) {
        const struct rbi_run_extra *extra = &window->extras[i];
        const struct rbi_placement *placement = rbi_run_place(window, i);
        if (extra->entry || extra->holders != 1 || extra->birth != placement->birth ||
            placement->foreign)
            return;
    }
    free_column(window->extras, window->runs_behind, window->run_capacity, sizeof *window->extras);
    window->extras = NULL;
}
