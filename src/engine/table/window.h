/* The present table's record of one 64 KB window of host addresses.
 *
 * A run is present bytes that are adjacent and have one history; a slot is a pointer among them,
 * with the value that was last transferred. Each takes 8 bytes. What few of them need (entries,
 * further holders, biases) is in parallel arrays that exist only in the windows that use
 * them. */
#ifndef ROOTBALL_ENGINE_TABLE_WINDOW_H
#define ROOTBALL_ENGINE_TABLE_WINDOW_H

#include "base/directory.h"
#include "engine/table/pool.h"

enum rbi_run_flag {
    RBI_RUN_WRITABLE = 1,   /* to the walk that brought it */
    RBI_RUN_JOINED = 2,     /* in one block with the byte before it */
    RBI_RUN_TRACKED = 4,    /* whenever it is not named; see marks.h */
    RBI_RUN_PINNED = 8,     /* its device address was handed out */
    RBI_RUN_WAS_NAMED = 16, /* by an entry that has ended */
    RBI_RUN_DOOMED = 32,    /* for the next sweep */
    RBI_RUN_FLAGS = RBI_LINE - 1
};

struct rbi_run {
    uint16_t start, last;
    uint16_t state; /* its first line's distance from the placement's origin, plus flags */
    uint16_t place; /* an index into places */
};

/* Without these, a run has one holder, no entry, and its placement's birth. */
struct rbi_run_extra {
    struct rbi_entry *entry;
    uint64_t birth;
    uint64_t holders;
};

/* Position / 8 in bits 51 to 63, flags in bits 48 to 50, and the folded value below. */
typedef uint64_t rbi_slot;

enum rbi_slot_flag {
    RBI_SLOT_KEPT = 0, /* travels as bits */
    RBI_SLOT_LEFT = 1, /* so does a member that is left to the program, but to the device only */
    RBI_SLOT_WEAK = 2, /* in a pointer table; a link only if the table has one */
    RBI_SLOT_LINK = 3, /* is translated, both ways */
    RBI_SLOT_KIND = 3,
    RBI_SLOT_FOLLOWED = 2, /* the bit that the last two kinds have */
    RBI_SLOT_WALKED = 4    /* a shape found it, not only an attach */
};

struct rbi_slot_extra {
    ptrdiff_t bias; /* from where the pointer points to its data */
    uint64_t attachments;
};

struct rbi_window {
    uintptr_t base;
    uintptr_t delta; /* from host to device for all runs, if `uniform` */
    bool uniform;
    bool tracked;     /* some run may be */
    bool unprepared;  /* it is on the list of those whose placements may lack marks */
    bool has_moved;   /* some of its baseline has been outdated, and it may not be listed yet */
    bool is_outdated; /* it is on the list of those whose baseline is to be renewed */
    uint16_t place_hint, run_hint, slot_hint;
    uint32_t run_count, run_capacity, slot_count, slot_capacity;
    uint32_t runs_behind, slots_behind; /* unused room before the arrays, left by removals */
    uint32_t place_count, place_capacity, span_stamp;
    struct rbi_run *runs;
    struct rbi_run_extra *extras;
    uint64_t taken_at;             /* as in a placement, for all of them */
    struct rbi_marks *marks;       /* NULL while none is set */
    unsigned char *twin;           /* or NULL */
    struct rbi_baseline *baseline; /* or NULL */
    rbi_slot *slots;
    struct rbi_slot_extra *slot_extras;
    struct rbi_placement **places;     /* with holes */
    struct rbi_placement *first_place; /* is that array until there are two */
    struct rbi_window *next, *previous;
};

#define RBI_SLOT_VALUE_MASK ((UINT64_C(1) << 48) - 1)

static inline unsigned rbi_slot_position(rbi_slot slot)
{
    return (unsigned)(slot >> 48) & ~7U;
}

static inline unsigned rbi_slot_flags(rbi_slot slot)
{
    return (unsigned)(slot >> 48) & 7U;
}

static inline unsigned rbi_slot_kind(rbi_slot slot)
{
    return rbi_slot_flags(slot) & RBI_SLOT_KIND;
}

/* Addresses stay as they are; other bit patterns stay distinct from those near them. */
static inline uint64_t rbi_slot_fold(uint64_t value)
{
    return (value ^ (value >> 48) * 0x9e3779b97f4bULL) & RBI_SLOT_VALUE_MASK;
}

static inline bool rbi_slot_holds(rbi_slot slot, uint64_t value)
{
    return (slot & RBI_SLOT_VALUE_MASK) == rbi_slot_fold(value);
}

static inline rbi_slot rbi_slot_make(unsigned position_and_flags, uint64_t value)
{
    return (uint64_t)position_and_flags << 48 | rbi_slot_fold(value);
}

static inline void rbi_slot_record(rbi_slot *slot, uint64_t value)
{
    *slot = rbi_slot_make((unsigned)(*slot >> 48), value);
}

static inline struct rbi_slot_extra rbi_slot_extra(const struct rbi_window *window, size_t index)
{
    return window->slot_extras ? window->slot_extras[index] : (struct rbi_slot_extra){0, 0};
}

static inline struct rbi_placement *rbi_run_place(const struct rbi_window *window, size_t index)
{
    return window->places[window->runs[index].place];
}

/* What to add to a host address in the run to get its device address. */
static inline uintptr_t rbi_run_delta(const struct rbi_window *window, size_t index)
{
    struct rbi_run run = window->runs[index];
    return window->places[run.place]->origin + (run.state & ~(unsigned)RBI_RUN_FLAGS) -
           window->base - (run.start & ~(RBI_LINE - 1U));
}

static inline struct rbi_run_extra rbi_run_extra(const struct rbi_window *window, size_t index)
{
    return window->extras ? window->extras[index]
                          : (struct rbi_run_extra){NULL, rbi_run_place(window, index)->birth, 1};
}

static inline struct rbi_entry *rbi_run_entry(const struct rbi_window *window, size_t index)
{
    return window->extras ? window->extras[index].entry : NULL;
}

static inline bool rbi_run_is_tracked(const struct rbi_window *window, size_t index)
{
    return (window->runs[index].state & RBI_RUN_TRACKED) && !rbi_run_entry(window, index);
}

/* The first run that ends at or after `position`, or run_count. */
static inline size_t rbi_first_run(const struct rbi_window *window, size_t position)
{
    size_t low = 0, count = window->run_count;
    if (!count)
        return 0;
    for (; count > 1; count -= count / 2)
        low = window->runs[low + count / 2 - 1].last < position ? low + count / 2 : low;
    return low + (window->runs[low].last < position);
}

enum { RBI_NEARBY = 8 };

/* The same, which is faster if the answer is near `run`. */
static inline size_t rbi_first_run_from(const struct rbi_window *window, size_t run,
                                        size_t position)
{
    run = RBI_MIN(run, window->run_count);
    unsigned steps = 0;
    for (; steps < RBI_NEARBY && run < window->run_count && window->runs[run].last < position;
         steps++)
        run++;
    for (; steps < RBI_NEARBY && run && window->runs[run - 1].last >= position; steps++)
        run--;
    return steps < RBI_NEARBY ? run : rbi_first_run(window, position);
}

/* The same, for the thread that has the window to itself: one call looks at one run again and
 * again, and the next call tends to look at a neighbour. */
static inline size_t rbi_first_run_near(struct rbi_window *window, size_t position)
{
    const size_t run = rbi_first_run_from(window, window->run_hint, position);
    window->run_hint = (uint16_t)run;
    return run;
}

/* The first slot at or after `position`, or slot_count. */
static inline size_t rbi_first_slot(const struct rbi_window *window, size_t position)
{
    size_t low = 0, count = window->slot_count;
    if (!count)
        return 0;
    for (; count > 1; count -= count / 2)
        low = rbi_slot_position(window->slots[low + count / 2 - 1]) < position ? low + count / 2
                                                                               : low;
    return low + (rbi_slot_position(window->slots[low]) < position);
}

/* These two are as for runs. */
static inline size_t rbi_first_slot_from(const struct rbi_window *window, size_t slot,
                                         size_t position)
{
    const rbi_slot *slots = window->slots;
    slot = RBI_MIN(slot, window->slot_count);
    unsigned steps = 0;
    for (; steps < RBI_NEARBY && slot < window->slot_count &&
           rbi_slot_position(slots[slot]) < position;
         steps++)
        slot++;
    for (; steps < RBI_NEARBY && slot && rbi_slot_position(slots[slot - 1]) >= position; steps++)
        slot--;
    return steps < RBI_NEARBY ? slot : rbi_first_slot(window, position);
}

static inline size_t rbi_first_slot_near(struct rbi_window *window, size_t position)
{
    const size_t slot = rbi_first_slot_from(window, window->slot_hint, position);
    window->slot_hint = (uint16_t)slot;
    return slot;
}

static inline bool rbi_window_has_slots(struct rbi_window *window, size_t start, size_t last)
{
    size_t slot = rbi_first_slot_near(window, start & ~(size_t)7);
    return slot < window->slot_count && rbi_slot_position(window->slots[slot]) <= last;
}

/* Room for what is to be added. Reserving changes no meaning, and after it, adding cannot fail. */
struct rbi_room {
    size_t runs, slots, placements;
    bool extras, twin, slot_extras;
};

struct rbi_window *rbi_window_create(uintptr_t base);
void rbi_window_destroy(struct rbi_window *window);
bool rbi_window_grow(struct rbi_window *window, struct rbi_room room);

static inline bool rbi_window_reserve(struct rbi_window *window, struct rbi_room room)
{
    return (window->run_count + room.runs <= window->run_capacity &&
            window->slot_count + room.slots <= window->slot_capacity &&
            window->place_count + room.placements <= window->place_capacity &&
            (!room.extras || window->extras) && (!room.twin || window->twin) &&
            (!room.slot_extras || window->slot_extras)) ||
           rbi_window_grow(window, room);
}

/* Returns the placement's index. */
uint16_t rbi_window_add_place(struct rbi_window *window, struct rbi_placement *placement);
void rbi_window_remove_place(struct rbi_window *window, uint16_t index);

/* Move entries with all that belongs to them, as memmove does. */
void rbi_window_move_runs(struct rbi_window *window, size_t to, size_t from, size_t count);
void rbi_window_move_slots(struct rbi_window *window, size_t to, size_t from, size_t count);

/* Remove the entries from `first` to just before `end`. */
void rbi_window_remove_runs(struct rbi_window *window, size_t first, size_t end);
void rbi_window_remove_slots(struct rbi_window *window, size_t first, size_t end);

/* Makes run `index` two, the second from `position` on. */
void rbi_window_split_run(struct rbi_window *window, size_t index, size_t position);

/* Frees the extras if they say nothing. */
void rbi_window_simplify(struct rbi_window *window);

#endif
