/* Checks the whole table: each window by itself, then the entries against the runs, then the count
 * of holders on each run against the footprints. */
#include "engine/table/invariants.h"
#include "engine/table/footprint.h"

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return #condition;                                                                     \
    } while (0)

#define PASS(check)                                                                                \
    do {                                                                                           \
        const char *broken = (check);                                                              \
        if (broken)                                                                                \
            return broken;                                                                         \
    } while (0)

static const char *check_run(rootball_device *device, struct rbi_at at)
{
    const struct rbi_window *window = at.window;
    const struct rbi_run run = *rbi_at_run(at);
    REQUIRE(run.start <= run.last);
    REQUIRE(!at.index || window->runs[at.index - 1].last < run.start);
    REQUIRE(!(run.state & RBI_RUN_DOOMED));
    REQUIRE(run.place < window->place_capacity && window->places[run.place]);

    const struct rbi_placement *placement = rbi_run_place(window, at.index);
    const uintptr_t delta = rbi_run_delta(window, at.index);
    REQUIRE(placement->low <= rbi_at_start(at) + delta);
    REQUIRE(rbi_at_end(at) + delta <= placement->high);
    REQUIRE(placement->foreign || delta % RBI_LINE == 0);
    REQUIRE(!window->uniform || delta == window->delta);

    const struct rbi_run_extra extra = rbi_run_extra(window, at.index);
    REQUIRE(extra.entry || extra.holders);
    REQUIRE(!rbi_run_is_tracked(window, at.index) ||
            (window->tracked && (window->twin || !device->tracking.twins_everywhere) &&
             (placement->has_marks || window->unprepared)));
    REQUIRE(device->table.has_untracked || window->extras || (run.state & RBI_RUN_TRACKED));
    REQUIRE(extra.birth <= device->table.clock);
    REQUIRE(!extra.entry ||
            (extra.entry->start <= rbi_at_start(at) && rbi_at_end(at) <= extra.entry->end));
    return NULL;
}

static const char *check_placements(rootball_device *device, const struct rbi_window *window)
{
    size_t places = 0, runs = 0;
    for (size_t i = 0; i < window->place_capacity; i++) {
        const struct rbi_placement *placement = window->places[i];
        if (!placement)
            continue;
        REQUIRE(placement->window == window && !placement->free && placement->runs);
        REQUIRE(placement->foreign || rbi_pool_find(device, placement->low) == placement);
        places++;
        runs += placement->runs;
    }
    REQUIRE(places == window->place_count);
    REQUIRE(runs == window->run_count);
    return NULL;
}

static const char *check_slots(const struct rbi_table *table, const struct rbi_window *window)
{
    REQUIRE(window->slot_count <= window->slot_capacity);
    for (size_t i = 0; i < window->slot_count; i++) {
        const unsigned position = rbi_slot_position(window->slots[i]);
        struct rbi_at at;
        REQUIRE(!i || rbi_slot_position(window->slots[i - 1]) < position);
        REQUIRE(rbi_table_run(table, window->base + position, &at));
        REQUIRE(table->has_biases || !rbi_slot_extra(window, i).bias);
    }
    return NULL;
}

/* Only present bytes are marked. */
static const char *check_marks(const struct rbi_window *window)
{
    size_t position = 0, in_use = 0;
    for (size_t i = 0; i <= window->run_count; i++) {
        const size_t next = i < window->run_count ? window->runs[i].start : RBI_WINDOW;
        REQUIRE(rbi_marks_next(window->marks, position, next, true) == next);
        position = i < window->run_count ? window->runs[i].last + 1U : RBI_WINDOW;
    }
    for (size_t word = 0; window->marks && word < RBI_MARK_WORDS; word++)
        in_use += window->marks->words[word] != 0;
    REQUIRE(!window->marks || in_use == window->marks->words_in_use);
    return NULL;
}

static const char *check_window(rootball_device *device, struct rbi_window *window)
{
    REQUIRE(rbi_table_window(&device->table, window->base) == window);
    REQUIRE(!window->next || window->next->previous == window);
    REQUIRE(window->run_count && window->run_count <= window->run_capacity);
    for (size_t i = 0; i < window->run_count; i++)
        PASS(check_run(device, (struct rbi_at){window, i}));
    PASS(check_placements(device, window));
    PASS(check_marks(window));
    return check_slots(&device->table, window);
}

/* An entry's bytes are all present, all its own, and in one piece on the device. */
static const char *check_entry(const struct rbi_table *table, const struct rbi_entry *entry)
{
    uintptr_t covered = entry->start;
    REQUIRE(entry->structured || entry->dynamic || entry->mapped);
    REQUIRE(!entry->lender || (entry->borrows && entry->lender->dependants));
    RBI_EACH_RUN (at, table, entry->start, entry->end) {
        REQUIRE(rbi_at_start(at) == covered);
        REQUIRE(rbi_run_entry(at.window, at.index) == entry);
        REQUIRE(rbi_run_delta(at.window, at.index) == rbi_entry_delta(entry));
        covered = rbi_at_end(at);
    }
    REQUIRE(covered == entry->end);
    return NULL;
}

struct census {
    const struct rbi_table *table;
    struct rbi_map holders; /* by the start of a run */
    struct rbi_map counted; /* footprints, which may be shared */
};

static const char *count_holders(struct census *census, const struct rbi_footprint *chain)
{
    for (const struct rbi_footprint *footprint = chain; footprint; footprint = footprint->older) {
        if (rbi_map_get(&census->counted, (uintptr_t)footprint, 0))
            continue;
        REQUIRE(rbi_map_put(&census->counted, (uintptr_t)footprint, 0));
        REQUIRE(!footprint->orphan || (footprint->sharers && !footprint->older));
        for (size_t i = 0; i < footprint->shares.count; i++)
            PASS(count_holders(census, footprint->shares.items[i].footprint));
        for (size_t i = 0; i < footprint->count; i++)
            RBI_EACH_CLAIMED_RUN (at, census->table, footprint, footprint->claims[i]) {
                uintptr_t *holders = rbi_map_put(&census->holders, rbi_at_start(at), 0);
                REQUIRE(holders);
                ++*holders;
            }
    }
    return NULL;
}

static const char *check_entries(struct census *census)
{
    const struct rbi_table *table = census->table;
    uint64_t entries = 0, borrowers = 0;
    for (const struct rbi_entry *entry = table->entries; entry; entry = entry->next) {
        PASS(check_entry(table, entry));
        PASS(count_holders(census, entry->footprint));
        PASS(count_holders(census, entry->lender));
        entries++;
        borrowers += entry->borrows;
    }
    REQUIRE(entries == table->entry_count && borrowers == table->borrowers);
    for (const struct rbi_window *window = table->windows; window; window = window->next) {
        for (size_t i = 0; i < window->run_count; i++) {
            const uintptr_t *holders =
                rbi_map_get(&census->holders, window->base + window->runs[i].start, 0);
            REQUIRE(rbi_run_extra(window, i).holders == (holders ? *holders : 0));
        }
    }
    return NULL;
}

const char *rbi_broken_invariant(rootball_device *device)
{
    for (struct rbi_window *window = device->table.windows; window; window = window->next)
        PASS(check_window(device, window));
    struct census census = {.table = &device->table};
    const char *broken = check_entries(&census);
    RBI_RELEASE(census.holders);
    RBI_RELEASE(census.counted);
    return broken;
}
