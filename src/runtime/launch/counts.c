/* How many iterations each loop of a launch has, and which loops a dependence keeps in order.
 * Counts are only guesses, and decide only speed: any geometry runs every iteration. */
#include "runtime/launch/dependences.h"
#include "runtime/launch/planner.h"

enum {
    /* For a count that only the kernel knows. A directive suggests that the loop is a long one. */
    UNKNOWN_DIRECTED_COUNT = 128,
    UNKNOWN_COUNT = 16,
    MOST_ROWS = 1 << 23,
    MOST_INNER_ROWS = 1 << 16,
    LONG_ROW = 128
};

static bool is_outermost(const struct rbi_split *split)
{
    return split->parent < 0 || split->flags & RBI_SPLIT_AMONG_GANGS;
}

static const struct rbi_split *split_of(const struct rbi_planner *planner, uint32_t loop)
{
    const struct rbi_split *split = planner->splits;
    while (loop >= split->first_loop + split->loop_count)
        split++;
    return split;
}

/* A dependence keeps the loop in order, and with it those that it is joined around. */
static void keep_in_order(struct rbi_planner *planner, const struct rbi_overlap_test *test)
{
    const struct rbi_split *split = split_of(planner, test->loop);
    for (uint32_t i = split->first_loop; i < split->first_loop + split->loop_count; i++)
        if (planner->loops[i].depth >= planner->loops[test->loop].depth)
            planner->choices[i] = (struct rbi_loop_choice){1, false, true};
    if (split->parent < 0 && planner->loops[test->loop].depth == 0)
        planner->geometry->obstacle = (const char *)planner->request->schedule + test->reason;
}

/* Reading a table's rows is worth anything to a loop that would otherwise leave one thread to do
 * all the work. An inner loop only adds lanes, which pays if its rows are few and long. */
static uint64_t most_rows(const struct rbi_planner *planner, const struct rbi_overlap_test *test)
{
    const struct rbi_split *split = split_of(planner, test->loop);
    const enum rbi_machine machine = planner->request->machine;
    if (split->parent < 0 && planner->loops[test->loop].depth == 0)
        return MOST_ROWS;
    const bool pays =
        machine == RBI_MACHINE_SIM ||
        (machine == RBI_MACHINE_GPU && planner->choices[test->loop].count >= LONG_ROW);
    return pays ? MOST_INNER_ROWS : 0;
}

void rbi_find_counts(struct rbi_planner *planner)
{
    for (uint32_t s = 0; s < planner->variant->splits.count; s++) {
        const struct rbi_split *split = &planner->splits[s];
        for (uint32_t i = split->first_loop; i < split->first_loop + split->loop_count; i++) {
            const struct rbi_bounds count = rbi_evaluate(&planner->guess, planner->loops[i].count);
            const bool is_wide = is_outermost(split) && planner->loops[i].depth == 0;
            const bool is_plausible = count.is_known && (count.least > 0 || !count.is_guess);
            const uint64_t inner =
                split->flags & RBI_SPLIT_DIRECTED ? UNKNOWN_DIRECTED_COUNT : UNKNOWN_COUNT;
            planner->choices[i] = (struct rbi_loop_choice){
                is_plausible ? larger((uint64_t)count.least, 1) & (UINT64_MAX >> 4)
                : is_wide    ? filling(planner->request)
                             : inner,
                count.is_guess && is_wide, false};
        }
    }
    const struct rbi_overlap_test *tests =
        rbi_schedule_array(planner->request->schedule, planner->variant->tests);
    /* One thread needs no test, since it can always run a loop as it was written. */
    const bool runs_alone =
        planner->request->machine == RBI_MACHINE_HOST && planner->request->processors == 1;
    for (uint32_t i = 0; i < planner->variant->tests.count; i++) {
        struct rbi_loop_choice *choice = &planner->choices[tests[i].loop];
        choice->is_ordered |= runs_alone;
        if (!choice->is_ordered &&
            !rbi_passes_test(&planner->exact, &tests[i], most_rows(planner, &tests[i])))
            keep_in_order(planner, &tests[i]);
    }
}

bool rbi_meets_assumptions(struct rbi_planner *planner)
{
    const struct rbi_overlap_test *tests =
        rbi_schedule_array(planner->request->schedule, planner->variant->assumptions);
    for (uint32_t i = 0; i < planner->variant->assumptions.count; i++)
        if (!rbi_passes_test(&planner->exact, &tests[i], MOST_INNER_ROWS))
            return false;
    return true;
}
