/* Finds races with no luck of timing. A checked kernel runs on one thread, and says where each
 * parallel loop starts, iterates and ends. A clock ticks at each of those, and every place in
 * device memory remembers the time of a store and of a load. An earlier access is parallel to this
 * one if its time lies in a loop that is still running, but before that loop's current iteration:
 *
 *     time      1 2 | 3 4 5 | 6 7 | 8      a loop entered at 3, in its iteration from 8:
 *     iteration       0       1     2      times 3 to 7 are parallel, and 1, 2 and 8 are not
 *
 * One load is enough to remember: a new one replaces it unless it is parallel to the new one, and
 * then whatever is parallel to the new one is parallel to it too (Feng and Leiserson's rule).
 *
 * A store that leaves the value as it was is no fault, so a store is judged after it has happened,
 * at the kernel's next call of the checker. */
#include "check/races.h"

#include "base/directory.h"
#include "base/vector.h"
#include "check/queues.h"
#include "check/report.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

enum {
    MOST_LEVELS = 16, /* loops further in count as sequential */
    PAST_KERNELS = 256,
    MOST_COMPARED = 64, /* a longer store is taken to change something */
    RECENT_LOADS = 8,
    PLANES = 8,
    STEP = 4 /* a long access has a cell for each so many bytes */
};

enum store_flag { ATOMIC = 1, UNCHANGED = 2, UPDATE = 4, REREAD = 8 };

/* For the accesses that start at one byte. */
struct cell {
    uint32_t stored, loaded; /* times; 0 is never */
    rbi_call_site storer, loader;
    uint32_t flags; /* of the store */
};

/* Bytes at the same place in a word share a plane, so an array of doubles touches only one. */
struct cells {
    struct cell planes[PLANES][RBI_CHUNK / PLANES];
};

struct level {
    int loop;
    bool is_gangs;
    const void *caller;
    uint32_t first, current; /* when its first iteration started, and its current one */
    RBI_VECTOR(uint32_t) starts;
};

/* All of this belongs to the thread that holds the lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *chunks[RBI_CHUNKS];
static uint32_t now;
static struct level levels[MOST_LEVELS];
static size_t depth;
static const void *loop_of_site[UINT16_MAX + 1]; /* the outermost one inside the gangs */

static struct rbi_past_kernel past[PAST_KERNELS], *running;
static size_t past_count, rival_count;
static const struct rbi_past_kernel *rivals[PAST_KERNELS];

static uintptr_t recent_loads[RECENT_LOADS]; /* of the current iteration */
static size_t load_count;

static struct {
    struct rbi_access access; /* its size is 0 if there is none */
    uint8_t before[MOST_COMPARED];
} store;

/* The rest of its iteration says what kind of access a race's second one is. */
static struct {
    struct rbi_fault fault; /* likewise */
    struct rbi_race race;
} found;

static struct cell *cell_in(struct cells *cells, uintptr_t address)
{
    return &cells->planes[address % PLANES][address % RBI_CHUNK / PLANES];
}

static struct cell *cell_of(uintptr_t address)
{
    void **slot = &chunks[(address >> RBI_CHUNK_BITS) % RBI_CHUNKS];
    struct cells *cells = *slot ? *slot : rbi_leaf_make(slot, sizeof *cells);
    if (!cells)
        rbi_check_run_out();
    return cell_in(cells, address);
}

/* ---- Which times are parallel to the present ---- */

static const struct level *parallel_level(uint32_t time)
{
    for (const struct level *level = levels; level < levels + depth && time >= level->first;
         level++)
        if (time < level->current)
            return level;
    return NULL;
}

static const struct rbi_past_kernel *rival_at(uint32_t time)
{
    for (size_t i = 0; i < rival_count; i++)
        if (rivals[i]->first_time <= time && time <= rivals[i]->last_time)
            return rivals[i];
    return NULL;
}

static inline bool is_parallel(uint32_t time)
{
    return time >= running->first_time ? parallel_level(time) != NULL
                                       : rival_count && rival_at(time);
}

static uint32_t iteration_at(const struct level *level, uint32_t time)
{
    size_t low = 0, high = level->starts.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(level->starts.items[middle] <= time ? &low : &high) = middle;
    }
    return (uint32_t)low;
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
    return flags & UPDATE ? RBI_USE_UPDATE : flags & REREAD ? RBI_USE_TEMPORARY : RBI_USE_WRITE;
}

static void note_race(struct rbi_access access, enum rbi_use use, uint32_t time, rbi_call_site site,
                      enum rbi_use earlier_use)
{
    if (found.fault.access.size && found.fault.access.address == access.address)
        return;
    report_found();
    struct rbi_race *race = &found.race;
    const struct level *level = parallel_level(time);
    *race = (struct rbi_race){.first = {rbi_call_site_address(site), earlier_use, 0},
                              .second = {access.caller, use, 0},
                              .rival = level ? NULL : rival_at(time)};
    found.fault = (struct rbi_fault){.kind = level ? RBI_FAULT_RACE : RBI_FAULT_QUEUE_RACE,
                                     .access = access,
                                     .queued = rbi_checked.kernel,
                                     .race = race};
    if (!level)
        return;
    race->first.iteration = iteration_at(level, time);
    race->second.iteration = (uint32_t)level->starts.count - 1;
    race->has_gangs = levels->is_gangs;
    race->is_between_gangs = level->is_gangs;
    race->loop = level->caller;
    if (level->is_gangs)
        race->loop = depth > 1 && loop_of_site[site] == levels[1].caller ? levels[1].caller : NULL;
}

static rbi_call_site site_of(const void *caller)
{
    const rbi_call_site site = rbi_call_site_for(caller);
    if (depth && levels->is_gangs)
        loop_of_site[site] = depth > 1 ? levels[1].caller : NULL;
    return site;
}

static struct rbi_access part_of(const struct rbi_access *access, size_t offset)
{
    struct rbi_access part = *access;
    part.address += offset;
    part.size -= offset;
    return part;
}

static size_t step_of(const struct rbi_access *access)
{
    return access->size <= sizeof(double) ? access->size : STEP;
}

__attribute__((noinline)) static void note_load(struct cell *cell, const void *caller)
{
    cell->loaded = now;
    cell->loader = site_of(caller);
}

static void judge_load(const struct rbi_access *access)
{
    recent_loads[load_count++ % RECENT_LOADS] = access->address;
    for (size_t at = 0; at < access->size; at += step_of(access)) {
        struct cell *cell = cell_of(access->address + at);
        if (!is_parallel(cell->stored))
            cell->flags |= cell->stored >= running->first_time ? REREAD : 0;
        else if (!(cell->flags & (ATOMIC | UNCHANGED)) &&
                 found.fault.access.caller != access->caller)
            note_race(part_of(access, at), RBI_USE_READ, cell->stored, cell->storer,
                      use_of_store(cell->flags));
        if (!is_parallel(cell->loaded))
            note_load(cell, access->caller);
    }
}

static bool was_just_loaded(uintptr_t address)
{
    for (size_t i = 0; i < RBI_MIN(load_count, RECENT_LOADS); i++)
        if (recent_loads[i] == address)
            return true;
    return false;
}

/* A kernel that read what an earlier launch was still to write is queues.c's to report. */
static bool races_with_load(const struct cell *cell)
{
    if (cell->loaded >= running->first_time)
        return parallel_level(cell->loaded);
    const struct rbi_past_kernel *rival = rival_at(cell->loaded);
    return rival && rival->clock < running->clock;
}

static void judge_stored_cell(const struct rbi_access *part, unsigned flags, rbi_call_site site)
{
    struct cell *cell = cell_of(part->address);
    const bool follows_rival = is_parallel(cell->stored);
    if (!(flags & UNCHANGED) && found.fault.access.caller != part->caller) {
        if (follows_rival && !(flags & cell->flags & ATOMIC))
            note_race(*part, use_of_store(flags), cell->stored, cell->storer,
                      use_of_store(cell->flags));
        else if (!(flags & ATOMIC) && races_with_load(cell))
            note_race(*part, use_of_store(flags), cell->loaded, cell->loader, RBI_USE_READ);
    }
    if (!follows_rival && cell->stored == now) /* the iteration's first store says what it is */
        flags = (flags & cell->flags & (UNCHANGED | ATOMIC)) | (cell->flags & (UPDATE | REREAD));
    cell->stored = now;
    cell->storer = site;
    cell->flags = flags;
}

static void judge_store(void)
{
    const struct rbi_access access = store.access;
    store.access.size = 0;
    const bool is_same = access.size <= MOST_COMPARED &&
                         memcmp(store.before, (const void *)access.address, access.size) == 0;
    const unsigned flags = (is_same ? UNCHANGED : 0U) | (access.flags & RBI_ATOMIC ? ATOMIC : 0U) |
                           (was_just_loaded(access.address) ? UPDATE : 0U);
    const rbi_call_site site = site_of(access.caller);
    if (found.fault.access.size && found.fault.access.address == access.address &&
        found.race.second.use == RBI_USE_READ)
        found.race.second =
            (struct rbi_racer){access.caller, RBI_USE_UPDATE, found.race.second.iteration};
    for (size_t at = 0; at < access.size; at += step_of(&access)) {
        const struct rbi_access part = part_of(&access, at);
        judge_stored_cell(&part, flags, site);
    }
}

void rbi_look_for_race(const void *caller, uintptr_t address, size_t size, unsigned flags)
{
    if (rbi_checked.own_work)
        return;
    if (store.access.size)
        judge_store();
    if (!size || !(rbi_state_of(address) & rbi_state_of(address + size - 1) & RBI_LIVE))
        return;
    const struct rbi_access access = {caller, address, size, flags, (const uint8_t *)address};
    if (flags & RBI_STORE) {
        store.access = access;
        memcpy(store.before, access.values, RBI_MIN(size, MOST_COMPARED));
    } else if (!(flags & RBI_ATOMIC)) {
        judge_load(&access);
    }
}

/* Most loads are of data that this kernel has not stored, and need little more than a look. */
void rbi_look_for_race_of_load(const void *caller, uintptr_t address, size_t size)
{
    struct cells *cells = chunks[(address >> RBI_CHUNK_BITS) % RBI_CHUNKS];
    struct cell *cell = cells ? cell_in(cells, address) : NULL;
    if (!cell || cell->stored >= running->first_time || store.access.size || rival_count ||
        rbi_checked.own_work) {
        rbi_look_for_race(caller, address, size, RBI_LOAD);
        return;
    }
    recent_loads[load_count++ % RECENT_LOADS] = address;
    if (cell->loaded != now && !parallel_level(cell->loaded))
        note_load(cell, caller);
}

void rbi_forget_races(uintptr_t start, size_t size)
{
    if (store.access.size)
        judge_store();
    for (uintptr_t address = start; address < start + size; address++)
        if (cell_of(address)->stored || cell_of(address)->loaded)
            *cell_of(address) = (struct cell){0};
}

/* ---- What a checked kernel calls ---- */

/* A clock that has run out ends the search in this kernel. */
static void tick(void)
{
    if (store.access.size)
        judge_store();
    report_found();
    found.fault.access.caller = NULL;
    load_count = 0;
    rbi_checked.seeks_races = ++now != UINT32_MAX;
}

/* A jump may have left loops further in with no word. NULL if this one is too deep to be followed.
 */
static struct level *return_to(int loop)
{
    size_t through = depth;
    while (through && levels[through - 1].loop != loop)
        through--;
    depth = through ? through : depth;
    return through ? &levels[through - 1] : NULL;
}

RBI_SHARED void rootball_check_loop_enter(int loop, int is_gangs)
{
    if (!rbi_checked.seeks_races || depth == MOST_LEVELS)
        return;
    tick();
    struct level *level = &levels[depth++];
    level->loop = loop;
    level->is_gangs = is_gangs;
    level->caller = RBI_CALLER;
    level->first = level->current = now + 1;
    level->starts.count = 0;
}

RBI_SHARED void rootball_check_loop_iterate(int loop)
{
    if (!rbi_checked.seeks_races)
        return;
    tick();
    struct level *level = return_to(loop);
    if (level && !RBI_PUSH(level->starts, level->current = now))
        rbi_check_run_out();
}

RBI_SHARED void rootball_check_loop_leave(int loop)
{
    if (!rbi_checked.seeks_races)
        return;
    tick();
    if (return_to(loop))
        depth--;
}

/* ---- Kernels ---- */

static void restart_clock(void)
{
    for (size_t i = 0; i < RBI_CHUNKS; i++)
        if (chunks[i])
            madvise(chunks[i], sizeof(struct cells), MADV_DONTNEED);
    now = 0;
    past_count = 0;
}

void rbi_start_races(const struct rbi_queued_work *kernel)
{
    pthread_mutex_lock(&lock);
    if (now > UINT32_MAX / 2)
        restart_clock();
    running = &past[past_count++ % PAST_KERNELS];
    *running = (struct rbi_past_kernel){.device = kernel->device,
                                        .origin = kernel->origin,
                                        .queue = kernel->work.queue,
                                        .clock = kernel->clock,
                                        .first_time = ++now};
    rival_count = depth = 0;
    for (size_t i = 0; i < RBI_MIN(past_count, PAST_KERNELS); i++)
        if (rbi_may_overlap(&past[i], kernel))
            rivals[rival_count++] = &past[i];
    rbi_checked.seeks_races = true;
}

void rbi_finish_races(void)
{
    if (rbi_checked.seeks_races)
        tick();
    rbi_checked.seeks_races = false;
    running->last_time = now;
    running->ended = rbi_queue_clock();
    pthread_mutex_unlock(&lock);
}
