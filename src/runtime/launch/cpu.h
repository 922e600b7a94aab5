/* A grid of blocks and threads on the CPU, for sim and for the host. */
#ifndef ROOTBALL_RUNTIME_LAUNCH_CPU_H
#define ROOTBALL_RUNTIME_LAUNCH_CPU_H

#include "runtime/launch/run.h"

#pragma GCC visibility push(hidden)

enum { RBI_CPU_SCRATCH_LIMIT = 256 << 20 };

/* All that a planned launch needs, in one piece, so that a queue can keep a copy. */
struct rbi_cpu_grid {
    rbi_cpu_kernel *kernel;
    void (*use_globals)(void *const *addresses);
    bool is_simulated;
    struct rbi_mark_map marks;
    size_t size; /* of this, with the globals */
    struct rbi_geometry geometry;
    void *globals[];
};

static inline size_t rbi_cpu_grid_size(const struct rbi_run *run)
{
    return sizeof(struct rbi_cpu_grid) + run->image->global_count * sizeof(void *);
}

/* As rbi_plan. */
void rbi_plan_cpu_grid(struct rbi_run *run, struct rbi_geometry_request request,
                       struct rbi_cpu_grid *grid);

/* Gives the grid the calling thread's scratch memory. */
void rbi_give_scratch(struct rbi_cpu_grid *grid);

/* Runs every `stride`th block from `first` on. Other host threads run the rest meanwhile. */
void rbi_run_blocks(const struct rbi_cpu_grid *grid, unsigned first, unsigned stride);

#pragma GCC visibility pop

/* Before each kernel on sim: tells its guards where device memory lies; see kernel/guards.h. */
void rbi_prepare_guards(void);

#endif
