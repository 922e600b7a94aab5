/* Finding, adding and dropping what the present table holds. */
#include "engine/table/announce.h"

_Atomic uint32_t rbi_window_filter[1 << 16];

bool rbi_table_next(const struct rbi_table *table, uintptr_t start, uintptr_t end,
                    struct rbi_at *at)
{
    uintptr_t from = start;
    if (at->window) {
        if (++at->index < at->window->run_count)
            return rbi_at_start(*at) < end;
        from = at->window->base + RBI_WINDOW;
    }
    for (; from < end; from = rbi_window_base(from) + RBI_WINDOW) {
        if (!(at->window = rbi_table_window(table, from)))
            continue;
        at->index = rbi_first_run_near(at->window, (uint16_t)from);
        if (at->index < at->window->run_count)
            return rbi_at_start(*at) < end;
    }
    return false;
}

struct rbi_found rbi_table_find(const struct rbi_table *table, uintptr_t start, uintptr_t end)
{
    struct rbi_found found = {.presence = RBI_ABSENT};
    uintptr_t covered = start;
    RBI_EACH_RUN (at, table, start, end) {
        struct rbi_entry *entry = rbi_run_entry(at.window, at.index);
        if (entry && entry->start <= start && end <= entry->end)
            return (struct rbi_found){
                .presence = RBI_NAMED, .delta = rbi_entry_delta(entry), .entry = entry};
        uintptr_t delta = rbi_run_delta(at.window, at.index);
        if (!entry && rbi_at_start(at) == start && rbi_at_end(at) == end)
            return (struct rbi_found){RBI_CARRIED, delta, NULL, at};
        if (found.presence == RBI_ABSENT)
            found.delta = delta;
        if (rbi_at_start(at) <= covered && delta == found.delta)
            covered = rbi_at_end(at);
        found.presence = covered >= end ? RBI_CARRIED : RBI_PARTLY_PRESENT;
        found.entry = found.entry ? found.entry : entry;
    }
    return found;
}

bool rbi_table_next_slot(const struct rbi_table *table, uintptr_t start, uintptr_t end,
                         struct rbi_slot_at *at)
{
    if (!at->window || ++at->index == at->window->slot_count) {
        start = at->window ? at->window->base + RBI_WINDOW : start;
        for (;; start = rbi_window_base(start) + RBI_WINDOW) {
            if (start >= end)
                return false;
            if ((at->window = rbi_table_window(table, start)) &&
                (at->index = rbi_first_slot(at->window, (uint16_t)start)) < at->window->slot_count)
                break;
        }
    }
    at->where = at->window->base + rbi_slot_position(at->window->slots[at->index]);
    return at->where < end;
}

bool rbi_table_has_slots(const struct rbi_table *table, uintptr_t start, uintptr_t end)
{
    for (; start < end; start = rbi_window_base(start) + RBI_WINDOW) {
        struct rbi_window *window = rbi_table_window(table, start);
        if (window && rbi_window_has_slots(window, (uint16_t)start, end - 1 - window->base))
            return true;
    }
    return false;
}

/* Within one placement, device order is host order; runs of other placements are stepped over. */
static bool reverse_exactly(rootball_device *device, uintptr_t address, struct rbi_at *at)
{
    const struct rbi_placement *placement = rbi_pool_find(device, address);
    if (!placement)
        return false;
    struct rbi_window *window = placement->window;
    if (window->uniform)
        return rbi_table_run(&device->table, address - window->delta, at) && at->window == window;
    for (size_t low = 0, high = window->run_count; low < high;) {
        size_t middle = (low + high) / 2;
        *at = (struct rbi_at){window, middle};
        while (at->index < high && rbi_run_place(window, at->index) != placement)
            at->index++;
        if (at->index == high) {
            high = middle;
            continue;
        }
        uintptr_t delta = rbi_run_delta(window, at->index);
        if (address < rbi_at_start(*at) + delta)
            high = middle;
        else if (address >= rbi_at_end(*at) + delta)
            low = at->index + 1;
        else
            return true;
    }
    return false;
}

bool rbi_table_reverse(rootball_device *device, uintptr_t address, struct rbi_at *at)
{
    return reverse_exactly(device, address, at) || reverse_exactly(device, address - 1, at);
}

void rbi_table_add_window(struct rbi_table *table, struct rbi_window *window,
                          struct rbi_window_list *list)
{
    RBI_ASSERT(!rbi_table_window(table, window->base));
    window->next = list->first;
    *(list->first ? &list->first->previous : &list->last) = window;
    list->first = window;
    rbi_window_filter[(uint16_t)(window->base >> 16)]++;
    rbi_cell_set(rbi_directory_cell(&table->directory, window->base), window);
}

void rbi_table_take_list(struct rbi_table *table, struct rbi_window_list *list)
{
    if (!list->first)
        return;
    if ((list->last->next = table->windows))
        table->windows->previous = list->last;
    table->windows = list->first;
    *list = (struct rbi_window_list){NULL, NULL};
}

struct rbi_window *rbi_table_open_window(struct rbi_table *table, uintptr_t host)
{
    struct rbi_window *window = rbi_table_window(table, host);
    struct rbi_window_list list = {NULL, NULL};
    if (!window && rbi_directory_cell(&table->directory, host) &&
        (window = rbi_window_create(rbi_window_base(host))))
        rbi_table_add_window(table, window, &list);
    rbi_table_take_list(table, &list);
    return window;
}

static void release_place(rootball_device *device, struct rbi_window *window, uint16_t index)
{
    rbi_release_placement(device, window->places[index]);
    rbi_window_remove_place(window, index);
}

void rbi_table_unplace(rootball_device *device, struct rbi_at at)
{
    RBI_ASSERT(rbi_run_place(at.window, at.index)->runs);
    device->table.dropped++;
    if (!--rbi_run_place(at.window, at.index)->runs)
        release_place(device, at.window, rbi_at_run(at)->place);
}

void rbi_table_drop_window(rootball_device *device, struct rbi_window *window)
{
    struct rbi_table *table = &device->table;
    table->dropped++;
    for (size_t i = 0; device->call.watched && i < window->run_count; i++)
        rbi_announce_run(device, RBI_RELEASED, (struct rbi_at){window, i});
    for (uint16_t i = 0; window->place_count; i++)
        if (window->places[i])
            release_place(device, window, i);
    *(window->previous ? &window->previous->next : &table->windows) = window->next;
    if (window->next)
        window->next->previous = window->previous;
    rbi_directory_clear(&table->directory, window->base);
    rbi_window_filter[(uint16_t)(window->base >> 16)]--;
    rbi_window_destroy(window);
}

void rbi_table_sweep(rootball_device *device, struct rbi_window *window, size_t first, size_t end)
{
    RBI_ASSERT(end <= window->run_count);
    if (first < end) {
        size_t slot = rbi_first_slot_near(window, window->runs[first].start);
        size_t runs_kept = first, slots_kept = slot;
        for (size_t i = first; i < end; i++) {
            /* What is behind `slot` is stale, but all lower, so the search still works. */
            size_t slots = rbi_first_slot_near(window, window->runs[i].last + (size_t)1) - slot;
            struct rbi_run_extra extra = rbi_run_extra(window, i);
            if ((extra.entry || extra.holders) && !(window->runs[i].state & RBI_RUN_DOOMED)) {
                rbi_window_move_runs(window, runs_kept++, i, 1);
                rbi_window_move_slots(window, slots_kept, slot, slots);
                slots_kept += slots;
            } else {
                rbi_announce_run(device, RBI_RELEASED, (struct rbi_at){window, i});
                rbi_marks_clear(&window->marks, window->runs[i].start, window->runs[i].last + 1U);
                rbi_table_unplace(device, (struct rbi_at){window, i});
            }
            slot += slots;
        }
        rbi_window_remove_runs(window, runs_kept, end);
        rbi_window_remove_slots(window, slots_kept, slot);
    }
    if (!window->run_count)
        rbi_table_drop_window(device, window);
}

void rbi_table_sweep_range(rootball_device *device, uintptr_t start, uintptr_t end)
{
    for (; start < end; start = rbi_window_base(start) + RBI_WINDOW) {
        struct rbi_window *window = rbi_table_window(&device->table, start);
        if (!window)
            continue;
        size_t beyond = rbi_first_run_near(window, end - 1 - window->base) + 1;
        rbi_table_sweep(device, window, rbi_first_run_near(window, (uint16_t)start),
                        RBI_MIN(beyond, window->run_count));
    }
}

void rbi_table_widen(const struct rbi_table *table, uintptr_t *start, uintptr_t *end)
{
    struct rbi_at at;
    for (uintptr_t host = *start; rbi_table_run(table, host, &at); host = *start - 1) {
        *start = rbi_at_start(at);
        if (!(rbi_at_run(at)->state & RBI_RUN_JOINED))
            break;
    }
    if (rbi_table_run(table, *end - 1, &at))
        *end = rbi_at_end(at);
    while (rbi_table_run(table, *end, &at) && (rbi_at_run(at)->state & RBI_RUN_JOINED))
        *end = rbi_at_end(at);
}

bool rbi_table_can_join(const struct rbi_table *table, uintptr_t start, uintptr_t end)
{
    if (rbi_table_find(table, start, end).presence >= RBI_CARRIED)
        return true;
    rbi_table_widen(table, &start, &end);
    RBI_EACH_RUN (at, table, start, end)
        if (rbi_run_is_fixed(at, true))
            return false;
    return true;
}

void rbi_table_pin(struct rbi_table *table, uintptr_t start, uintptr_t end)
{
    RBI_EACH_RUN (at, table, start, RBI_MAX(end, start + 1))
        rbi_at_run(at)->state |= RBI_RUN_PINNED;
}

bool rbi_table_cut(struct rbi_table *table, uintptr_t host)
{
    struct rbi_at at;
    if (!rbi_table_run(table, host, &at) || rbi_at_start(at) == host)
        return true;
    if (!rbi_window_reserve(at.window, (struct rbi_room){.runs = 1}))
        return false;
    rbi_window_split_run(at.window, at.index, (uint16_t)host);
    return true;
}

struct rbi_at rbi_table_add_run(struct rbi_table *table, struct rbi_window *window,
                                struct rbi_extent bytes, struct rbi_placement *placement,
                                unsigned flags)
{
    const size_t index = rbi_first_run_near(window, (uint16_t)bytes.start);
    rbi_window_move_runs(window, index + 1, index, window->run_count++ - index);
    window->runs[index] =
        (struct rbi_run){(uint16_t)bytes.start, (uint16_t)(bytes.start + bytes.size - 1),
                         (uint16_t)flags, rbi_window_add_place(window, placement)};
    placement->birth = ++table->clock;
    placement->runs = 1;
    window->extras[index] = (struct rbi_run_extra){NULL, placement->birth, 0};
    return (struct rbi_at){window, index};
}

bool rbi_table_adopt(rootball_device *device, uintptr_t host, struct rbi_placement *placement,
                     unsigned flags)
{
    struct rbi_window *window = rbi_table_open_window(&device->table, host);
    if (!window ||
        !rbi_window_reserve(window, (struct rbi_room){.runs = 1, .placements = 1, .extras = true}))
        return false;
    placement->origin = placement->low - host % RBI_LINE;
    rbi_table_add_run(&device->table, window,
                      (struct rbi_extent){host, placement->high - placement->low}, placement,
                      flags);
    return true;
}

struct rbi_entry *rbi_entry_create(struct rbi_table *table, const struct rbi_request *request)
{
    struct rbi_entry *entry = rbi_alloc(sizeof *entry);
    if (!entry)
        return NULL;
    *entry = (struct rbi_entry){.request = *request,
                                .start = (uintptr_t)request->host,
                                .end = rbi_request_end(request),
                                .structured = (request->flags & RBI_STRUCTURED) != 0,
                                .dynamic = !(request->flags & RBI_STRUCTURED),
                                .birth = ++table->clock,
                                .next = table->entries};
    entry->request.scope = NULL;
    if (request->flags & RBI_UNNAMED)
        entry->end = entry->start;
    if (entry->next)
        entry->next->previous = entry;
    table->entries = entry;
    table->entry_count++;
    return entry;
}

bool rbi_entry_defer(struct rbi_table *table, struct rbi_entry *entry, uint64_t members)
{
    if (members && !entry->deferred && !RBI_PUSH(table->deferring, entry->start))
        return false;
    entry->by_hand |= members;
    entry->deferred |= members;
    table->deferred |= members;
    table->by_hand |= members;
    return true;
}

void rbi_entry_destroy(struct rbi_table *table, struct rbi_entry *entry)
{
    RBI_ASSERT(table->entry_count);
    *(entry->previous ? &entry->previous->next : &table->entries) = entry->next;
    if (entry->next)
        entry->next->previous = entry->previous;
    if (!--table->entry_count)
        RBI_RELEASE(table->deferring);
    table->borrowers -= entry->borrows;
    RBI_RELEASE(entry->swapped);
    rbi_free(entry, sizeof *entry);
}
