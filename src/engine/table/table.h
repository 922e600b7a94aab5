/* The present table: all windows of a device, the entries on their runs, and look-ups both ways.
 * Everything here needs the device's lock; the look-ups may run on several of its workers. */
#ifndef ROOTBALL_ENGINE_TABLE_TABLE_H
#define ROOTBALL_ENGINE_TABLE_TABLE_H

#include "base/hash.h"
#include "engine/entry.h"
#include "engine/table/window.h"

/* An inferred pointer that a footprint's walk followed; see pointers.h. */
struct rbi_known_pointer {
    uintptr_t anchor, end;           /* the start of its slice, and the end of the allocation */
    uintptr_t where;                 /* the member that has just this value, or 0 */
    const rootball_site_ *site;      /* NULL for a root */
    struct rbi_footprint *footprint; /* NULL once that has gone */
    uint32_t lead;                   /* how far before the anchor it points, if it counts from 1 */
    uint32_t step; /* the least by which the host has moved it in the allocation, or 0 */
    bool is_guess; /* the structure may have no such pointer */
    bool to_objects;
    bool is_indexed;  /* device code may step from its target to the next */
    bool is_owner;    /* a container's own, so any other pointer into its target is a view */
    bool counts_back; /* the bytes before it may be its own */
    bool is_end;      /* of the slice before it; the one after may be anybody's */
};

struct rbi_known {
    RBI_VECTOR(struct rbi_known_pointer) index; /* in address order */
    size_t gone, longest_lead;
    atomic_bool has_gaps; /* a large walk has left out one to an array */
    struct rbi_footprint *_Atomic unindexed;
    pthread_mutex_t lock;
};

/* Data that directives have ended since a kernel last ran. A structure that leaves just after it,
 * as in `copy(particles) copyin(cells)`, may have that kernel's pointers into it. */
struct rbi_departure {
    uintptr_t address, start, end;
};

enum { RBI_MOST_DEPARTED = 64 };
struct rbi_departed {
    size_t count; /* of entries; it may exceed the list, whose oldest are overwritten */
    struct rbi_departure list[RBI_MOST_DEPARTED];
    RBI_VECTOR(struct rbi_departure) carried; /* by address; see rbi_note_departure */
};

enum { RBI_RECENT_SECTIONS = 32 };

struct rbi_table {
    struct rbi_window *windows;
    struct rbi_entry *entries;
    uint64_t entry_count, borrowers, linked_count;
    bool has_freed_holder;   /* the host has freed the bytes of an entry that holds others */
    bool has_untracked;      /* some run that is neither named nor foreign may not be tracked */
    bool has_biases;         /* some slot may have one */
    atomic_bool has_swapped; /* some entry may list swapped pointers */
    uint64_t last_parting;   /* the clock when objects last outlived a footprint that held them */
    uint64_t dropped;        /* grows whenever runs go */
    uint64_t clock;          /* the latest birth; see footprint.h */
    struct rbi_known known;
    struct rbi_map pools; /* by an allocation's start: the footprint that its users share, or 0 */
    size_t pool_count;
    atomic_size_t leftovers; /* such footprints; see footprint.h */
    _Atomic uint64_t moves;  /* grows whenever device addresses change */

    /* Entries with deferred members, by their start; and all such members. */
    RBI_VECTOR(uintptr_t) deferring;
    uint64_t deferred;
    _Atomic uint64_t by_hand;    /* that ever were */
    _Atomic uint64_t to_objects; /* those of them whose data has pointers itself */
    bool defers_all; /* a carried pointer was detached, and any entry may be its holder */

    /* By a hash of a large allocation: the small section of it that a member last led into, plus 1
     * if that was taken for a tile. See plan/infer_sections.c. */
    _Atomic uintptr_t sections[RBI_RECENT_SECTIONS];
    bool has_only_tiles; /* the rest of such an allocation did not fit */

    struct rbi_departed departed;
    struct rbi_directory directory;
};

/* A run in the table. */
struct rbi_at {
    struct rbi_window *window;
    size_t index;
};

static inline struct rbi_window *rbi_table_window(const struct rbi_table *table, uintptr_t host)
{
    return rbi_directory_get(&table->directory, host);
}

static inline bool rbi_table_run(const struct rbi_table *table, uintptr_t host, struct rbi_at *at)
{
    *at = (struct rbi_at){rbi_table_window(table, host), 0};
    if (!at->window)
        return false;
    at->index = rbi_first_run(at->window, (uint16_t)host);
    return at->index < at->window->run_count && at->window->runs[at->index].start <= (uint16_t)host;
}

static inline struct rbi_run *rbi_at_run(struct rbi_at at)
{
    return &at.window->runs[at.index];
}

static inline uintptr_t rbi_at_start(struct rbi_at at)
{
    return at.window->base + rbi_at_run(at)->start;
}

static inline uintptr_t rbi_at_end(struct rbi_at at)
{
    return at.window->base + rbi_at_run(at)->last + 1;
}

/* rbi_table_run for the thread that holds the lock, which is faster for runs near the last. */
static inline bool rbi_table_run_near(const struct rbi_table *table, uintptr_t host,
                                      struct rbi_at *at)
{
    *at = (struct rbi_at){rbi_table_window(table, host), 0};
    if (!at->window)
        return false;
    at->index = rbi_first_run_near(at->window, (uint16_t)host);
    return at->index < at->window->run_count && at->window->runs[at->index].start <= (uint16_t)host;
}

/* The entry that names this byte, or NULL. */
static inline struct rbi_entry *rbi_table_entry(const struct rbi_table *table, uintptr_t host)
{
    const struct rbi_window *window = rbi_table_window(table, host);
    struct rbi_at at;
    return window && window->extras && rbi_table_run(table, host, &at)
               ? window->extras[at.index].entry
               : NULL;
}

/* Whether what kernels store in the run is on record. */
static inline bool rbi_run_takes_marks(const struct rbi_window *window, size_t index)
{
    const struct rbi_entry *entry = rbi_run_entry(window, index);
    return entry ? entry->is_linked : window->runs[index].state & RBI_RUN_TRACKED;
}

/* The same, or it is for a named run whose transfers go by their own rules. */
static inline bool rbi_run_has_marks(const struct rbi_window *window, size_t index)
{
    const struct rbi_entry *entry = rbi_run_entry(window, index);
    return rbi_run_takes_marks(window, index) ||
           (entry && (entry->keeps_marks || entry->spares_host_fields));
}

/* Whether the run may not move on the device. With `widening`, a movable entry may. */
static inline bool rbi_run_is_fixed(struct rbi_at at, bool widening)
{
    const struct rbi_entry *entry = rbi_run_entry(at.window, at.index);
    return (entry && !(widening && (entry->request.flags & RBI_MOVABLE) && !entry->handed_out)) ||
           (rbi_at_run(at)->state & RBI_RUN_PINNED) || rbi_run_place(at.window, at.index)->foreign;
}

/* Steps through the runs that overlap [start, end). Begin with a zeroed `at`. */
bool rbi_table_next(const struct rbi_table *table, uintptr_t start, uintptr_t end,
                    struct rbi_at *at);

#define RBI_EACH_RUN(at, table, start, end)                                                        \
    for (struct rbi_at at = {NULL, 0}; rbi_table_next(table, start, end, &(at));)

struct rbi_found {
    enum rbi_presence presence;
    uintptr_t delta;         /* if carried or named */
    struct rbi_entry *entry; /* the first that overlaps */
    struct rbi_at run;       /* if the bytes are exactly one carried run; else its window is NULL */
};

struct rbi_found rbi_table_find(const struct rbi_table *table, uintptr_t start, uintptr_t end);

bool rbi_table_has_slots(const struct rbi_table *table, uintptr_t start, uintptr_t end);

/* A slot in the table. */
struct rbi_slot_at {
    struct rbi_window *window;
    size_t index;
    uintptr_t where; /* on the host */
};

static inline bool rbi_is_slot_at(struct rbi_slot_at at)
{
    return at.window && at.index < at.window->slot_count &&
           rbi_slot_position(at.window->slots[at.index]) == (uint16_t)at.where;
}

/* Whether there is a slot at `where`. If only its window exists, *at is where it would go. */
static inline bool rbi_table_slot(const struct rbi_table *table, uintptr_t where,
                                  struct rbi_slot_at *at)
{
    struct rbi_window *window = rbi_table_window(table, where);
    *at = (struct rbi_slot_at){window, window ? rbi_first_slot(window, (uint16_t)where) : 0, where};
    return rbi_is_slot_at(*at);
}

/* The same for the thread that holds the lock, which is faster for slots near the last. */
static inline bool rbi_table_slot_near(const struct rbi_table *table, uintptr_t where,
                                       struct rbi_slot_at *at)
{
    struct rbi_window *window = rbi_table_window(table, where);
    *at = (struct rbi_slot_at){window, window ? rbi_first_slot_near(window, (uint16_t)where) : 0,
                               where};
    return rbi_is_slot_at(*at);
}

/* All zero if there is no slot at `where`. */
static inline struct rbi_slot_extra rbi_table_slot_extra(const struct rbi_table *table,
                                                         uintptr_t where)
{
    struct rbi_slot_at at;
    return rbi_table_slot(table, where, &at) ? rbi_slot_extra(at.window, at.index)
                                             : (struct rbi_slot_extra){0, 0};
}

/* Where the data lies that the host's pointer leads to now. */
static inline uintptr_t rbi_slot_target(struct rbi_slot_at at)
{
    return rbi_load64((const void *)at.where) + (uintptr_t)rbi_slot_extra(at.window, at.index).bias;
}

/* Steps through the slots in [start, end), as rbi_table_next does through runs. */
bool rbi_table_next_slot(const struct rbi_table *table, uintptr_t start, uintptr_t end,
                         struct rbi_slot_at *at);

#define RBI_EACH_SLOT(at, table, start, end)                                                       \
    for (struct rbi_slot_at at = {NULL, 0, 0}; rbi_table_next_slot(table, start, end, &(at));)

static inline bool rbi_is_followed(struct rbi_slot_at at)
{
    return rbi_slot_flags(at.window->slots[at.index]) & RBI_SLOT_FOLLOWED;
}

/* The run that a pointer points into, or else just past. */
static inline bool rbi_table_target(const struct rbi_table *table, uintptr_t host,
                                    struct rbi_at *at)
{
    return rbi_table_run(table, host, at) || rbi_table_run(table, host - 1, at);
}

/* A pointer's value for the device: its bits, if what it points to is absent. */
static inline uintptr_t rbi_table_translate(const struct rbi_table *table, uintptr_t pointer,
                                            ptrdiff_t bias)
{
    struct rbi_at at;
    return pointer && rbi_table_target(table, pointer + (uintptr_t)bias, &at)
               ? pointer + rbi_run_delta(at.window, at.index)
               : pointer;
}

/* Whether a link, as the host has it now, differs from what the device was last given. */
static inline bool rbi_table_link_changed(const struct rbi_table *table,
                                          const struct rbi_window *window, size_t slot)
{
    rbi_slot recorded = window->slots[slot];
    uintptr_t pointer = rbi_load64((const void *)(window->base + rbi_slot_position(recorded)));
    return !rbi_slot_holds(recorded,
                           rbi_table_translate(table, pointer, rbi_slot_extra(window, slot).bias));
}

/* The run that a device address lies in, or else just past. */
bool rbi_table_reverse(rootball_device *device, uintptr_t address, struct rbi_at *at);

struct rbi_window_list {
    struct rbi_window *first, *last;
};

/* Makes a window findable; its directory cell must exist. Each thread adds to a list of its own,
 * which the table then takes. */
void rbi_table_add_window(struct rbi_table *table, struct rbi_window *window,
                          struct rbi_window_list *list);
void rbi_table_take_list(struct rbi_table *table, struct rbi_window_list *list);

/* The window at `host`, made if need be. NULL if memory is exhausted. */
struct rbi_window *rbi_table_open_window(struct rbi_table *table, uintptr_t host);

/* Drops the runs from index `first` up to `end` that are doomed or have no entry and no holder,
 * with their slots, and the window once it is empty. Emptied placements go to
 * device->call.released. */
void rbi_table_sweep(rootball_device *device, struct rbi_window *window, size_t first, size_t end);
void rbi_table_sweep_range(rootball_device *device, uintptr_t start, uintptr_t end);

/* Drops a window whatever it holds. */
void rbi_table_drop_window(rootball_device *device, struct rbi_window *window);

/* Makes absent bytes a run with no holder, alone in a placement whose origin is its first line.
 * The window must have room for that, and extras. */
struct rbi_at rbi_table_add_run(struct rbi_table *table, struct rbi_window *window,
                                struct rbi_extent bytes, struct rbi_placement *placement,
                                unsigned flags);

/* Makes absent bytes of one window a run that fills a placement, with no holder. */
bool rbi_table_adopt(rootball_device *device, uintptr_t host, struct rbi_placement *placement,
                     unsigned flags);

/* Takes a run off its placement, which is released if that was its last. */
void rbi_table_unplace(rootball_device *device, struct rbi_at at);

/* Widens [*start, *end) to the blocks that its ends lie in. */
void rbi_table_widen(const struct rbi_table *table, uintptr_t *start, uintptr_t *end);

/* Whether these bytes are one range on the device, or all that is present of them may move. */
bool rbi_table_can_join(const struct rbi_table *table, uintptr_t start, uintptr_t end);

/* Keeps these bytes from ever moving. */
void rbi_table_pin(struct rbi_table *table, uintptr_t start, uintptr_t end);

/* Makes a run boundary at `host`. */
bool rbi_table_cut(struct rbi_table *table, uintptr_t host);

/* An entry that is on no run yet, with the request's count. NULL if memory is exhausted. */
struct rbi_entry *rbi_entry_create(struct rbi_table *table, const struct rbi_request *request);

/* Notes that these of the entry's members are managed by hand, and may be unattached. */
bool rbi_entry_defer(struct rbi_table *table, struct rbi_entry *entry, uint64_t members);

void rbi_entry_destroy(struct rbi_table *table, struct rbi_entry *entry);

#endif
