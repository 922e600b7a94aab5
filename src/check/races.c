/* Finds races with no luck of timing. Every place in device memory remembers the time of a store
 * and of a load, and iterations.h says which times are parallel to the present.
 *
 * One load is enough to remember: a new one replaces it unless it is parallel to the new one, and
 * then whatever is parallel to the new one is parallel to it too (Feng and Leiserson's rule).
 *
 * A store that leaves the value as it was is no fault, so a store is judged after it has happened,
 * at the kernel's next call of the checker. */
#include "check/races.h"

#include "check/cells.h"
#include "check/iterations.h"
#include "check/pairs.h"
#include "check/queues.h"
#include "check/report.h"
#include "kernel/known_loads.h"

#include <pthread.h>
#include <string.h>

enum {
    PAST_KERNELS = 256,
    MOST_COMPARED = 64, /* a longer store is taken to change something */
    RECENT_LOADS = 8
};

enum store_flag { ATOMIC = 1, UNCHANGED = 2, UPDATE = 4, REREAD = 8, SUM = 16 };

/* All of this belongs to the thread that holds the lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    const void *loop; /* the outermost inside the gangs */
    unsigned update;
} sites[UINT16_MAX + 1];

static struct rbi_past_kernel past[PAST_KERNELS], *running;
static size_t past_count, rival_count;
static const struct rbi_past_kernel *rivals[PAST_KERNELS];

/* A load needs no closer look for a store before this time. It is 0 while all loads need one. */
static uint32_t harmless_before, harmless_between_stores;

static uintptr_t recent_loads[RECENT_LOADS]; /* of the current iteration */
static size_t load_count;

static struct {
    struct rbi_access access; /* its size is 0 if there is none */
    struct rbi_cell *cell;    /* if it is known to be one place */
    unsigned flags;
    uint8_t before[MOST_COMPARED];
} store;

/* The rest of its iteration says what kind of access a race's second one is. */
static struct {
    struct rbi_fault fault; /* likewise */
    struct rbi_race race;
} found;

/* ---- Loads that need not be told of again ----
 *
 * A load is known once it was found harmless. Its place then remembers a load, and another would
 * add nothing: unless the place is stored, or a loop starts to which that time is not parallel. */

#define EPOCH (UINT64_C(1) << 48)

struct rbi_known_loads rootball_known_loads;
static uint32_t last_made_known;

static void forget_loads(void)
{
    if (!(rootball_known_loads.epoch += EPOCH)) {
        memset(rootball_known_loads.keys, 0, sizeof rootball_known_loads.keys);
        rootball_known_loads.epoch = EPOCH;
    }
}

/* Before any kernel looks: a null pointer must not match an empty key. */
__attribute__((constructor)) static void begin_first_epoch(void)
{
    forget_loads();
}

static inline void make_known(uintptr_t address, size_t size)
{
    recent_loads[load_count++ % RECENT_LOADS] = address;
    *rbi_load_key(address, size) = address + rootball_known_loads.epoch;
    last_made_known = rbi_nest.now;
}

/* If the last one's time is parallel, so are those of all before it. */
void rbi_review_known_loads(void)
{
    if (!rbi_parallel_level(last_made_known))
        forget_loads();
}

/* ---- Which times are parallel to the present ---- */

static const struct rbi_past_kernel *rival_at(uint32_t time)
{
    for (size_t i = 0; i < rival_count; i++)
        if (rivals[i]->first_time <= time && time <= rivals[i]->last_time)
            return rivals[i];
    return NULL;
}

static inline bool is_parallel(uint32_t time)
{
    return time >= running->first_time ? rbi_parallel_level(time) != NULL
                                       : rival_count && rival_at(time);
}

/* ---- Races ---- */

static void report_found(void)
{
    if (found.fault.access.size)
        rbi_report(&found.fault);
    found.fault.access.size = 0;
}

static enum rbi_use use_of_store(unsigned flags)
{
    if (flags & ATOMIC)
        return RBI_USE_ATOMIC;
    return flags & UPDATE ? RBI_USE_UPDATE : flags & REREAD ? RBI_USE_TEMPORARY : RBI_USE_WRITE;
}

static unsigned update_in(unsigned access_flags)
{
    return access_flags >> RBI_UPDATE_SHIFT;
}

static struct rbi_racer racer(const void *caller, enum rbi_use use, unsigned update)
{
    return (struct rbi_racer){caller, update && use < RBI_USE_UPDATE ? RBI_USE_UPDATE : use, 0,
                              update};
}

static void note_race(struct rbi_access access, enum rbi_use use, uint32_t time, rbi_call_site site,
                      enum rbi_use earlier_use)
{
    if (found.fault.access.size && found.fault.access.address == access.address)
        return;
    report_found();
    struct rbi_race *race = &found.race;
    const struct rbi_level *level = rbi_parallel_level(time);
    *race = (struct rbi_race){
        .first = racer(rbi_call_site_address(site), earlier_use, sites[site].update),
        .second = racer(access.caller, use, update_in(access.flags)),
        .rival = level ? NULL : rival_at(time)};
    found.fault = (struct rbi_fault){.kind = level ? RBI_FAULT_RACE : RBI_FAULT_QUEUE_RACE,
                                     .access = access,
                                     .queued = rbi_checked.kernel,
                                     .race = race};
    const struct rbi_local *local = rbi_shared_array_at(access.address);
    if (local)
        race->local = *local;
    if (!level)
        return;
    rbi_place_race(race, level, time);
    if (level->is_gangs)
        race->loop = race->directive =
            rbi_nest.depth > 1 && sites[site].loop == rbi_nest.levels[1].caller
                ? rbi_nest.levels[1].caller
                : NULL;
}

static rbi_call_site site_of(const void *caller, unsigned access_flags)
{
    const rbi_call_site site = rbi_call_site_for(caller);
    sites[site].update = update_in(access_flags);
    if (rbi_nest.depth && rbi_nest.levels->is_gangs)
        sites[site].loop = rbi_nest.depth > 1 ? rbi_nest.levels[1].caller : NULL;
    return site;
}

static struct rbi_access part_of(const struct rbi_access *access, size_t offset)
{
    struct rbi_access part = *access;
    part.address += offset;
    part.size -= offset;
    return part;
}

static void add_history(struct rbi_cell *cell, unsigned history, unsigned access_flags)
{
    const unsigned update = update_in(access_flags);
    if (cell->kernel == (uint16_t)past_count)
        history |= cell->history;
    cell->kernel = (uint16_t)past_count;
    history |= (update == RBI_UPDATE_MAX ? 0U : RBI_NOT_ONLY_MAX) |
               (update == RBI_UPDATE_MIN ? 0U : RBI_NOT_ONLY_MIN) |
               (access_flags & RBI_ATOMIC ? RBI_IS_INPUT : 0U);
    cell->history = (uint8_t)history;
}

bool rbi_all_have_history(struct rbi_extent bytes, unsigned mask, unsigned expected)
{
    rbi_cut_places(bytes.start, bytes.size);
    for (uintptr_t at = bytes.start; at < bytes.start + bytes.size; at += rbi_place_size(at)) {
        const struct rbi_cell *cell = rbi_cell_of(at);
        if (cell->kernel == (uint16_t)past_count && cell->history &&
            (cell->history & mask) != expected)
            return false;
    }
    return true;
}

__attribute__((noinline)) static void note_load(struct rbi_cell *cell, const void *caller,
                                                unsigned access_flags)
{
    cell->loaded = rbi_nest.now;
    cell->loader = site_of(caller, access_flags);
}

/* A look at what others set atomically is common, before an atomic of one's own. But a sum that
 * others are still adding to has no meaning. */
static bool spoils_loads(unsigned flags)
{
    return !(flags & UNCHANGED) && (!(flags & ATOMIC) || (flags & SUM));
}

static void judge_load(const struct rbi_access *access)
{
    recent_loads[load_count++ % RECENT_LOADS] = access->address;
    for (size_t at = 0; at < access->size; at += rbi_place_size(access->address + at)) {
        struct rbi_cell *cell = rbi_cell_of(access->address + at);
        const bool follows_rival = is_parallel(cell->stored);
        const bool is_own = !follows_rival && cell->stored >= running->first_time;
        const unsigned handed_on = cell->stored == rbi_nest.now ? 0U : RBI_IS_HANDED_ON;
        add_history(cell, is_own ? RBI_IS_REREAD | handed_on : RBI_IS_INPUT, access->flags);
        if (!follows_rival)
            cell->flags |= is_own ? REREAD : 0;
        else if (spoils_loads(cell->flags) && found.fault.access.caller != access->caller)
            note_race(part_of(access, at), RBI_USE_READ, cell->stored, cell->storer,
                      use_of_store(cell->flags));
        if (!is_parallel(cell->loaded))
            note_load(cell, access->caller, access->flags);
    }
}

static bool was_just_loaded(uintptr_t address)
{
    for (size_t i = 0; i < RBI_MIN(load_count, RECENT_LOADS); i++)
        if (recent_loads[i] == address)
            return true;
    bool was_skipped = false;
    for (size_t i = 0; i < RBI_SKIPPED_LOADS; i++)
        was_skipped |= rootball_known_loads.skipped[i] == address;
    return was_skipped;
}

/* A kernel that read what an earlier launch was still to write is queues.c's to report. */
static bool races_with_load(const struct rbi_cell *cell)
{
    if (cell->loaded >= running->first_time)
        return rbi_parallel_level(cell->loaded);
    const struct rbi_past_kernel *rival = rival_at(cell->loaded);
    return rival && rival->clock < running->clock;
}

__attribute__((always_inline)) static inline void judge_stored_cell(struct rbi_cell *cell,
                                                                    const struct rbi_access *part,
                                                                    unsigned flags,
                                                                    rbi_call_site site)
{
    const bool follows_rival = is_parallel(cell->stored);
    add_history(cell, follows_rival ? RBI_IS_REUSED : 0U, part->flags);
    if (!(flags & UNCHANGED) && found.fault.access.caller != part->caller) {
        if (follows_rival && !(flags & cell->flags & ATOMIC))
            note_race(*part, use_of_store(flags), cell->stored, cell->storer,
                      use_of_store(cell->flags));
        else if (spoils_loads(flags) && races_with_load(cell))
            note_race(*part, use_of_store(flags), cell->loaded, cell->loader, RBI_USE_READ);
    }
    /* The other iteration's loads are part of the same fault, and so is their fix. */
    if (follows_rival && !(flags & (UNCHANGED | ATOMIC)))
        cell->loaded = 0;
    if (!follows_rival &&
        cell->stored == rbi_nest.now) /* the iteration's first store says what it is */
        flags = (flags & cell->flags & (UNCHANGED | ATOMIC)) | (flags & SUM) |
                (cell->flags & (UPDATE | REREAD | SUM));
    cell->stored = rbi_nest.now;
    cell->storer = site;
    cell->flags = (uint8_t)flags;
}

/* The usual sizes are spelt out, so that they need no call. */
static void keep_old_value(const struct rbi_access *access)
{
    if (access->size == sizeof(double))
        memcpy(store.before, access->values, sizeof(double));
    else if (access->size == sizeof(float))
        memcpy(store.before, access->values, sizeof(float));
    else if (access->size == 1)
        *store.before = *access->values;
    else
        memcpy(store.before, access->values, RBI_MIN(access->size, MOST_COMPARED));
}

static bool has_changed(const struct rbi_access *access)
{
    if (access->size == sizeof(double))
        return memcmp(store.before, access->values, sizeof(double)) != 0;
    if (access->size == sizeof(float))
        return memcmp(store.before, access->values, sizeof(float)) != 0;
    if (access->size == 1)
        return *store.before != *access->values;
    return access->size > MOST_COMPARED || memcmp(store.before, access->values, access->size) != 0;
}

static void judge_store(void)
{
    const struct rbi_access access = store.access;
    store.access.size = 0;
    harmless_before = harmless_between_stores;
    const unsigned flags = store.flags | (has_changed(&access) ? 0U : UNCHANGED);
    const rbi_call_site site = site_of(access.caller, access.flags);
    if (found.fault.access.size && found.fault.access.address == access.address &&
        (found.race.second.use == RBI_USE_READ || found.race.second.update) &&
        !(found.fault.access.flags & RBI_STORE) && !found.race.reader && !(flags & ATOMIC)) {
        found.race.reader = found.race.second.caller;
        found.race.second.caller = access.caller;
        found.race.second.use = RBI_USE_UPDATE;
    }
    if (store.cell) {
        judge_stored_cell(store.cell, &access, flags, site);
        return;
    }
    for (size_t at = 0; at < access.size; at += rbi_place_size(access.address + at)) {
        const struct rbi_access part = part_of(&access, at);
        judge_stored_cell(rbi_cell_of(part.address), &part, flags, site);
    }
}

static inline void forget_loads_of(const struct rbi_cell *cell)
{
    if (cell->loaded >= running->first_time && cell->stored < running->first_time)
        forget_loads();
}

/* `cell` is NULL unless the access is one place. */
__attribute__((always_inline)) static inline void await_store(const struct rbi_access *access,
                                                              struct rbi_cell *cell)
{
    store.cell = cell;
    store.access = *access;
    harmless_before = 0;
    store.flags = (access->flags & RBI_ATOMIC ? ATOMIC : 0U) |
                  (update_in(access->flags) == RBI_UPDATE_SUM ? SUM : 0U) |
                  (was_just_loaded(access->address) ? UPDATE : 0U);
    keep_old_value(access);
}

static bool is_live(const struct rbi_access *access)
{
    return rbi_state_of(access->address) & rbi_state_of(access->address + access->size - 1) &
           RBI_LIVE;
}

/* What happened there before the array's loop began is no concern of that loop, and is forgotten.
 */
static bool is_in_shared_array(const struct rbi_access *access)
{
    const struct rbi_local *array = rbi_shared_array_at(access->address);
    if (array)
        rbi_cut_places(access->address, access->size);
    for (size_t at = 0; array && at < access->size; at += rbi_place_size(access->address + at)) {
        struct rbi_cell *cell = rbi_cell_of(access->address + at);
        cell->stored = cell->stored < array->since ? 0 : cell->stored;
        cell->loaded = cell->loaded < array->since ? 0 : cell->loaded;
    }
    return array;
}

void rbi_look_for_race(const void *caller, uintptr_t address, size_t size, unsigned flags)
{
    if (rbi_checked.own_work)
        return;
    if (store.access.size)
        judge_store();
    const struct rbi_access access = {caller, address, size, flags, (const uint8_t *)address};
    if (!size || !(is_live(&access) || is_in_shared_array(&access)))
        return;
    if (size > RBI_WORD || !rbi_cell_if_exact(address, size))
        rbi_cut_places(address, size);
    if (flags & RBI_STORE) {
        for (size_t at = 0; at < size; at += rbi_place_size(address + at))
            forget_loads_of(rbi_cell_of(address + at));
        await_store(&access, NULL);
    } else if (!(flags & RBI_ATOMIC)) {
        judge_load(&access);
    } else {
        add_history(rbi_cell_of(address), 0, flags);
    }
}

static inline void note_harmless_load(struct rbi_cell *cell, const void *caller)
{
    cell->history = RBI_IS_INPUT | RBI_NOT_ONLY_MAX | RBI_NOT_ONLY_MIN;
    cell->kernel = (uint16_t)past_count;
    if (cell->loaded != rbi_nest.now && !rbi_parallel_level(cell->loaded))
        note_load(cell, caller, RBI_LOAD);
}

static inline bool is_load_settled(uintptr_t address, size_t size)
{
    return rbi_is_settled(address, size, RBI_LOAD, RBI_EACH_BYTE(RBI_LIVE));
}

/* For a load that follows a store, or that is not one place. */
__attribute__((noinline)) static void check_load_closely(const void *caller, uintptr_t address,
                                                         size_t size)
{
    if (store.access.size && !rbi_checked.own_work)
        judge_store();
    bool is_harmless = harmless_before && is_load_settled(address, size);
    if (is_harmless)
        rbi_cut_places(address, size);
    for (size_t at = 0; is_harmless && at < size; at += rbi_place_size(address + at))
        is_harmless = rbi_cell_of(address + at)->stored < harmless_before;
    if (!is_harmless) {
        rbi_check_range(caller, (const void *)address, size, RBI_LOAD);
        return;
    }
    make_known(address, size);
    for (size_t at = 0; at < size; at += rbi_place_size(address + at))
        note_harmless_load(rbi_cell_of(address + at), caller);
}

/* Most loads are of data that this kernel has not stored, and need little more than a look. */
__attribute__((always_inline)) static inline void check_load(const void *caller, uintptr_t address,
                                                             size_t size)
{
    struct rbi_cell *cell = rbi_cell_if_exact(address, size);
    if (!RBI_LIKELY(cell && cell->stored < harmless_before && is_load_settled(address, size))) {
        check_load_closely(caller, address, size);
        return;
    }
    make_known(address, size);
    note_harmless_load(cell, caller);
}

/* ---- What a checked kernel calls before each access ---- */

#define DEFINE_LOAD(size)                                                                          \
    RBI_SHARED void rootball_check_load##size(void *address)                                       \
    {                                                                                              \
        check_load(RBI_CALLER, (uintptr_t)address, size);                                          \
    }

DEFINE_LOAD(1)
DEFINE_LOAD(2)
DEFINE_LOAD(4)
DEFINE_LOAD(8)

/* The first byte is asked alone: a wider load would wait for the last store's change of state. */
static inline bool has_settled_bytes(uintptr_t address, size_t size)
{
    return (rbi_state_of(address) & RBI_STORE_MASK) == RBI_LIVE &&
           rbi_is_settled(address, size, RBI_STORE, RBI_EACH_BYTE(RBI_LIVE));
}

/* Most stores are of one place. */
RBI_SHARED void rootball_check_access(void *address, size_t size, unsigned flags)
{
    const uintptr_t at = (uintptr_t)address;
    struct rbi_cell *cell = size <= RBI_WORD ? rbi_cell_if_exact(at, size) : NULL;
    if (!cell || !(flags & RBI_STORE) || !rbi_checked.seeks_races || rbi_checked.own_work ||
        !(has_settled_bytes(at, size) || rbi_note_usual_store(RBI_CALLER, at, size))) {
        rbi_check_range(RBI_CALLER, address, size, flags);
        return;
    }
    if (store.access.size)
        judge_store();
    forget_loads_of(cell);
    await_store(&(struct rbi_access){RBI_CALLER, at, size, flags, address}, cell);
}

/* ---- Kernels ---- */

void rbi_forget_races(uintptr_t start, size_t size)
{
    if (store.access.size)
        judge_store();
    forget_loads();
    rbi_cut_places(start, size);
    for (uintptr_t at = start; at < start + size; at += rbi_place_size(at))
        if (rbi_cell_of(at)->stored || rbi_cell_of(at)->loaded)
            *rbi_cell_of(at) = (struct rbi_cell){0};
}

void rbi_conclude_iteration(void)
{
    if (store.access.size)
        judge_store();
    report_found();
    found.fault.access.caller = NULL;
    load_count = 0;
    memset(rootball_known_loads.skipped, 0, sizeof rootball_known_loads.skipped);
}

static void restart_clock(void)
{
    rbi_forget_cells();
    rbi_nest.now = 0;
    past_count = 0;
}

void rbi_start_races(const struct rbi_queued_work *kernel)
{
    pthread_mutex_lock(&lock);
    if (rbi_nest.now > UINT32_MAX / 2)
        restart_clock();
    running = &past[past_count++ % PAST_KERNELS];
    *running = (struct rbi_past_kernel){.device = kernel->device,
                                        .origin = kernel->origin,
                                        .queue = kernel->work.queue,
                                        .clock = kernel->clock,
                                        .first_time = ++rbi_nest.now};
    rival_count = rbi_nest.depth = 0;
    for (size_t i = 0; i < RBI_MIN(past_count, PAST_KERNELS); i++)
        if (rbi_may_overlap(&past[i], kernel))
            rivals[rival_count++] = &past[i];
    const bool is_alone = !rival_count && !kernel->overtakes && !kernel->overtaken;
    harmless_before = harmless_between_stores = is_alone ? running->first_time : 0;
    rbi_checked.seeks_races = true;
}

void rbi_finish_races(void)
{
    if (rbi_checked.seeks_races)
        rbi_tick();
    rbi_checked.seeks_races = false;
    rbi_report_postponed();
    harmless_before = 0;
    forget_loads();
    running->last_time = rbi_nest.now;
    running->ended = rbi_queue_clock();
    pthread_mutex_unlock(&lock);
}

static void report_update(const struct rbi_queued_work *update, const struct rbi_cell *cell,
                          uintptr_t address, size_t size)
{
    const void *loader = rbi_call_site_address(cell->loader);
    struct rbi_race race = {.first = {.use = RBI_USE_WRITE},
                            .second = {.caller = loader, .use = RBI_USE_READ},
                            .rival = rival_at(cell->loaded)};
    rbi_report(&(struct rbi_fault){.kind = RBI_FAULT_QUEUE_RACE,
                                   .access = {loader, address, size, RBI_LOAD, NULL},
                                   .queued = update,
                                   .race = &race});
}

/* It counts as a kernel that stores the places which it changes. If no other work is near, that
 * needs no record: a later kernel that does not wait for it would have run first. */
void rbi_race_update(const struct rbi_queued_work *update)
{
    const struct rbi_piece *piece = &update->work.piece;
    rbi_start_races(update);
    const size_t compared = rival_count || update->overtakes ? piece->size : 0;
    if (compared)
        rbi_cut_places(piece->to, compared);
    for (size_t at = 0, size; at < compared; at += size) {
        size = rbi_place_size(piece->to + at);
        if (memcmp((const void *)(piece->to + at), (const void *)(piece->from + at), size) == 0)
            continue;
        struct rbi_cell *cell = rbi_cell_of(piece->to + at);
        if (races_with_load(cell))
            report_update(update, cell, piece->to + at, size);
        *cell = (struct rbi_cell){.stored = rbi_nest.now};
    }
    rbi_finish_races();
}
