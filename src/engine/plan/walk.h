/* The state of the fast walk, shared by its visits (walk.c) and its scheduling (tasks.c). */
#ifndef ROOTBALL_ENGINE_PLAN_WALK_H
#define ROOTBALL_ENGINE_PLAN_WALK_H

#include "engine/plan/plan.h"

/* An inferred array has no sure end. What is in doubt of some objects is so of all behind them. */
enum rbi_doubt {
    RBI_GUESSED = 1,  /* they may be other data */
    RBI_ANOTHERS = 2, /* another structure holds them, but perhaps only one of the two means them */
    RBI_PASSED = 4    /* with both: a member steps through their array, and is at another now */
};

/* Objects whose shapes are still to be run. */
struct rbi_task {
    uintptr_t start;
    size_t count, size;
    rootball_shape *shape;
    uint16_t flags; /* of their bytes */
    bool input;
    bool visited;
    uint8_t doubts;
};

/* Objects behind an inferred pointer, whose number arrays.c has yet to settle. */
struct rbi_array {
    struct rbi_task task; /* all that there may be */
    struct rbi_extent allocation;
    uintptr_t pointer;
};

struct rbi_anchor {
    uintptr_t host;
    size_t size; /* of the type that is pointed to there */
    bool has_pointers;
};

/* The pointers of a shape's objects behind which the walk reads, by offset. */
struct rbi_hot_members {
    rootball_shape *shape;
    size_t count, offsets[4];
};

struct rbi_walker {
    rootball_walk visitor;
    struct rbi_walkers *all;
    struct rbi_plan *plan;
    struct rbi_scratch *scratch;
    RBI_VECTOR(struct rbi_task) tasks;
    RBI_VECTOR(struct rbi_array) arrays;
    uint8_t doubts;                /* of the object that is being visited */
    RBI_VECTOR(uintptr_t) windows; /* where it has bins */
    struct rbi_map large_blocks;
    size_t visits, next_share; /* it shares no work before so many visits */
    unsigned depth;
    bool unwinding; /* new objects wait on the stack, until the running shapes have returned */
    struct rbi_hot_members hot;
    struct rbi_extent member; /* the embedded array or struct that is being visited */
    uintptr_t unattached; /* the last pointer that was left to the program so; a vector's end goes
                             with it */
    uint16_t object_flags;
    uint64_t pointer_digest;
    struct rbi_directory directory; /* of its bins */
};

/* A device keeps these from one walk to the next. */
struct rbi_walkers {
    struct rbi_walker *walkers[RBI_MAX_THREADS];
    struct rbi_scratch scratch[RBI_MAX_THREADS];
    unsigned threads_used;
    bool parallel;
    unsigned rounds;
    RBI_VECTOR(struct rbi_anchor) anchors; /* near this round's arrays, in address order */
    struct rbi_map covered;   /* by allocation and shape, objects that earlier rounds took on */
    atomic_uint common_flags; /* that every visited object was logged with */

    _Alignas(64) atomic_bool locked;
    RBI_VECTOR(struct rbi_task) shared;
    _Alignas(64) atomic_int hunger;       /* idle threads less shared tasks */
    _Alignas(64) atomic_size_t available; /* shared tasks that no thread has spoken for */
    atomic_size_t unfinished;             /* shared tasks and busy threads */

    struct rbi_directory parts;
};

/* walk.c */
int rbi_walk_visit(rootball_walk *visitor, const rootball_site_ *site, const void *where,
                   ptrdiff_t first, ptrdiff_t count, rootball_shape *shape);

static inline bool rbi_walk_should_share(const struct rbi_walker *walker)
{
    return walker->visits >= walker->next_share &&
           atomic_load_explicit(&walker->all->hunger, memory_order_relaxed) > 0;
}

/* objects.c: runs the shapes of the task's first few objects, and takes those off it. */
void rbi_walk_some(struct rbi_walker *walker, struct rbi_task *task);

/* arrays.c: gives the first walker the tasks of the next round, if there are any. */
bool rbi_resume_arrays(struct rbi_walker *first, unsigned threads);

#endif
