/* Gives each parallel loop of a kernel its threads.
 *
 * A split's loops are shared among the subteams of a block, its *lanes*, and among *blocks*. Lanes
 * go first to the loop whose neighbouring iterations touch neighbouring memory. A loop that has
 * another split in it gives each iteration a subteam, if that inner loop is the better one for
 * lanes, or if the outer one cannot fill the machine alone. Counts are only guesses, and decide
 * only speed: any geometry runs every iteration. */
#include "runtime/launch/geometry.h"
#include "runtime/launch/dependences.h"
#include "runtime/support.h"

#include <string.h>

enum {
    GPU_THREADS = RBI_TILE_THREADS, /* in a block */
    GPU_FEWER_THREADS = 128,        /* when that spreads a short loop over more processors */
    GPU_COOPERATIVE_THREADS = 1024, /* since each block must be counted at each wait */
    GPU_RESIDENT = 2048,            /* threads on one processor */
    SMALLEST_BLOCK = 2 * RBI_WARP,  /* as kernel/team_gpu.h expects */
    LARGEST_BLOCK = 1024,
    /* A nest gets at most this many times the blocks that the GPU holds, since each thread must
     * work out its place in it. A longer single loop is fastest with two iterations a thread. */
    WAVES = 16,
    /* A short loop that diverges is spread over up to this many warps of each processor. */
    SPREAD_WARPS = 16,
    FEWEST_SPREAD_LANES = 8,
    /* Small, so that tests are quick, and yet with several warps and an odd number of blocks. */
    SIM_THREADS = 64,
    SIM_BLOCKS = 3,
    SIM_GROUPS = 2,
    MOST_BLOCKS = 1 << 21, /* so that a thread's number fits 32 bits */
    /* For a count that only the kernel knows. A directive suggests that the loop is a long one. */
    UNKNOWN_DIRECTED_COUNT = 128,
    UNKNOWN_COUNT = 16,
    /* How many times longer a loop takes when neighbouring lanes touch memory that is far apart. */
    SCATTER_COST = 3,
    MOST_ROWS = 1 << 23,
    MOST_INNER_ROWS = 1 << 16,
    LONG_ROW = 128,
    /* A thread of a subteam gets at least this many iterations, before the subteam grows past a
       warp. */
    TEAM_DIVISOR = 8,
    /* A wait of the whole grid costs as much as about this many iterations of each of its threads.
     */
    WAIT_COST = 16,
    /* Room for a private array whose length only the kernel knows. */
    UNKNOWN_SLOT = 64 * 1024
};

struct loop_choice {
    uint64_t count;
    bool is_guess, is_ordered;
};

struct planner {
    const struct rbi_geometry_request *request;
    struct rbi_geometry *geometry;
    const struct rbi_variant *variant;
    const struct rbi_split *splits;
    const struct rbi_parallel_loop *loops;
    struct rbi_evaluation guess, exact;
    struct loop_choice *choices;
    uint32_t *teams; /* for each split, the threads of a subteam */
    uint64_t gangs;
    uint64_t outer_count; /* what the nested variant found, for the inner one; 1 if in order */
};

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static uint64_t divide_up(uint64_t a, uint64_t b)
{
    return (a + b - 1) / b;
}

static uint64_t times(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) || product >> 60 ? UINT64_C(1) << 60 : product;
}

static uint32_t power_at_most(uint64_t value)
{
    return 1u << (63 - __builtin_clzll(larger(smaller(value, LARGEST_BLOCK), 1)));
}

/* The threads that it takes to keep the machine busy. */
static uint64_t filling(const struct rbi_geometry_request *request)
{
    return request->machine == RBI_MACHINE_GPU   ? (uint64_t)request->processors * GPU_RESIDENT
           : request->machine == RBI_MACHINE_SIM ? SIM_THREADS * SIM_BLOCKS
                                                 : request->processors;
}

static void *parameters_at(const struct planner *planner, uint32_t offset)
{
    return planner->geometry->parameters + offset;
}

static void copy_arguments(const struct planner *planner)
{
    const struct rbi_geometry_request *request = planner->request;
    const struct rbi_argument_place *places =
        rbi_schedule_array(request->schedule, planner->variant->arguments);
    for (uint32_t i = 0; i < planner->variant->arguments.count; i++) {
        const struct rbi_argument_place *place = &places[i];
        if (place->index >= request->launch->argument_count ||
            request->arguments[place->index].size != place->size)
            rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                                  "'%s' has another size in a kernel than on the host\n  fix: look "
                                  "for an option or "
                                  "attribute that the host's compiler and clang read differently",
                                  (const char *)request->schedule + place->name),
                         NULL);
        memcpy(parameters_at(planner, place->offset), request->arguments[place->index].bytes,
               place->size);
    }
}

/* ---- Counts ---- */

static uint64_t size_or_zero(struct planner *planner, rbi_expression_index index, long fallback)
{
    const struct rbi_bounds size = rbi_evaluate(&planner->guess, index);
    return size.is_known && size.least > 0 ? (uint64_t)size.least
           : fallback > 0                  ? (uint64_t)fallback
                                           : 0;
}

static bool is_outermost(const struct rbi_split *split)
{
    return split->parent < 0 || split->flags & RBI_SPLIT_AMONG_GANGS;
}

static uint64_t iterations_of(const struct planner *planner, const struct rbi_split *split)
{
    uint64_t product = 1;
    for (uint32_t i = 0; i < split->loop_count; i++)
        product = times(product, planner->choices[split->first_loop + i].count);
    return product;
}

static const struct rbi_split *split_of(const struct planner *planner, uint32_t loop)
{
    const struct rbi_split *split = planner->splits;
    while (loop >= split->first_loop + split->loop_count)
        split++;
    return split;
}

/* A dependence keeps the loop in order, and with it those that it is joined around. */
static void keep_in_order(struct planner *planner, const struct rbi_overlap_test *test)
{
    const struct rbi_split *split = split_of(planner, test->loop);
    for (uint32_t i = split->first_loop; i < split->first_loop + split->loop_count; i++)
        if (planner->loops[i].depth >= planner->loops[test->loop].depth)
            planner->choices[i] = (struct loop_choice){1, false, true};
    if (split->parent < 0 && planner->loops[test->loop].depth == 0)
        planner->geometry->obstacle = (const char *)planner->request->schedule + test->reason;
}

/* Reading a table's rows is worth anything to a loop that would otherwise leave one thread to do
 * all the work. An inner loop only adds lanes, which pays if its rows are few and long. */
static uint64_t most_rows(const struct planner *planner, const struct rbi_overlap_test *test)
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

static void find_counts(struct planner *planner)
{
    for (uint32_t s = 0; s < planner->variant->splits.count; s++) {
        const struct rbi_split *split = &planner->splits[s];
        for (uint32_t i = split->first_loop; i < split->first_loop + split->loop_count; i++) {
            const struct rbi_bounds count = rbi_evaluate(&planner->guess, planner->loops[i].count);
            const bool is_wide = is_outermost(split) && planner->loops[i].depth == 0;
            const bool is_plausible = count.is_known && (count.least > 0 || !count.is_guess);
            const uint64_t inner =
                split->flags & RBI_SPLIT_DIRECTED ? UNKNOWN_DIRECTED_COUNT : UNKNOWN_COUNT;
            planner->choices[i] = (struct loop_choice){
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
        struct loop_choice *choice = &planner->choices[tests[i].loop];
        choice->is_ordered |= runs_alone;
        if (!choice->is_ordered &&
            !rbi_passes_test(&planner->exact, &tests[i], most_rows(planner, &tests[i])))
            keep_in_order(planner, &tests[i]);
    }
}

/* ---- Subteams ---- */

static bool has_ordered_loop(const struct planner *planner, const struct rbi_split *split)
{
    bool has = false;
    for (uint32_t i = 0; i < split->loop_count; i++)
        has |= planner->choices[split->first_loop + i].is_ordered;
    return has;
}

/* How many threads one run of the `inner` split should get, when `runs` of them are side by side.
 */
static uint64_t threads_for(struct planner *planner, const struct rbi_split *outer,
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

static uint64_t runs_of(const struct planner *planner, const struct rbi_split *split)
{
    uint64_t runs = split->flags & RBI_SPLIT_GANGS ? planner->gangs : iterations_of(planner, split);
    if (split->flags & RBI_SPLIT_AMONG_GANGS)
        runs = divide_up(runs, planner->gangs);
    if (split->flags & RBI_SPLIT_NO_LANES)
        runs = 1;
    return split->parent < 0 ? runs
                             : times(runs, runs_of(planner, &planner->splits[split->parent]));
}

/* From the inside out. Returns the largest. */
static uint32_t choose_teams(struct planner *planner)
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

/* A subteam that is more than a warp must be the whole block. */
static void fit_teams(struct planner *planner, uint32_t threads)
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

static uint32_t resident_threads(const struct planner *planner, uint32_t threads)
{
    const struct rbi_geometry_request *request = planner->request;
    return threads *
           request->resident_blocks(request->context, planner->geometry->variant, threads);
}

/* A warp takes the different ways of its lanes one after another. So while the GPU has warps to
 * spare, each gets fewer lanes, as a block of its own. Returns 0 if that does not apply. */
static uint32_t spread_lanes(const struct planner *planner, uint64_t busy)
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

static uint32_t choose_threads(struct planner *planner, uint32_t largest_team)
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

/* ---- Lanes and blocks ---- */

/* The most lanes, up to `available`, that leave few idle in a last round. */
static uint32_t lanes_for(uint64_t count, uint32_t available)
{
    if (count <= available)
        return available < 2 * count && count > RBI_WARP ? lanes_for(count, available / 2)
                                                         : (uint32_t)count;
    uint32_t lanes = available;
    while (lanes > RBI_WARP && lanes % 2 == 0 &&
           divide_up(count, lanes) * lanes > count + count / 8)
        lanes /= 2;
    return lanes;
}

/* Returns the blocks that the split uses, of at most `blocks`. */
static uint64_t share_out(struct planner *planner, const struct rbi_split *split, uint32_t lanes,
                          uint64_t blocks)
{
    uint64_t used = 1;
    for (uint32_t i = 0; i < split->loop_count; i++) {
        const struct loop_choice *choice = &planner->choices[split->first_loop + i];
        const bool is_last = i + 1 == split->loop_count;
        const uint32_t available = split->flags & RBI_SPLIT_TILED && !is_last && i == 0
                                       ? (uint32_t)smaller(lanes, RBI_WARP)
                                       : lanes;
        const uint32_t own = choice->is_ordered ? 1
                             : is_last          ? lanes
                                                : lanes_for(choice->count, available);
        uint64_t needed = divide_up(choice->count, own);
        /* The host's copy of a count may be long out of date. */
        if (choice->is_guess)
            needed = larger(needed, planner->request->processors / used);
        const uint64_t allowed = blocks / used;
        /* Every gang has its part. Otherwise, as few blocks as give the same number of rounds. */
        const uint64_t taken = choice->is_ordered ? 1
                               : is_last && split->flags & RBI_SPLIT_AMONG_GANGS
                                   ? allowed
                                   : divide_up(needed, divide_up(needed, allowed));
        *(struct rbi_loop_parameters *)parameters_at(
            planner, planner->loops[split->first_loop + i].parameters) =
            (struct rbi_loop_parameters){own, (uint32_t)taken,
                                         (uint32_t)divide_up(1u << RBI_LANES_INVERSE_SHIFT, own),
                                         choice->is_ordered, divide_up(UINT64_C(1) << 63, taken)};
        lanes /= own;
        used *= taken;
    }
    return used;
}

static uint64_t slot_size(struct planner *planner, const struct rbi_storage *storage)
{
    const struct rbi_bounds exact = rbi_evaluate(&planner->exact, storage->size);
    const struct rbi_bounds guess = rbi_evaluate(&planner->guess, storage->size);
    const uint64_t likely = guess.is_known && guess.most > 0 ? (uint64_t)guess.most : 0;
    const uint64_t size = exact.is_known ? (exact.most > 0 ? (uint64_t)exact.most : 1)
                                         : larger(UNKNOWN_SLOT, times(likely, 4));
    return divide_up(size, 16) * 16;
}

static uint64_t group_bytes(const struct planner *planner, uint64_t blocks)
{
    const uint64_t partials =
        divide_up(blocks, planner->geometry->groups) * planner->variant->partial_size;
    return RBI_RESULT_BYTES + divide_up(partials, 256) * 256;
}

/* Places the storage of a grid of `blocks`, and returns the scratch memory that it all takes. */
static uint64_t place_storage(struct planner *planner, uint64_t blocks)
{
    const struct rbi_storage *storage =
        rbi_schedule_array(planner->request->schedule, planner->variant->storage);
    const bool counts_in = planner->variant->flags & RBI_VARIANT_COUNTS_IN;
    const uint64_t start =
        RBI_SCRATCH_COUNTERS + planner->geometry->groups * group_bytes(planner, blocks);
    uint64_t near = 0, far = start;
    for (uint32_t i = 0; i < planner->variant->storage.count; i++) {
        const uint64_t size = slot_size(planner, &storage[i]);
        const bool is_tally = storage[i].kind == RBI_STORAGE_TALLY;
        const uint64_t in_block =
            storage[i].split < 0 ? is_tally
                                 : planner->geometry->threads / planner->teams[storage[i].split];
        struct rbi_storage_parameters *parameters = parameters_at(planner, storage[i].parameters);
        *parameters = (struct rbi_storage_parameters){
            near, size,
            storage[i].kind != RBI_STORAGE_FAR && near + times(size, in_block) <= RBI_NEAR_BYTES};
        if (parameters->is_near) {
            near += size * in_block;
        } else if (!is_tally) {
            parameters->offset = divide_up(far, 256) * 256;
            far = parameters->offset + times(size, larger(in_block * blocks, 1));
        }
    }
    return counts_in || far > start ? far : 0;
}

static bool has_cost_per_block(struct planner *planner)
{
    const struct rbi_storage *storage =
        rbi_schedule_array(planner->request->schedule, planner->variant->storage);
    bool has = place_storage(planner, 1) > 0;
    for (uint32_t i = 0; i < planner->variant->storage.count; i++)
        has |= storage[i].kind == RBI_STORAGE_TALLY;
    return has;
}

static uint64_t blocks_for_pairs(const struct planner *planner)
{
    if (planner->variant->loops.count != 1)
        return 0;
    return smaller(divide_up(planner->choices[0].count, 2 * (uint64_t)planner->geometry->threads),
                   MOST_BLOCKS);
}

static uint64_t most_blocks(struct planner *planner)
{
    const struct rbi_geometry_request *request = planner->request;
    struct rbi_geometry *geometry = planner->geometry;
    uint64_t blocks = request->machine == RBI_MACHINE_SIM ? SIM_BLOCKS : request->processors;
    if (request->machine == RBI_MACHINE_GPU) {
        blocks *= larger(
            request->resident_blocks(request->context, geometry->variant, geometry->threads), 1);
        if (!has_cost_per_block(planner))
            blocks = larger(blocks * WAVES, blocks_for_pairs(planner));
    }
    while (planner->variant->storage.count &&
           place_storage(planner, blocks) > request->scratch_limit) {
        if (blocks == 1 && geometry->threads <= SMALLEST_BLOCK)
            break;
        if (blocks == 1) {
            geometry->threads /= 2;
            fit_teams(planner, geometry->threads);
        }
        blocks = divide_up(blocks, 2);
    }
    return blocks;
}

/* Unless the construct says how many, one for each iteration that the machine can run at once. */
static uint64_t choose_gangs(const struct planner *planner)
{
    const long *asked = planner->request->launch->gangs;
    uint64_t gangs = (uint64_t)rbi_gangs_asked_for(planner->request->launch);
    for (uint32_t s = 0; s < planner->variant->splits.count && asked[0] <= 0; s++)
        if (planner->splits[s].flags & RBI_SPLIT_AMONG_GANGS)
            gangs = larger(gangs, smaller(iterations_of(planner, &planner->splits[s]),
                                          filling(planner->request)));
    return gangs;
}

static uint64_t set_split(struct planner *planner, const struct rbi_split *split, uint64_t blocks)
{
    const long *asked = planner->request->launch->gangs;
    const uint32_t team = planner->teams[split - planner->splits];
    struct rbi_split_parameters *parameters = parameters_at(planner, split->parameters);
    *parameters = (struct rbi_split_parameters){(uint32_t)__builtin_ctz(team), 1, 0, 0};
    if (split->flags & RBI_SPLIT_GANGS)
        planner->choices[split->first_loop].count = planner->gangs;
    if (split->parent < 0)
        return share_out(planner, split, planner->geometry->threads / team, blocks);
    uint64_t gangs = split->flags & RBI_SPLIT_AMONG_GANGS ? planner->gangs : 1;
    if (split->flags & RBI_SPLIT_AMONG_GANGS &&
        (split->dimension || asked[1] > 0 || asked[2] > 0)) {
        for (uint32_t i = 0; i < split->dimension; i++)
            parameters->gang_divisor *= asked[i] > 0 ? (uint32_t)asked[i] : 1;
        gangs = parameters->gang_count =
            asked[split->dimension] > 0 ? (uint32_t)asked[split->dimension] : 1;
    }
    share_out(planner, split, planner->teams[split->parent] / team, gangs);
    return 1;
}

/* Whether a block for each outer iteration would take longer than the whole grid for them all. */
static bool is_starved(const struct planner *planner)
{
    const struct rbi_geometry_request *request = planner->request;
    const uint64_t outer = iterations_of(planner, &planner->splits[0]);
    const uint64_t inner = iterations_of(planner, &planner->splits[1]);
    const struct rbi_variant *other =
        &((const struct rbi_schedule *)request->schedule)->variants[RBI_INNER];
    if (!other->parameter_size)
        return false;
    if (request->machine == RBI_MACHINE_SIM)
        return outer < SIM_BLOCKS + !!other->groups && inner > SIM_THREADS;
    const uint64_t waits = other->groups ? divide_up(outer, RBI_MOST_GROUPS) : outer;
    return outer < request->processors &&
           times(outer, inner) / filling(request) + waits * WAIT_COST < inner / LARGEST_BLOCK;
}

/* Returns the blocks of one group, of `blocks` in all. */
static uint64_t form_groups(struct planner *planner, uint64_t blocks)
{
    struct rbi_geometry *geometry = planner->geometry;
    if (!planner->variant->groups)
        return blocks;
    const bool is_sim = planner->request->machine == RBI_MACHINE_SIM;
    geometry->groups = (unsigned)smaller(larger(smaller(planner->outer_count, blocks), 1),
                                         is_sim ? SIM_GROUPS : RBI_MOST_GROUPS);
    *(struct rbi_loop_parameters *)parameters_at(planner, planner->variant->groups) =
        (struct rbi_loop_parameters){.lanes = 1, .blocks = geometry->groups};
    return is_sim ? blocks : blocks / geometry->groups;
}

static bool meets_assumptions(struct planner *planner)
{
    const struct rbi_overlap_test *tests =
        rbi_schedule_array(planner->request->schedule, planner->variant->assumptions);
    for (uint32_t i = 0; i < planner->variant->assumptions.count; i++)
        if (!rbi_passes_test(&planner->exact, &tests[i], MOST_INNER_ROWS))
            return false;
    return true;
}

/* Returns the variant that it has planned, or another that would do better. */
static unsigned plan_variant(struct planner *planner)
{
    struct rbi_geometry *geometry = planner->geometry;
    const struct rbi_variant *variant = planner->variant;
    copy_arguments(planner);
    if (!meets_assumptions(planner))
        return RBI_AS_WRITTEN;
    find_counts(planner);
    planner->gangs = choose_gangs(planner);
    const uint32_t largest_team = choose_teams(planner);
    if (geometry->variant == RBI_NESTED && is_starved(planner)) {
        planner->outer_count = iterations_of(planner, &planner->splits[0]);
        return RBI_INNER;
    }
    if (geometry->variant == RBI_NESTED && largest_team == 1)
        return RBI_FLAT;
    geometry->threads = choose_threads(planner, largest_team);
    fit_teams(planner, geometry->threads);
    const uint64_t allowed = variant->splits.count ? form_groups(planner, most_blocks(planner)) : 1;
    if (planner->request->launch->gangs[0] <= 0 && variant->splits.count)
        planner->gangs = smaller(planner->gangs, allowed * (geometry->threads / planner->teams[0]));
    uint64_t blocks = 1;
    for (uint32_t s = 0; s < variant->splits.count; s++)
        blocks = larger(blocks, set_split(planner, &planner->splits[s], allowed));
    geometry->blocks = (unsigned)blocks * geometry->groups;
    geometry->waits = variant->flags & RBI_VARIANT_WAITS;
    geometry->cooperative = variant->flags & RBI_VARIANT_COOPERATIVE && blocks > 1;
    geometry->scratch_size = place_storage(planner, geometry->blocks);
    geometry->parameter_size = variant->parameter_size;
    *(struct rbi_launch_parameters *)parameters_at(planner, 0) = (struct rbi_launch_parameters){
        NULL, planner->gangs, group_bytes(planner, geometry->blocks)};
    return geometry->variant;
}

static unsigned try_variant(const struct rbi_geometry_request *request,
                            struct rbi_geometry *geometry, unsigned index, uint64_t *outer_count)
{
    const struct rbi_variant *variant =
        &((const struct rbi_schedule *)request->schedule)->variants[index];
    if (!variant->parameter_size)
        return RBI_FLAT;
    const size_t count = variant->expressions.count + 1;
    struct rbi_bounds results[2][count];
    bool is_done[2][count];
    struct loop_choice choices[variant->loops.count + 1];
    uint32_t teams[variant->splits.count + 1];
    memset(is_done, 0, sizeof is_done);
    const struct rbi_expression *expressions =
        rbi_schedule_array(request->schedule, variant->expressions);
    struct planner planner = {
        request,
        geometry,
        variant,
        rbi_schedule_array(request->schedule, variant->splits),
        rbi_schedule_array(request->schedule, variant->loops),
        {request, expressions, false, count - 1, results[0], .is_done = is_done[0]},
        {request, expressions, true, count - 1, results[1], .is_done = is_done[1]},
        choices,
        teams,
        1,
        *outer_count};
    geometry->variant = index;
    geometry->groups = 1;
    geometry->obstacle = NULL;
    const unsigned better = plan_variant(&planner);
    rbi_end_evaluation(&planner.exact);
    *outer_count = planner.outer_count;
    return better;
}

void rbi_plan_geometry(const struct rbi_geometry_request *request, struct rbi_geometry *geometry)
{
    uint64_t outer_count = 1;
    for (unsigned tried = RBI_VARIANTS, better = RBI_NESTED; better != tried;)
        better = try_variant(request, geometry, tried = better, &outer_count);
}

void rbi_set_scratch(struct rbi_geometry *geometry, uintptr_t scratch)
{
    ((struct rbi_launch_parameters *)(void *)geometry->parameters)->scratch = (char *)scratch;
}
