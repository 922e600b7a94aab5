/* How one variant of a kernel is to run: which loops are parallel, and what keeps its threads
 * acting as the sequential program does. plan_splits and plan_teams fill it in, and emit.h carries
 * it out.
 *
 * A *team* is threads that act as one. They all run the same code and hold the same values, since
 * what they load can change only between waits. At a *split* a team divides into subteams, which
 * share out the iterations of a parallel loop. The whole grid is the first team. Between splits,
 * one thread of a team makes its stores (a *solo*), and the team *waits* wherever a thread could
 * otherwise see memory too early or too late. */
#ifndef ROOTBALL_COMPILER_SCHEDULE_PLAN_H
#define ROOTBALL_COMPILER_SCHEDULE_PLAN_H

#include "compiler/schedule/carried.h"
#include "compiler/schedule/dependence.h"

struct parallel_loop {
    struct loop *loop;
    LLVMValueRef counter; /* a phi that counts its iterations from 0 */
    carried_list carried;
    test_list tests;
    bool may_move_bound; /* if a test fails */
    unsigned scatter;    /* see struct rbi_parallel_loop */
};

struct split {
    struct split *parent;
    size_t index;
    /* From the outermost. Each is all that the one before does, so they are shared out together. */
    LIST(struct parallel_loop *) loops;
    unsigned flags; /* rbi_split_flag */
    bool has_team;  /* a subteam can be more than one thread */
};

/* From `first` to `last`, in one block or as the markers of one loop. */
struct solo {
    LLVMValueRef first, last;
    const struct split *team;
};

struct wait {
    LLVMValueRef before;
    const struct split *team;
};

/* Where the kernel goes on with no parallel loop left to run, and so with one thread. */
struct ending {
    const struct block *block;
    bool waits; /* for all others to get there */
};

struct plan {
    enum rootball_kernel_kind kind;
    int variant; /* the one that it aims at; see uses_nesting */
    struct flow *flow;
    struct memory *memory;
    struct expressions expressions;
    struct loop *gangs; /* the loop over gangs, if the kernel needs more than one */

    LIST(struct split *) splits;        /* each before those in it */
    struct parallel_loop *among_groups; /* in the inner variant, the outer loop; or null */
    test_list assumptions;              /* see accumulators.h */
    struct table obstacles; /* from a loop to why it runs in order, if that is worth saying */

    LIST(struct solo) solos;
    LIST(struct wait) waits;
    LIST(struct ending) endings;
};

enum rootball_kernel_kind kind_of_kernel(LLVMValueRef function);

struct plan *plan_splits(LLVMValueRef function, LLVMTargetDataRef layout, int variant);
void plan_teams(struct plan *plan);

bool calls_large_function(LLVMValueRef instruction);

/* Whether it has splits that the flat variant would lack. If not, it is that variant. */
bool uses_nesting(const struct plan *plan);

/* Whether a nested plan may have too few outer iterations to fill a GPU, however long its inner
 * loops are. The inner variant is then worth its time to compile. */
bool may_starve(const struct plan *plan);

/* Whether that variant's outer iterations need nothing from each other or from the code around
 * them, so that groups of blocks can share them. The second lets an inner plan do so, if it can. */
bool may_use_groups(const struct plan *nested);
void use_groups(struct plan *inner);

/* The split whose subteams run what is directly in this region; null for the whole grid. */
const struct split *team_of(const struct loop *region);

static inline struct loop *outermost_loop(const struct split *split)
{
    return split->loops.items[0]->loop;
}

/* Whether the loop's results are used before its leave marker, and so must be combined sooner. */
bool combines_early(const struct plan *plan, const struct split *split);

#endif
