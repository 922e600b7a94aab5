/* Releasing holds, merging them, and fetching by them. */
#include "engine/table/hold.h"

/* A chain is merged once the holds added to it have paid for that: after this many at least. */
enum { FEW_HOLDS = 64 };

static size_t size_of_hold(size_t count)
{
    return sizeof(struct rbi_hold) + count * sizeof(struct rbi_range);
}

struct rbi_hold *rbi_hold_create(size_t count, uint64_t birth)
{
    struct rbi_hold *hold = rbi_alloc(size_of_hold(count));
    if (hold)
        *hold = (struct rbi_hold){.birth = birth, .count = count};
    return hold;
}

void rbi_hold_destroy(struct rbi_hold *hold)
{
    while (hold) {
        struct rbi_hold *older = hold->older;
        rbi_free(hold, size_of_hold(hold->count));
        hold = older;
    }
}

bool rbi_hold_has(const struct rbi_table *table, const struct rbi_hold *hold, uintptr_t host)
{
    struct rbi_at at;
    if (!rbi_table_run(table, host, &at))
        return false;
    for (; hold; hold = hold->older) {
        size_t low = 0;
        for (size_t high = hold->count; low < high;) {
            size_t middle = (low + high) / 2;
            if (hold->claims[middle].start < at.window->base)
                low = middle + 1;
            else
                high = middle;
        }
        for (; low < hold->count && hold->claims[low].start <= host; low++)
            if (host - hold->claims[low].start < hold->claims[low].size &&
                rbi_hold_claims(hold, hold->claims[low], at))
                return true;
    }
    return false;
}

/* Makes the chain the patron of the names that borrow from it, and returns whether there are any.
 */
static bool adopt_borrowers(struct rbi_table *table, struct rbi_hold *chain,
                            const struct rbi_name *leaving)
{
    for (const struct rbi_hold *hold = chain; hold && table->borrowers; hold = hold->older) {
        for (size_t i = 0; i < hold->count; i++) {
            RBI_EACH_CLAIMED_RUN (at, table, hold, hold->claims[i]) {
                struct rbi_name *name = rbi_run_name(at.window, at.index);
                if (!name || name == leaving || !name->borrows || name->patron ||
                    name->birth < hold->birth)
                    continue;
                name->patron = chain;
                chain->dependants++;
            }
        }
    }
    return chain->dependants;
}

static bool dangles(rootball_device *device, const struct rbi_window *window, size_t slot)
{
    uintptr_t value = window->slots[slot] & RBI_SLOT_VALUE_MASK;
    struct rbi_slot_extra extra = rbi_slot_extra(window, slot);
    struct rbi_at at;
    return (rbi_slot_flags(window->slots[slot]) & RBI_SLOT_LINK) && value && !extra.attachments &&
           rbi_table_link_changed(&device->table, window, slot) &&
           rbi_pool_contains(&device->pool, value + (uintptr_t)extra.bias) &&
           !rbi_table_reverse(device, value + (uintptr_t)extra.bias, &at);
}

/* Pointers in `survivors` whose targets have just gone get the host's value again. */
static rootball_status restore_dangling(rootball_device *device, const rbi_ranges *survivors)
{
    rbi_ranges dangling = {0};
    bool complete = true;
    for (size_t i = 0; i < survivors->count; i++) {
        struct rbi_range range = survivors->items[i];
        const struct rbi_window *window = rbi_table_window(&device->table, range.start);
        if (!window)
            continue;
        for (size_t slot = rbi_first_slot(window, (uint16_t)range.start),
                    end = rbi_first_slot(window, (uint16_t)range.start + range.size);
             slot < end; slot++) {
            uintptr_t where = window->base + rbi_slot_position(window->slots[slot]);
            if (dangles(device, window, slot))
                complete = complete &&
                           rbi_ranges_add(&dangling, where, where + sizeof(void *), RBI_PICK_ALL);
        }
    }
    return rbi_send_list(device, &dangling, complete);
}

static bool claims_whole_window(const struct rbi_hold *hold, struct rbi_range claim,
                                const struct rbi_window *window)
{
    return !window->extras && window->place_count == 1 &&
           rbi_pick_by_birth(claim.pick, rbi_run_place(window, 0)->birth, hold->birth) &&
           (uint16_t)claim.start <= window->runs[0].start &&
           (uint16_t)claim.start + claim.size > window->runs[window->run_count - 1].last;
}

/* Adds a run to a list, as more of the last range if that ends with the run before. */
static bool list_run(rbi_ranges *ranges, struct rbi_at at, enum rbi_pick pick)
{
    struct rbi_range *last = ranges->count ? &ranges->items[ranges->count - 1] : NULL;
    if (!last || !at.index || last->pick != pick ||
        last->start + last->size != rbi_at_end((struct rbi_at){at.window, at.index - 1}))
        return rbi_ranges_add(ranges, rbi_at_start(at), rbi_at_end(at), pick);
    last->size = (uint32_t)(rbi_at_end(at) - last->start);
    return true;
}

static void release_claim(rootball_device *device, const struct rbi_hold *hold,
                          struct rbi_range claim, const struct rbi_name *leaving,
                          rbi_ranges *survivors)
{
    struct rbi_window *window = rbi_table_window(&device->table, claim.start);
    if (!window)
        return;
    if (claims_whole_window(hold, claim, window)) {
        rbi_table_drop_window(device, window);
        return;
    }
    bool any_unheld = false;
    RBI_EACH_CLAIMED_RUN (at, &device->table, hold, claim) {
        struct rbi_run_extra *extra = window->extras ? &window->extras[at.index] : NULL;
        bool held = extra && --extra->holders;
        if (!extra)
            rbi_at_run(at)->state |= RBI_RUN_DOOMED;
        any_unheld = any_unheld || !held;
        if (extra && window->slot_count && (held || (extra->name && extra->name != leaving)))
            list_run(survivors, at, RBI_PICK_ALL);
    }
    if (any_unheld)
        rbi_table_sweep_range(device, claim.start, claim.start + claim.size);
}

/* The windows were last touched on other cores, and each would otherwise cost several misses. */
static void prefetch_claims(const struct rbi_table *table, const struct rbi_hold *hold, size_t now)
{
    enum { AHEAD = 4 };
    const struct rbi_window *windows[3];
    if (now + 3 * AHEAD >= hold->count)
        return;
    for (size_t i = 0; i < 3; i++)
        if (!(windows[i] = rbi_table_window(table, hold->claims[now + (i + 1) * AHEAD].start)))
            return;
    __builtin_prefetch(windows[2], 1);
    __builtin_prefetch(&windows[2]->places, 1);
    __builtin_prefetch(windows[1]->places, 1);
    __builtin_prefetch(windows[1]->runs, 1);
    __builtin_prefetch(windows[1]->runs + windows[1]->run_count - 1);
    __builtin_prefetch(windows[1]->slots, 1);
    __builtin_prefetch(windows[1]->hashes, 1);
    __builtin_prefetch(windows[0]->places[0], 1);
}

static void simplify_windows(const struct rbi_table *table, const struct rbi_hold *hold)
{
    for (size_t i = 0; i < hold->count; i++) {
        struct rbi_window *window = rbi_table_window(table, hold->claims[i].start);
        if (window && (!i || hold->claims[i - 1].start < window->base))
            rbi_window_simplify(window);
    }
}

rootball_status rbi_hold_release(rootball_device *device, struct rbi_hold *hold,
                                 const struct rbi_name *leaving)
{
    if (!hold || adopt_borrowers(&device->table, hold, leaving))
        return ROOTBALL_OK;
    rootball_status status = rbi_restore_foreign(device, hold, leaving);
    rbi_ranges survivors = {0};
    uint64_t dropped = device->table.dropped;
    for (const struct rbi_hold *link = hold; link; link = link->older) {
        for (size_t i = 0; i < link->count; i++) {
            prefetch_claims(&device->table, link, i);
            release_claim(device, link, link->claims[i], leaving, &survivors);
        }
        simplify_windows(&device->table, link);
    }
    if (!status && device->table.dropped != dropped)
        status = restore_dangling(device, &survivors);
    RBI_RELEASE(survivors);
    rbi_hold_destroy(hold);
    return status;
}

/* Lists each run of a chain once, in order: as RBI_PICK_ALL if any of its holds writes it. */
static bool list_runs(struct rbi_table *table, const struct rbi_hold *chain, rbi_ranges *runs)
{
    for (const struct rbi_hold *hold = chain; hold; hold = hold->older)
        for (size_t i = 0; i < hold->count; i++)
            RBI_EACH_CLAIMED_RUN (at, table, hold, hold->claims[i]) {
                bool writes = rbi_pick_writes(hold->claims[i].pick, rbi_at_run(at)->state);
                if (!rbi_window_reserve(at.window, (struct rbi_room){.extras = true}) ||
                    !rbi_ranges_add(runs, rbi_at_start(at), rbi_at_end(at),
                                    writes ? RBI_PICK_ALL : RBI_PICK_OLDER))
                    return false;
            }
    rbi_ranges_sort(runs);
    return true;
}

/* Replaces a name's chain by one hold of the same runs. */
static bool merge_chain(rootball_device *device, struct rbi_name *name)
{
    struct rbi_table *table = &device->table;
    rbi_ranges runs = {0}, claims = {0};
    bool complete = list_runs(table, name->hold, &runs) && RBI_RESERVE(claims, runs.count);
    for (size_t i = 0; i < runs.count && complete; i++) {
        struct rbi_at at;
        if (rbi_table_run(table, runs.items[i].start, &at))
            list_run(&claims, at,
                     rbi_pick_older(runs.items[i].pick == RBI_PICK_ALL, rbi_at_run(at)->state));
    }
    struct rbi_hold *merged = complete ? rbi_hold_create(claims.count, ++table->clock) : NULL;
    for (size_t i = 0; merged && i < claims.count; i++) {
        merged->claims[i] = claims.items[i];
        RBI_EACH_CLAIMED_RUN (at, table, merged, merged->claims[i])
            at.window->extras[at.index].holders++;
    }
    if (merged) {
        merged->added_until_merge = RBI_MAX(runs.count, FEW_HOLDS);
        /* Nothing is dropped, so nothing can fail. */
        rbi_hold_release(device, name->hold, name);
        name->hold = merged;
    }
    RBI_RELEASE(runs);
    RBI_RELEASE(claims);
    return merged;
}

void rbi_hold_add(rootball_device *device, struct rbi_name *name, struct rbi_hold *hold)
{
    struct rbi_hold *older = hold->older = name->hold;
    name->hold = hold;
    if (!older)
        return;
    size_t allowed = older->older || older->added_until_merge
                         ? older->added_until_merge
                         : RBI_MAX(older->count * 64, FEW_HOLDS);
    hold->added_until_merge = allowed - !!allowed;
    if (!allowed)
        merge_chain(device, name);
}

rootball_status rbi_hold_fetch(rootball_device *device, struct rbi_name *name, uintptr_t start,
                               uintptr_t end, bool takes_named)
{
    if (name->hold && name->hold->older && !merge_chain(device, name))
        return rbi_fail_host_memory();
    const struct rbi_hold *hold = name->hold;
    size_t count = hold ? hold->count : 0;
    rbi_ranges ranges = {0};
    if (!RBI_RESERVE(ranges, count + (end - start) / RBI_WINDOW + 2))
        return rbi_fail_host_memory();
    for (size_t i = 0; i < count; i++) {
        uintptr_t limit = RBI_MIN(end, rbi_window_base(hold->claims[i].start) + RBI_WINDOW);
        rbi_ranges_add(&ranges, start, limit, RBI_PICK_ALL);
        start = RBI_MAX(start, limit);
        ranges.items[ranges.count++] = hold->claims[i];
    }
    rbi_ranges_add(&ranges, start, end, RBI_PICK_ALL);
    const struct rbi_transfer transfer = {RBI_FETCH, hold ? hold->birth : 0, takes_named, name};
    rootball_status status = rbi_transfer_ranges(device, &transfer, ranges.items, ranges.count);
    RBI_RELEASE(ranges);
    return status;
}
