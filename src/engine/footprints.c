/* Releasing footprints, merging them, and fetching by them. */
#include "engine/footprints.h"
#include "engine/table/device.h"
#include "engine/transfer/transfer.h"

/* A chain is merged once the footprints added to it have paid for that: after this many at least.
 */
enum { FEW_FOOTPRINTS = 64 };

/* Makes the chain the lender of the entries that borrow from it, and returns whether there are any.
 */
static bool adopt_borrowers(struct rbi_table *table, struct rbi_footprint *chain,
                            const struct rbi_entry *leaving)
{
    for (const struct rbi_footprint *footprint = chain; footprint && table->borrowers;
         footprint = footprint->older) {
        for (size_t i = 0; i < footprint->count; i++) {
            RBI_EACH_CLAIMED_RUN (at, table, footprint, footprint->claims[i]) {
                struct rbi_entry *entry = rbi_run_entry(at.window, at.index);
                if (!entry || entry == leaving || !entry->borrows || entry->lender ||
                    entry->birth < footprint->birth)
                    continue;
                entry->lender = chain;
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
                           rbi_ranges_add(&dangling, where, where + sizeof(void *), RBI_SELECT_ALL);
        }
    }
    return rbi_send_list(device, &dangling, complete);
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
                            window->base + position + sizeof(void *), RBI_SELECT_ALL))
            return false;
    }
    return true;
}

/* Gives the host's pointers back to foreign bytes that are about to lose their last holder. */
static rootball_status restore_foreign(rootball_device *device,
                                       const struct rbi_footprint *footprint,
                                       const struct rbi_entry *leaving)
{
    if (!device->pool.foreign_slabs)
        return ROOTBALL_OK;
    rbi_ranges slots = {0};
    bool complete = true;
    for (; footprint; footprint = footprint->older) {
        for (size_t i = 0; i < footprint->count; i++) {
            const struct rbi_window *window =
                rbi_table_window(&device->table, footprint->claims[i].start);
            if (!window || !window->extras || !window->slot_count)
                continue;
            RBI_EACH_CLAIMED_RUN (at, &device->table, footprint, footprint->claims[i]) {
                struct rbi_run_extra extra = window->extras[at.index];
                if (rbi_run_place(window, at.index)->foreign && extra.holders == 1 &&
                    (!extra.entry || extra.entry == leaving))
                    complete = complete && unlink_slots(at, &slots);
            }
        }
    }
    return rbi_send_list(device, &slots, complete);
}

static bool claims_whole_window(const struct rbi_footprint *footprint, struct rbi_range claim,
                                const struct rbi_window *window)
{
    return !window->extras && window->place_count == 1 &&
           rbi_select_by_birth(claim.pick, rbi_run_place(window, 0)->birth, footprint->birth) &&
           (uint16_t)claim.start <= window->runs[0].start &&
           (uint16_t)claim.start + claim.size > window->runs[window->run_count - 1].last;
}

/* Adds a run to a list, as more of the last range if that ends with the run before. */
static bool list_run(rbi_ranges *ranges, struct rbi_at at, enum rbi_selection pick)
{
    struct rbi_range *last = ranges->count ? &ranges->items[ranges->count - 1] : NULL;
    if (!last || !at.index || last->pick != pick ||
        last->start + last->size != rbi_at_end((struct rbi_at){at.window, at.index - 1}))
        return rbi_ranges_add(ranges, rbi_at_start(at), rbi_at_end(at), pick);
    last->size = (uint32_t)(rbi_at_end(at) - last->start);
    return true;
}

static void release_claim(rootball_device *device, const struct rbi_footprint *footprint,
                          struct rbi_range claim, const struct rbi_entry *leaving,
                          rbi_ranges *survivors)
{
    struct rbi_window *window = rbi_table_window(&device->table, claim.start);
    if (!window)
        return;
    if (claims_whole_window(footprint, claim, window)) {
        rbi_table_drop_window(device, window);
        return;
    }
    bool any_unheld = false;
    RBI_EACH_CLAIMED_RUN (at, &device->table, footprint, claim) {
        struct rbi_run_extra *extra = window->extras ? &window->extras[at.index] : NULL;
        RBI_ASSERT(!extra || extra->holders);
        bool held = extra && --extra->holders;
        if (!extra)
            rbi_at_run(at)->state |= RBI_RUN_DOOMED;
        any_unheld = any_unheld || !held;
        if (extra && window->slot_count && (held || (extra->entry && extra->entry != leaving)))
            list_run(survivors, at, RBI_SELECT_ALL);
    }
    if (any_unheld)
        rbi_table_sweep_range(device, claim.start, claim.start + claim.size);
}

/* The windows were last touched on other cores, and each would otherwise cost several misses. */
static void prefetch_claims(const struct rbi_table *table, const struct rbi_footprint *footprint,
                            size_t now)
{
    enum { AHEAD = 4 };
    const struct rbi_window *windows[3];
    if (now + 3 * AHEAD >= footprint->count)
        return;
    for (size_t i = 0; i < 3; i++)
        if (!(windows[i] = rbi_table_window(table, footprint->claims[now + (i + 1) * AHEAD].start)))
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

static void simplify_windows(const struct rbi_table *table, const struct rbi_footprint *footprint)
{
    for (size_t i = 0; i < footprint->count; i++) {
        struct rbi_window *window = rbi_table_window(table, footprint->claims[i].start);
        if (window && (!i || footprint->claims[i - 1].start < window->base))
            rbi_window_simplify(window);
    }
}

rootball_status rbi_footprint_release(rootball_device *device, struct rbi_footprint *footprint,
                                      const struct rbi_entry *leaving)
{
    if (!footprint || adopt_borrowers(&device->table, footprint, leaving))
        return ROOTBALL_OK;
    rootball_status status = restore_foreign(device, footprint, leaving);
    rbi_ranges survivors = {0};
    uint64_t dropped = device->table.dropped;
    for (const struct rbi_footprint *link = footprint; link; link = link->older) {
        for (size_t i = 0; i < link->count; i++) {
            prefetch_claims(&device->table, link, i);
            release_claim(device, link, link->claims[i], leaving, &survivors);
        }
        simplify_windows(&device->table, link);
    }
    if (!status && device->table.dropped != dropped)
        status = restore_dangling(device, &survivors);
    RBI_RELEASE(survivors);
    rbi_footprint_destroy(footprint);
    return status;
}

/* Lists each run of a chain once, in order: as RBI_SELECT_ALL if any of its footprints writes it.
 */
static bool list_runs(struct rbi_table *table, const struct rbi_footprint *chain, rbi_ranges *runs)
{
    for (const struct rbi_footprint *footprint = chain; footprint; footprint = footprint->older)
        for (size_t i = 0; i < footprint->count; i++)
            RBI_EACH_CLAIMED_RUN (at, table, footprint, footprint->claims[i]) {
                bool writes = rbi_select_writes(footprint->claims[i].pick, rbi_at_run(at)->state);
                if (!rbi_window_reserve(at.window, (struct rbi_room){.extras = true}) ||
                    !rbi_ranges_add(runs, rbi_at_start(at), rbi_at_end(at),
                                    writes ? RBI_SELECT_ALL : RBI_SELECT_OLDER))
                    return false;
            }
    rbi_ranges_sort(runs);
    return true;
}

/* Replaces an entry's chain by one footprint of the same runs. */
static bool merge_chain(rootball_device *device, struct rbi_entry *entry)
{
    struct rbi_table *table = &device->table;
    rbi_ranges runs = {0}, claims = {0};
    bool complete = list_runs(table, entry->footprint, &runs) && RBI_RESERVE(claims, runs.count);
    for (size_t i = 0; i < runs.count && complete; i++) {
        struct rbi_at at;
        if (rbi_table_run(table, runs.items[i].start, &at))
            list_run(&claims, at,
                     rbi_select_older(runs.items[i].pick == RBI_SELECT_ALL, rbi_at_run(at)->state));
    }
    struct rbi_footprint *merged =
        complete ? rbi_footprint_create(claims.count, ++table->clock) : NULL;
    for (size_t i = 0; merged && i < claims.count; i++) {
        merged->claims[i] = claims.items[i];
        RBI_EACH_CLAIMED_RUN (at, table, merged, merged->claims[i])
            at.window->extras[at.index].holders++;
    }
    if (merged) {
        merged->added_until_merge = RBI_MAX(runs.count, FEW_FOOTPRINTS);
        /* Nothing is dropped, so nothing can fail. */
        rbi_footprint_release(device, entry->footprint, entry);
        entry->footprint = merged;
    }
    RBI_RELEASE(runs);
    RBI_RELEASE(claims);
    return merged;
}

void rbi_footprint_add(rootball_device *device, struct rbi_entry *entry,
                       struct rbi_footprint *footprint)
{
    struct rbi_footprint *older = footprint->older = entry->footprint;
    entry->footprint = footprint;
    if (!older)
        return;
    size_t allowed = older->older || older->added_until_merge
                         ? older->added_until_merge
                         : RBI_MAX(older->count * 64, FEW_FOOTPRINTS);
    footprint->added_until_merge = allowed - !!allowed;
    if (!allowed)
        merge_chain(device, entry);
}

rootball_status rbi_footprint_fetch(rootball_device *device, struct rbi_entry *entry,
                                    uintptr_t start, uintptr_t end, bool takes_named)
{
    if (entry->footprint && entry->footprint->older && !merge_chain(device, entry))
        return rbi_fail_host_memory();
    const struct rbi_footprint *footprint = entry->footprint;
    size_t count = footprint ? footprint->count : 0;
    rbi_ranges ranges = {0};
    if (!RBI_RESERVE(ranges, count + (end - start) / RBI_WINDOW + 2))
        return rbi_fail_host_memory();
    for (size_t i = 0; i < count; i++) {
        uintptr_t limit = RBI_MIN(end, rbi_window_base(footprint->claims[i].start) + RBI_WINDOW);
        rbi_ranges_add(&ranges, start, limit, RBI_SELECT_ALL);
        start = RBI_MAX(start, limit);
        ranges.items[ranges.count++] = footprint->claims[i];
    }
    rbi_ranges_add(&ranges, start, end, RBI_SELECT_ALL);
    const struct rbi_transfer transfer = {RBI_FETCH, footprint ? footprint->birth : 0, takes_named,
                                          entry};
    rootball_status status = rbi_transfer_ranges(device, &transfer, ranges.items, ranges.count);
    RBI_RELEASE(ranges);
    return status;
}
