/* Chooses a kernel's variant, and gives each of its parallel loops its threads.
 *
 * A split's loops are shared among the subteams of a block, its *lanes*, and among *blocks*. Lanes
 * go first to the loop whose neighbouring iterations touch neighbouring memory. planner.h lists the
 * steps that come before. */
#include "runtime/launch/geometry.h"
#include "runtime/launch/planner.h"
#include "runtime/support.h"

#include <string.h>

enum {
    /* A nest gets at most this many times the blocks that the GPU holds, since each thread must
     * work out its place in it. A longer single loop is fastest with two iterations a thread. */
    WAVES = 16,
    MOST_BLOCKS = 1 << 21, /* so that a thread's number fits 32 bits */
    /* A wait of the whole grid costs as much as about this many iterations of each of its threads.
     */
    WAIT_COST = 16
};

static void copy_arguments(const struct rbi_planner *planner)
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
static uint64_t share_out(struct rbi_planner *planner, const struct rbi_split *split,
                          uint32_t lanes, uint64_t blocks)
{
    uint64_t used = 1;
    for (uint32_t i = 0; i < split->loop_count; i++) {
        const struct rbi_loop_choice *choice = &planner->choices[split->first_loop + i];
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

static uint64_t blocks_for_pairs(const struct rbi_planner *planner)
{
    if (planner->variant->loops.count != 1)
        return 0;
    return smaller(divide_up(planner->choices[0].count, 2 * (uint64_t)planner->geometry->threads),
                   MOST_BLOCKS);
}

static uint64_t most_blocks(struct rbi_planner *planner)
{
    const struct rbi_geometry_request *request = planner->request;
    struct rbi_geometry *geometry = planner->geometry;
    uint64_t blocks = request->machine == RBI_MACHINE_SIM ? SIM_BLOCKS : request->processors;
    if (request->machine == RBI_MACHINE_GPU) {
        blocks *= larger(
            request->resident_blocks(request->context, geometry->variant, geometry->threads), 1);
        if (!rbi_has_cost_per_block(planner))
            blocks = larger(blocks * WAVES, blocks_for_pairs(planner));
    }
    while (planner->variant->storage.count &&
           rbi_place_storage(planner, blocks) > request->scratch_limit) {
        if (blocks == 1 && geometry->threads <= SMALLEST_BLOCK)
            break;
        if (blocks == 1) {
            geometry->threads /= 2;
            rbi_fit_teams(planner, geometry->threads);
        }
        blocks = divide_up(blocks, 2);
    }
    return blocks;
}

/* Unless the construct says how many, one for each iteration that the machine can run at once. */
static uint64_t choose_gangs(const struct rbi_planner *planner)
{
    const long *asked = planner->request->launch->gangs;
    uint64_t gangs = (uint64_t)rbi_gangs_asked_for(planner->request->launch);
    for (uint32_t s = 0; s < planner->variant->splits.count && asked[0] <= 0; s++)
        if (planner->splits[s].flags & RBI_SPLIT_AMONG_GANGS)
            gangs = larger(gangs, smaller(iterations_of(planner, &planner->splits[s]),
                                          filling(planner->request)));
    return gangs;
}

static uint64_t set_split(struct rbi_planner *planner, const struct rbi_split *split,
                          uint64_t blocks)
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

/* ---- Variants ---- */

/* Whether a block for each outer iteration would take longer than the whole grid for them all. */
static bool is_starved(const struct rbi_planner *planner)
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
static uint64_t form_groups(struct rbi_planner *planner, uint64_t blocks)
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

/* Returns the variant that it has planned, or another that would do better. */
static unsigned plan_variant(struct rbi_planner *planner)
{
    struct rbi_geometry *geometry = planner->geometry;
    const struct rbi_variant *variant = planner->variant;
    copy_arguments(planner);
    if (!rbi_meets_assumptions(planner))
        return RBI_AS_WRITTEN;
    rbi_find_counts(planner);
    planner->gangs = choose_gangs(planner);
    const uint32_t largest_team = rbi_choose_teams(planner);
    if (geometry->variant == RBI_NESTED && is_starved(planner)) {
        planner->outer_count = iterations_of(planner, &planner->splits[0]);
        return RBI_INNER;
    }
    if (geometry->variant == RBI_NESTED && largest_team == 1)
        return RBI_FLAT;
    geometry->threads = rbi_choose_threads(planner, largest_team);
    rbi_fit_teams(planner, geometry->threads);
    const uint64_t allowed = variant->splits.count ? form_groups(planner, most_blocks(planner)) : 1;
    if (planner->request->launch->gangs[0] <= 0 && variant->splits.count)
        planner->gangs = smaller(planner->gangs, allowed * (geometry->threads / planner->teams[0]));
    uint64_t blocks = 1;
    for (uint32_t s = 0; s < variant->splits.count; s++)
        blocks = larger(blocks, set_split(planner, &planner->splits[s], allowed));
    geometry->blocks = (unsigned)blocks * geometry->groups;
    geometry->waits = variant->flags & RBI_VARIANT_WAITS;
    geometry->cooperative = variant->flags & RBI_VARIANT_COOPERATIVE && blocks > 1;
    geometry->scratch_size = rbi_place_storage(planner, geometry->blocks);
    geometry->parameter_size = variant->parameter_size;
    *(struct rbi_launch_parameters *)parameters_at(planner, 0) = (struct rbi_launch_parameters){
        NULL, planner->gangs, rbi_group_bytes(planner, geometry->blocks)};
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
    struct rbi_loop_choice choices[variant->loops.count + 1];
    uint32_t teams[variant->splits.count + 1];
    memset(is_done, 0, sizeof is_done);
    const struct rbi_expression *expressions =
        rbi_schedule_array(request->schedule, variant->expressions);
    struct rbi_planner planner = {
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
