/* Which earlier accesses are parallel to the present one. A checked kernel runs on one thread, and
 * says where each parallel loop starts, iterates and ends. A clock ticks at each of those. An
 * access is parallel to this one if its time lies in a loop that is still running, but before that
 * loop's current iteration:
 *
 *     time      1 2 | 3 4 5 | 6 7 | 8      a loop entered at 3, in its iteration from 8:
 *     iteration       0       1     2      times 3 to 7 are parallel, and 1, 2 and 8 are not
 *
 * All of this belongs to the thread that is between rbi_start_races and rbi_finish_races. */
#ifndef ROOTBALL_CHECK_ITERATIONS_H
#define ROOTBALL_CHECK_ITERATIONS_H

#include "base/vector.h"
#include "check/races.h"

#pragma GCC visibility push(hidden)

enum { RBI_MOST_LEVELS = 16 }; /* loops further in count as sequential */

/* A parallel loop that is running. */
struct rbi_level {
    int loop;
    bool is_gangs;
    const void *caller, *directive; /* they differ for the inner loops of a collapse */
    uint32_t first, current;        /* when its first iteration started, and its current one */
    RBI_VECTOR(uint32_t) starts;
};

extern struct rbi_nest {
    uint32_t now;
    size_t depth;
    struct rbi_level levels[RBI_MOST_LEVELS];
} rbi_nest;

/* The loop that makes this time parallel to the present, or NULL. */
static inline const struct rbi_level *rbi_parallel_level(uint32_t time)
{
    const struct rbi_level *end = rbi_nest.levels + rbi_nest.depth;
    for (const struct rbi_level *level = rbi_nest.levels; level < end && time >= level->first;
         level++)
        if (time < level->current)
            return level;
    return NULL;
}

/* Moves the clock on. One that has run out ends the search in this kernel. */
void rbi_tick(void);

/* Fills in the loop and both iterations of a race whose first access was at `time`. */
void rbi_place_race(struct rbi_race *race, const struct rbi_level *level, uint32_t time);

#pragma GCC visibility pop

#endif
