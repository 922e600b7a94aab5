/* Ranges of host addresses, each of which selects some of the runs that it covers. */
#ifndef ROOTBALL_ENGINE_TABLE_RANGE_H
#define ROOTBALL_ENGINE_TABLE_RANGE_H

#include "engine/table/table.h"

/* Which of the runs in a range are meant; footprint.h explains births.
 *
 * A run records whether it was writable to the walk that brought it. Another walk may reach it
 * through a const pointer, or the reverse, and its claim then says so. A fetch skips what is not
 * writable, and what another entry names, under all selections but the first. */
enum rbi_selection {
    RBI_SELECT_ALL,            /* the program asked for these very bytes */
    RBI_SELECT_REACHED,        /* any birth: a walk has just found them, and writable */
    RBI_SELECT_OWN,            /* born with the footprint */
    RBI_SELECT_OLDER,          /* born before it, and as writable as they record */
    RBI_SELECT_OLDER_INVERTED, /* born before it, and writable only if they record otherwise */
    RBI_SELECT_TRACKED         /* any that takes marks, writable or not */
};

/* Host addresses within one window. */
struct rbi_range {
    uintptr_t start;
    uint32_t size;
    enum rbi_selection pick;
};

typedef RBI_VECTOR(struct rbi_range) rbi_ranges;

/* Appends [start, end), a range for each window. */
bool rbi_ranges_add(rbi_ranges *ranges, uintptr_t start, uintptr_t end, enum rbi_selection pick);

/* Sorts by start. Of ranges that start together, keeps only the one with the earliest pick. */
void rbi_ranges_sort(rbi_ranges *ranges);

static inline bool rbi_select_by_birth(enum rbi_selection pick, uint64_t run_birth,
                                       uint64_t footprint_birth)
{
    return pick == RBI_SELECT_OWN ? run_birth == footprint_birth
                                  : pick == RBI_SELECT_REACHED || run_birth < footprint_birth;
}

static inline bool rbi_select_writes(enum rbi_selection pick, unsigned run_state)
{
    return pick == RBI_SELECT_REACHED ||
           !(run_state & RBI_RUN_WRITABLE) == (pick == RBI_SELECT_OLDER_INVERTED);
}

/* The claim on an older run that makes it writable, or not. */
static inline enum rbi_selection rbi_select_older(bool writable, unsigned run_state)
{
    return writable == !(run_state & RBI_RUN_WRITABLE) ? RBI_SELECT_OLDER_INVERTED
                                                       : RBI_SELECT_OLDER;
}

#endif
