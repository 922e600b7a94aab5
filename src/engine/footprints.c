/* Releasing footprints, merging them, and fetching by them. */
#include "engine/footprints.h"
#include "engine/table/device.h"
#include "engine/table/pointers.h"
#include "engine/transfer/overwrites.h"

/* A chain is merged once the footprints added to it have paid for that: after this many at least.
 */
enum { FEW_FOOTPRINTS = 64 };

/* How many of a window's claims are searched for one run. */
enum { FEW_CLAIMS = 8 };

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
    return rbi_slot_kind(window->slots[slot]) == RBI_SLOT_LINK && value && !extra.attachments &&
           rbi_table_link_changed(&device->table, window, slot) &&
           rbi_pool_contains(&device->pool, value + (uintptr_t)extra.bias) &&
           !rbi_table_reverse(device, value + (uintptr_t)extra.bias, &at);
}

/* A run that outlived one footprint of a chain may not have outlived the next. */
static bool any_run_stays(const struct rbi_table *table, struct rbi_range range,
                          const struct rbi_entry *leaving)
{
    RBI_EACH_RUN (at, table, range.start, range.start + range.size)
        if (rbi_run_extra(at.window, at.index).holders ||
            rbi_run_entry(at.window, at.index) != leaving)
            return true;
    return false;
}

/* Pointers in `survivors` whose targets have just gone get the host's value again. */
static rootball_status restore_dangling(rootball_device *device, const rbi_ranges *survivors,
                                        const struct rbi_entry *leaving)
{
    rbi_ranges dangling = {0};
    bool complete = true;
    for (size_t i = 0; i < survivors->count; i++) {
        struct rbi_range range = survivors->items[i];
        const struct rbi_window *window = rbi_table_window(&device->table, range.start);
        if (!window || !any_run_stays(&device->table, range, leaving))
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
        if (!(rbi_slot_flags(window->slots[i]) & RBI_SLOT_FOLLOWED))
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

static rootball_status fetch_claims(rootball_device *device, const struct rbi_footprint *footprint,
                                    struct rbi_transfer transfer)
{
    transfer.kind = RBI_FETCH;
    transfer.footprint_birth = footprint->birth;
    return rbi_transfer_ranges(device, &transfer, footprint->claims, footprint->count);
}

typedef RBI_VECTOR(struct rbi_known_pointer) known_pointers;

/* The footprint's pointers into allocations that may stay. */
static bool list_leaving_pointers(const struct rbi_table *table,
                                  const struct rbi_footprint *footprint, known_pointers *leaving)
{
    for (size_t i = 0; i < footprint->pointers.count; i++) {
        const struct rbi_known_pointer pointer = footprint->pointers.items[i];
        struct rbi_at at;
        if (rbi_table_run(table, pointer.anchor, &at) &&
            rbi_run_extra(at.window, at.index).birth <= footprint->birth &&
            (footprint->shares.count || rbi_run_extra(at.window, at.index).holders > 1) &&
            !RBI_PUSH(*leaving, pointer))
            return false;
    }
    return true;
}

static rootball_status fetch_abandoned_slices(rootball_device *device, const known_pointers *left)
{
    rootball_status status = ROOTBALL_OK;
    for (const struct rbi_known_pointer *each = left->items;
         !status && left->count && each < left->items + left->count; each++)
        if (!rbi_find_pointer(&device->table, each->anchor - each->lead, NULL))
            status = rbi_fetch_later_stores(device, each->anchor,
                                            rbi_slice_end(&device->table, each->anchor, each->end));
    return status;
}

static rootball_status first_failure(rootball_status earlier, rootball_status later)
{
    return earlier ? earlier : later;
}

static rootball_status release_one(rootball_device *device, struct rbi_footprint *footprint,
                                   const struct rbi_entry *leaving, enum rbi_parting parting,
                                   rbi_ranges *survivors)
{
    rootball_status status = restore_foreign(device, footprint, leaving);
    known_pointers left = {0};
    if (parting == RBI_REPLACED)
        status =
            first_failure(status, fetch_claims(device, footprint,
                                               (struct rbi_transfer){.only_last_holder = true}));
    if ((parting == RBI_DELETED || (parting == RBI_REPLACED && leaving)) &&
        device->tracking.shared && !list_leaving_pointers(&device->table, footprint, &left))
        status = rbi_fail_host_memory();
    for (size_t i = 0; i < footprint->count; i++) {
        prefetch_claims(&device->table, footprint, i);
        release_claim(device, footprint, footprint->claims[i], leaving, survivors);
    }
    simplify_windows(&device->table, footprint);
    for (size_t i = 0; i < footprint->shares.count; i++) {
        struct rbi_footprint *shared = footprint->shares.items[i].footprint;
        if (parting == RBI_DELETED && shared->is_leftover) /* as in leave_over */
            status = first_failure(
                status, rbi_fetch_share(device, footprint->shares.items[i], RBI_SPARE_ALL));
        if (--shared->sharers || !shared->orphan)
            continue;
        shared->orphan = false;
        if (!adopt_borrowers(&device->table, shared, leaving))
            status = first_failure(
                status, release_one(device, shared, leaving,
                                    parting == RBI_COPIED_OUT ? RBI_REPLACED : parting, survivors));
    }
    rbi_footprint_destroy(&device->table, footprint);
    status = first_failure(status, fetch_abandoned_slices(device, &left));
    RBI_RELEASE(left);
    return status;
}

/* Stores that stayed marked would pass for newer than what the host writes next. */
static rootball_status leave_over(rootball_device *device, struct rbi_footprint *footprint,
                                  const struct rbi_entry *leaving, enum rbi_parting parting)
{
    rbi_footprint_leave_over(&device->table, footprint);
    return parting == RBI_DELETED && (leaving->request.flags & RBI_TRACKED)
               ? rbi_fetch_share(device, (struct rbi_share){footprint, true}, RBI_SPARE_ALL)
               : ROOTBALL_OK;
}

rootball_status rbi_footprint_release(rootball_device *device, struct rbi_footprint *chain,
                                      const struct rbi_entry *leaving, enum rbi_parting parting)
{
    rootball_status status = ROOTBALL_OK;
    if (!chain || adopt_borrowers(&device->table, chain, leaving)) {
        for (; chain; chain = chain->older)
            status = first_failure(status, leave_over(device, chain, leaving, parting));
        return status;
    }
    rbi_ranges survivors = {0};
    const uint64_t dropped = device->table.dropped;
    for (struct rbi_footprint *footprint; (footprint = chain);) {
        chain = footprint->older;
        footprint->older = NULL;
        footprint->orphan = footprint->sharers;
        status = first_failure(status,
                               footprint->orphan
                                   ? leave_over(device, footprint, leaving, parting)
                                   : release_one(device, footprint, leaving, parting, &survivors));
    }
    if (survivors.count && parting != RBI_DISCARDED)
        device->table.last_parting = device->table.clock;
    if (!status && device->table.dropped != dropped)
        status = restore_dangling(device, &survivors, leaving);
    RBI_RELEASE(survivors);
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

/* A new footprint that holds these runs, listed as by list_runs. NULL if memory is exhausted. */
static struct rbi_footprint *hold_runs(struct rbi_table *table, const rbi_ranges *runs)
{
    rbi_ranges claims = {0};
    if (!RBI_RESERVE(claims, runs->count))
        return NULL;
    for (size_t i = 0; i < runs->count; i++) {
        struct rbi_at at;
        if (rbi_table_run(table, runs->items[i].start, &at))
            list_run(
                &claims, at,
                rbi_select_older(runs->items[i].pick == RBI_SELECT_ALL, rbi_at_run(at)->state));
    }
    struct rbi_footprint *footprint = rbi_footprint_create(claims.count, ++table->clock);
    for (size_t i = 0; footprint && i < claims.count; i++) {
        footprint->claims[i] = claims.items[i];
        RBI_EACH_CLAIMED_RUN (at, table, footprint, footprint->claims[i])
            at.window->extras[at.index].holders++;
    }
    RBI_RELEASE(claims);
    return footprint;
}

static bool inherit(struct rbi_table *table, struct rbi_footprint *heir,
                    const struct rbi_footprint *chain)
{
    bool complete = true;
    for (; chain; chain = chain->older) {
        for (size_t i = 0; i < chain->shares.count; i++)
            complete = complete && rbi_footprint_share(heir, chain->shares.items[i]);
        for (size_t i = 0; i < chain->pointers.count; i++) {
            const struct rbi_known_pointer pointer = chain->pointers.items[i];
            struct rbi_at at;
            if (rbi_table_run(table, pointer.anchor, &at) &&
                rbi_run_extra(at.window, at.index).birth <= chain->birth)
                complete = complete && RBI_PUSH(heir->pointers, pointer);
        }
    }
    rbi_pointers_join(&table->known, heir);
    return complete;
}

bool rbi_merge_chain(rootball_device *device, struct rbi_entry *entry)
{
    struct rbi_table *table = &device->table;
    if (!entry->footprint || !entry->footprint->older)
        return true;
    rbi_ranges runs = {0};
    struct rbi_footprint *merged =
        list_runs(table, entry->footprint, &runs) ? hold_runs(table, &runs) : NULL;
    const bool complete = merged && inherit(table, merged, entry->footprint);
    /* Nothing is dropped, so nothing can fail. */
    rbi_footprint_release(device, complete ? entry->footprint : merged, entry, RBI_DISCARDED);
    if (complete) {
        merged->added_until_merge = RBI_MAX(runs.count, FEW_FOOTPRINTS);
        entry->footprint = merged;
    }
    RBI_RELEASE(runs);
    return complete;
}

/* The heir may hold the entry's objects only by chance, so the pointers become guesses. */
static bool pass_on(rootball_device *device, const struct rbi_footprint *chain,
                    struct rbi_entry *heir)
{
    struct rbi_table *table = &device->table;
    rbi_ranges runs = {0};
    if (!chain)
        return true;
    struct rbi_footprint *copy = list_runs(table, chain, &runs) ? hold_runs(table, &runs) : NULL;
    RBI_RELEASE(runs);
    if (!copy)
        return false;
    const bool complete = inherit(table, copy, chain);
    for (size_t i = 0; i < copy->pointers.count; i++)
        copy->pointers.items[i].is_guess = true;
    rbi_footprint_add(device, heir, copy);
    device->tracking.shared = true;
    return complete;
}

bool rbi_bequeath(rootball_device *device, struct rbi_entry *entry)
{
    struct rbi_table *table = &device->table;
    const struct rbi_footprint *lender =
        entry->lender && entry->lender->dependants == 1 ? entry->lender : NULL;
    const uint64_t members = entry->borrows && !lender ? 0 : entry->by_hand;
    struct rbi_at at;
    if (!(entry->request.flags & RBI_TRACKED) ||
        ((entry->request.flags & RBI_IMPLICIT) && !entry->borrows) ||
        !(entry->footprint || lender || members) || !rbi_table_run(table, entry->start, &at))
        return true;
    size_t heirs = rbi_run_extra(at.window, at.index).holders -
                   rbi_footprint_has(table, entry->footprint, entry->start) -
                   rbi_footprint_has(table, lender, entry->start);
    size_t tried = 0;
    for (struct rbi_entry *heir = table->entries; heir && heirs && tried++ < RBI_FEW_ENTRIES;
         heir = heir->next) {
        if (heir == entry || (heir->request.flags & RBI_UNNAMED) ||
            !rbi_footprint_has(table, heir->footprint, entry->start))
            continue;
        if (!rbi_entry_defer(table, heir, members) || !pass_on(device, entry->footprint, heir) ||
            !pass_on(device, lender, heir))
            return false;
        heirs--;
    }
    return true;
}

void rbi_start_pool(rootball_device *device, struct rbi_footprint *sharer,
                    struct rbi_extent allocation)
{
    struct rbi_table *table = &device->table;
    if (rbi_find_pool(table, allocation))
        return;
    rbi_ranges runs = {0};
    bool complete = RBI_RESERVE(sharer->shares, 1);
    RBI_EACH_RUN (at, table, allocation.start, allocation.start + allocation.size)
        complete = complete && rbi_window_reserve(at.window, (struct rbi_room){.extras = true}) &&
                   rbi_ranges_add(&runs, rbi_at_start(at), rbi_at_end(at), RBI_SELECT_ALL);
    uintptr_t *listed = complete ? rbi_map_put(&table->pools, allocation.start, 0) : NULL;
    struct rbi_footprint *pool = listed ? hold_runs(table, &runs) : NULL;
    if (pool) {
        *listed = (uintptr_t)pool;
        table->pool_count++;
        pool->pool = allocation;
        pool->orphan = true;
        rbi_footprint_share(sharer, (struct rbi_share){pool, false});
    }
    RBI_RELEASE(runs);
}

rootball_status rbi_fetch_share(rootball_device *device, struct rbi_share share,
                                enum rbi_sparing sparing)
{
    struct rbi_footprint *shared = share.footprint;
    const struct rbi_tracking *tracking = &device->tracking;
    if (!share.comes_back || (shared->fetched_at == tracking->kernels + 1 && !tracking->exposed &&
                              !tracking->twins_everywhere))
        return ROOTBALL_OK;
    rootball_status status =
        fetch_claims(device, shared, (struct rbi_transfer){.sparing = sparing});
    for (size_t i = 0; i < shared->shares.count && !status; i++)
        status = rbi_fetch_share(device, shared->shares.items[i], sparing);
    if (!status && !tracking->launching && !tracking->queued && !device->call.has_withheld)
        shared->fetched_at = tracking->kernels + 1;
    return status;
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
        rbi_merge_chain(device, entry);
}

/* Whether the footprint claims a run, and if need be as writable. Its claims before `*next` lie in
 * earlier windows. */
static bool covers_run(const struct rbi_footprint *footprint, size_t *next, struct rbi_at at,
                       bool writes)
{
    while (*next < footprint->count && footprint->claims[*next].start < at.window->base)
        ++*next;
    const size_t end = RBI_MIN(footprint->count, *next + FEW_CLAIMS);
    for (size_t i = *next; i < end; i++) {
        const struct rbi_range claim = footprint->claims[i];
        if (claim.start <= rbi_at_start(at) && rbi_at_end(at) <= claim.start + claim.size &&
            rbi_footprint_claims(footprint, claim, at))
            return !writes || rbi_select_writes(claim.pick, rbi_at_run(at)->state);
    }
    return false;
}

/* As after a launch has walked a whole entry again for members that were left behind. A merge would
 * then only repeat the newest footprint, run by run. May miss that it is so. */
static bool newest_covers_chain(const struct rbi_table *table, const struct rbi_footprint *newest)
{
    const struct rbi_footprint *older = newest ? newest->older : NULL;
    for (; older; older = older->older)
        for (size_t i = 0, next = 0; i < older->count; i++)
            RBI_EACH_CLAIMED_RUN (at, table, older, older->claims[i])
                if (!covers_run(newest, &next, at,
                                rbi_select_writes(older->claims[i].pick, rbi_at_run(at)->state)))
                    return false;
    return true;
}

/* If the host has changed the entry's pointers, its record may have what is no longer its own. */
static enum rbi_sparing sparing_for(const rootball_device *device, const struct rbi_entry *entry)
{
    const struct rbi_footprint *chain = entry->footprint;
    if (entry->has_let_go || (chain && (chain->older || chain->added_until_merge)))
        return RBI_SPARE_ALL;
    return device->tracking.shared ? RBI_SPARE_OTHERS : RBI_SPARE_NONE;
}

rootball_status rbi_footprint_fetch(rootball_device *device, struct rbi_entry *entry,
                                    uintptr_t start, uintptr_t end, bool takes_named)
{
    const enum rbi_sparing sparing = sparing_for(device, entry);
    if (!newest_covers_chain(&device->table, entry->footprint) && !rbi_merge_chain(device, entry))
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
    const struct rbi_transfer transfer = {.kind = RBI_FETCH,
                                          .footprint_birth = footprint ? footprint->birth : 0,
                                          .sparing = sparing,
                                          .takes_named = takes_named,
                                          .except = entry};
    rootball_status status = rbi_transfer_ranges(device, &transfer, ranges.items, ranges.count);
    RBI_RELEASE(ranges);
    for (; footprint; footprint = footprint->older)
        for (size_t i = 0; i < footprint->shares.count && !status; i++)
            status = rbi_fetch_share(device, footprint->shares.items[i], sparing);
    return status;
}
