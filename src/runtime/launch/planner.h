/* What the steps of planning a geometry share. geometry.c takes them in this order. */
#ifndef ROOTBALL_RUNTIME_LAUNCH_PLANNER_H
#define ROOTBALL_RUNTIME_LAUNCH_PLANNER_H

#include "runtime/launch/expression.h"

#pragma GCC visibility push(hidden)

enum {
    GPU_RESIDENT = 2048,           /* threads on one processor */
    SMALLEST_BLOCK = 2 * RBI_WARP, /* as kernel/team_gpu.h expects */
    LARGEST_BLOCK = 1024,
    /* Small, so that tests are quick, and yet with several warps and an odd number of blocks. */
    SIM_THREADS = 64,
    SIM_BLOCKS = 3,
    SIM_GROUPS = 2
};

struct rbi_loop_choice {
    uint64_t count;
    bool is_guess, is_ordered;
};

struct rbi_planner {
    const struct rbi_geometry_request *request;
    struct rbi_geometry *geometry;
    const struct rbi_variant *variant;
    const struct rbi_split *splits;
    const struct rbi_parallel_loop *loops;
    struct rbi_evaluation guess, exact;
    struct rbi_loop_choice *choices;
    uint32_t *teams; /* for each split, the threads of a subteam */
    uint64_t gangs;
    uint64_t outer_count; /* what the nested variant found, for the inner one; 1 if in order */
};

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t divide_up(uint64_t a, uint64_t b)
{
    return (a + b - 1) / b;
}

static inline uint64_t times(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) || product >> 60 ? UINT64_C(1) << 60 : product;
}

/* The threads that it takes to keep the machine busy. */
static inline uint64_t filling(const struct rbi_geometry_request *request)
{
    return request->machine == RBI_MACHINE_GPU   ? (uint64_t)request->processors * GPU_RESIDENT
           : request->machine == RBI_MACHINE_SIM ? SIM_THREADS * SIM_BLOCKS
                                                 : request->processors;
}

static inline void *parameters_at(const struct rbi_planner *planner, uint32_t offset)
{
    return planner->geometry->parameters + offset;
}

static inline uint64_t iterations_of(const struct rbi_planner *planner,
                                     const struct rbi_split *split)
{
    uint64_t product = 1;
    for (uint32_t i = 0; i < split->loop_count; i++)
        product = times(product, planner->choices[split->first_loop + i].count);
    return product;
}

/* ---- counts.c ---- */

bool rbi_meets_assumptions(struct rbi_planner *planner);

/* Fills in the choices. */
void rbi_find_counts(struct rbi_planner *planner);

/* ---- subteams.c ---- */

/* Fills in the teams, from the inside out. Returns the largest. */
uint32_t rbi_choose_teams(struct rbi_planner *planner);

/* Those of a block. */
uint32_t rbi_choose_threads(struct rbi_planner *planner, uint32_t largest_team);

/* A subteam that is more than a warp must be the whole block. */
void rbi_fit_teams(struct rbi_planner *planner, uint32_t threads);

/* ---- storage.c ---- */

/* Places the storage of a grid of `blocks`, and returns the scratch memory that it all takes. */
uint64_t rbi_place_storage(struct rbi_planner *planner, uint64_t blocks);
uint64_t rbi_group_bytes(const struct rbi_planner *planner, uint64_t blocks);
bool rbi_has_cost_per_block(struct rbi_planner *planner);

#pragma GCC visibility pop

#endif
