/* How many threads a subteam and a block get. A loop that has another split in it gives each
 * iteration a subteam, if that inner loop is the better one for lanes, or if the outer one cannot
 * fill the machine alone. */
#include "runtime/launch/planner.h"

enum {
    GPU_THREADS = RBI_TILE_THREADS, /* in a block */
    GPU_FEWER_THREADS = 128,        /* when that spreads a short loop over more processors */
    GPU_COOPERATIVE_THREADS = 1024, /* since each block must be counted at each wait */
    /* A short loop that diverges is spread over up to this many warps of each processor. */
    SPREAD_WARPS = 16,
    FEWEST_SPREAD_LANES = 8,
    /* How many times longer a loop takes when neighbouring lanes touch memory that is far apart. */
    SCATTER_COST = 3,
    /* A thread of a subteam gets at least this many iterations, before the subteam grows past a
       warp. */
    TEAM_DIVISOR = 8
};

static uint32_t power_at_most(uint64_t value)
{
    return 1u << (63 - __builtin_clzll(larger(smaller(value, LARGEST_BLOCK), 1)));
}

static uint64_t size_or_zero(struct rbi_planner *planner, rbi_expression_index index, long fallback)
{
    const struct rbi_bounds size = rbi_evaluate(&planner->guess, index);
    return size.is_known && size.least > 0 ? (uint64_t)size.least
           : fallback > 0                  ? (uint64_t)fallback
                                           : 0;
}

static bool has_ordered_loop(const struct rbi_planner *planner, const struct rbi_split *split)
{
    bool has = false;
    for (uint32_t i = 0; i < split->loop_count; i++)
        has |= planner->choices[split->first_loop + i].is_ordered;
    return has;
}

/* How many threads one run of the `inner` split should get, when `runs` of them are side by side.
 */
static uint64_t threads_for(struct rbi_planner *planner, const struct rbi_split *outer,
                            const struct rbi_split *inner, uint64_t runs)
{
    const struct rootball_acc_launch *launch = planner->request->launch;
    const bool has_team = inner->flags & RBI_SPLIT_HAS_TEAM;
    const uint64_t each = planner->teams[inner - planner->splits];
    uint64_t count = iterations_of(planner, inner);
    if (inner->flags & RBI_SPLIT_NO_LANES)
        return each;
    if (inner->flags & RBI_SPLIT_AMONG_GANGS)
        count = divide_up(count, runs);
    const uint64_t workers = size_or_zero(planner, inner->workers, launch->workers);
    const uint64_t lanes = size_or_zero(planner, inner->lanes, launch->lanes);
    if (inner->flags & RBI_SPLIT_DIRECTED && (has_team ? workers : lanes))
        return has_team
                   ? times(workers, each)
                   : times(lanes, inner->flags & RBI_SPLIT_AMONG_GANGS ? larger(workers, 1) : 1);
    const uint64_t work = times(count, each);
    /* sim is there to show what lanes would do. */
    if (planner->request->machine == RBI_MACHINE_SIM)
        return work;
    const uint64_t to_fill = power_at_most(filling(planner->request) / runs);
    const bool is_closer = 3 * planner->loops[inner->first_loop].scatter <
                               2 * planner->loops[outer->first_loop].scatter ||
                           outer->flags & RBI_SPLIT_GANGS;
    if (!is_closer)
        return larger(each, smaller(work / TEAM_DIVISOR, to_fill));
    /* All threads of a subteam repeat the rest of the outer iteration. */
    const uint64_t affordable =
        has_team ? UINT64_MAX
                 : times(times(count, inner->repeats), times(inner->work, SCATTER_COST)) /
                       larger(outer->work, 1);
    const uint64_t wanted = smaller(
        affordable, larger(smaller(work / TEAM_DIVISOR, GPU_THREADS), times(each, RBI_WARP)));
    return smaller(work / (inner->flags & RBI_SPLIT_REDUCES ? 2 : 1), larger(to_fill, wanted));
}

static uint64_t runs_of(const struct rbi_planner *planner, const struct rbi_split *split)
{
    uint64_t runs = split->flags & RBI_SPLIT_GANGS ? planner->gangs : iterations_of(planner, split);
    if (split->flags & RBI_SPLIT_AMONG_GANGS)
        runs = divide_up(runs, planner->gangs);
    if (split->flags & RBI_SPLIT_NO_LANES)
        runs = 1;
    return split->parent < 0 ? runs
                             : times(runs, runs_of(planner, &planner->splits[split->parent]));
}

uint32_t rbi_choose_teams(struct rbi_planner *planner)
{
    uint32_t largest = 1;
    for (uint32_t s = 0; s < planner->variant->splits.count; s++)
        planner->teams[s] = 1;
    for (uint32_t s = planner->variant->splits.count; s-- > 0;) {
        const struct rbi_split *inner = &planner->splits[s];
        const struct rbi_split *outer = inner->parent < 0 ? NULL : &planner->splits[inner->parent];
        if (has_ordered_loop(planner, inner))
            planner->teams[s] = 1;
        if (!outer)
            largest = (uint32_t)larger(largest, planner->teams[s]);
        else if (outer->flags & RBI_SPLIT_HAS_TEAM)
            planner->teams[inner->parent] = (uint32_t)larger(
                planner->teams[inner->parent],
                power_at_most(threads_for(planner, outer, inner, runs_of(planner, outer))));
    }
    return largest;
}

void rbi_fit_teams(struct rbi_planner *planner, uint32_t threads)
{
    for (uint32_t s = 0; s < planner->variant->splits.count; s++) {
        const struct rbi_split *split = &planner->splits[s];
        const uint32_t available = split->parent < 0 ? threads : planner->teams[split->parent];
        uint32_t team = (uint32_t)smaller(planner->teams[s], available);
        if (team > RBI_WARP && team < threads)
            team = 2 * team == available ? available : RBI_WARP;
        if (split->flags & RBI_SPLIT_NO_LANES && split->flags & RBI_SPLIT_HAS_TEAM)
            team = available;
        planner->teams[s] = team;
    }
}

static uint32_t resident_threads(const struct rbi_planner *planner, uint32_t threads)
{
    const struct rbi_geometry_request *request = planner->request;
    return threads *
           request->resident_blocks(request->context, planner->geometry->variant, threads);
}

/* A warp takes the different ways of its lanes one after another. So while the GPU has warps to
 * spare, each gets fewer lanes, as a block of its own. Returns 0 if that does not apply. */
static uint32_t spread_lanes(const struct rbi_planner *planner, uint64_t busy)
{
    const struct rbi_variant *variant = planner->variant;
    if (variant->splits.count != 1 || !(planner->splits[0].flags & RBI_SPLIT_DIVERGES) ||
        variant->flags || variant->storage.count || planner->choices[0].is_guess)
        return 0;
    const uint64_t warps = planner->request->processors *
                           smaller(resident_threads(planner, RBI_WARP) / RBI_WARP, SPREAD_WARPS);
    for (uint32_t lanes = FEWEST_SPREAD_LANES; lanes < RBI_WARP; lanes *= 2)
        if (busy <= warps * lanes)
            return lanes;
    return 0;
}

uint32_t rbi_choose_threads(struct rbi_planner *planner, uint32_t largest_team)
{
    const struct rbi_geometry_request *request = planner->request;
    if (request->machine == RBI_MACHINE_HOST || !planner->variant->splits.count)
        return 1;
    if (request->machine == RBI_MACHINE_SIM)
        return SIM_THREADS;
    const struct rbi_split *first = &planner->splits[0];
    const uint64_t busy = times(runs_of(planner, first), planner->teams[0]);
    const uint32_t spread = spread_lanes(planner, busy);
    if (spread)
        return spread;
    uint32_t threads =
        planner->variant->flags & RBI_VARIANT_COOPERATIVE ? GPU_COOPERATIVE_THREADS
        : busy < filling(request) && !(first->flags & (RBI_SPLIT_TILED | RBI_SPLIT_REDUCES))
            ? GPU_FEWER_THREADS
            : GPU_THREADS;
    /* Smaller blocks can fill a processor better when registers are scarce. */
    if (threads > GPU_FEWER_THREADS && !(first->flags & RBI_SPLIT_TILED) &&
        8 * resident_threads(planner, threads) < 7 * resident_threads(planner, GPU_FEWER_THREADS))
        threads = threads > GPU_THREADS ? GPU_THREADS : GPU_FEWER_THREADS;
    /* Their storage should fit in shared memory. */
    if (planner->variant->storage.count && planner->teams[0] > 1 && threads == GPU_THREADS)
        threads = GPU_FEWER_THREADS;
    if (largest_team > RBI_WARP)
        threads = largest_team;
    while (threads > SMALLEST_BLOCK && !resident_threads(planner, threads))
        threads /= 2;
    return threads;
}
