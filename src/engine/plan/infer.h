/* Between the files that follow an inferred pointer. infer.c has the idea. */
#ifndef ROOTBALL_ENGINE_PLAN_INFER_H
#define ROOTBALL_ENGINE_PLAN_INFER_H

#include "engine/plan/objects.h"
#include "engine/table/pointers.h"

/* One pointer, as it is followed. */
struct rbi_followed {
    const rootball_site_ *site;
    const rootball_site_ *member; /* the site, or NULL for a root */
    rootball_shape *shape;
    uintptr_t where, pointer; /* the first is 0 for a root */
    size_t offset;            /* from there to its first element */
    bool is_end;              /* what follows it is not its own */
    bool counts_back;         /* what comes before it may be */
    bool is_embedded;         /* its objects may be a member of something else */
    bool is_indexed;
    bool has_length; /* as a vector has; its target is just that */
};

/* infer.c. `doubts` are added for all that the target leads to. */
bool rbi_bring_target(struct rbi_walker *walker, const struct rbi_followed *by,
                      struct rbi_target target, unsigned doubts);

/* ---- infer_sections.c ---- */

/* As much of the allocation as can lie in one range with the anchor. */
struct rbi_extent rbi_reachable_part(struct rbi_walker *walker, struct rbi_target target);

/* Whether a member that leads into an entry brings none of the allocation around that. */
bool rbi_means_only_entry(struct rbi_plan *plan, const struct rbi_followed *by,
                          const struct rbi_entry *entry, struct rbi_target target);

/* ---- infer_overlaps.c ---- */

/* Returns whether the allocation has known pointers, where it had to ask. May add to the doubts. */
bool rbi_judge_overlap(struct rbi_walker *walker, const struct rbi_followed *by, uintptr_t anchor,
                       struct rbi_at at, struct rbi_overlap *overlap);

/* ---- infer_neighbours.c ---- */

/* The variable that ends where the pointer's target starts, or nothing. */
struct rbi_extent rbi_variable_before(const struct rbi_walker *walker, uintptr_t pointer,
                                      unsigned hints, struct rbi_extent target);

/* The variable that the pointer may count from 1, or nothing. */
struct rbi_extent rbi_variable_after(const struct rbi_walker *walker, const struct rbi_followed *by,
                                     struct rbi_extent target);

/* Brings one of those, if the pointer may well mean it. */
bool rbi_bring_neighbour(struct rbi_walker *walker, const struct rbi_followed *by, unsigned hints,
                         struct rbi_extent target, struct rbi_extent neighbour);

#endif
