/* What a checked kernel calls around its parallel loops. */
#include "check/iterations.h"

struct rbi_nest rbi_nest;

void rbi_tick(void)
{
    rbi_conclude_iteration();
    rbi_checked.seeks_races = ++rbi_nest.now != UINT32_MAX;
}

static uint32_t iteration_at(const struct rbi_level *level, uint32_t time)
{
    size_t low = 0, high = level->starts.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(level->starts.items[middle] <= time ? &low : &high) = middle;
    }
    return (uint32_t)low;
}

void rbi_place_race(struct rbi_race *race, const struct rbi_level *level, uint32_t time)
{
    race->first.iteration = iteration_at(level, time);
    race->second.iteration = (uint32_t)level->starts.count - 1;
    race->has_gangs = rbi_nest.levels->is_gangs;
    race->is_between_gangs = level->is_gangs;
    const struct rbi_level *outermost = rbi_nest.levels + race->has_gangs;
    race->is_nested = level > outermost && level->directive != outermost->directive;
    race->loop = level->caller;
    race->directive = level->directive;
}

/* A jump may have left loops further in with no word. NULL for a loop too deep to be followed. */
static struct rbi_level *return_to(int loop)
{
    size_t through = rbi_nest.depth;
    while (through && rbi_nest.levels[through - 1].loop != loop)
        through--;
    if (!through)
        return NULL;
    rbi_nest.depth = through;
    return &rbi_nest.levels[through - 1];
}

RBI_SHARED void rootball_check_loop_enter(int loop, int is_gangs, int is_collapsed)
{
    if (!rbi_checked.seeks_races || rbi_nest.depth == RBI_MOST_LEVELS)
        return;
    rbi_tick();
    struct rbi_level *level = &rbi_nest.levels[rbi_nest.depth++];
    level->loop = loop;
    level->is_gangs = is_gangs;
    level->caller = RBI_CALLER;
    level->directive = is_collapsed && rbi_nest.depth > 1 ? level[-1].directive : RBI_CALLER;
    level->first = level->current = rbi_nest.now + 1;
    level->starts.count = 0;
}

RBI_SHARED void rootball_check_loop_iterate(int loop)
{
    if (!rbi_checked.seeks_races)
        return;
    rbi_tick();
    struct rbi_level *level = return_to(loop);
    if (level && !RBI_PUSH(level->starts, level->current = rbi_nest.now))
        rbi_check_run_out();
    if (level && level->starts.count == 1)
        rbi_review_known_loads();
}

RBI_SHARED void rootball_check_loop_leave(int loop)
{
    if (!rbi_checked.seeks_races)
        return;
    rbi_tick();
    if (return_to(loop))
        rbi_nest.depth--;
}
