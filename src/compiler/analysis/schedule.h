/* Which loops are divided among gangs, and what that makes of their variables. A gang is a thread
 * under --acc=multicore, so the rewriter, the advice and --info all ask here. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_SCHEDULE_H
#define ROOTBALL_COMPILER_ANALYSIS_SCHEDULE_H

#include "compiler/analysis/uses.h"

static inline bool is_loop(const struct directive *directive)
{
    return directive->kind == DIRECTIVE_LOOP || directive->with_loop;
}

/* A directive is within itself. */
bool is_within(const struct directive *inner, const struct directive *outer);

/* The compute construct that is the directive or holds it; NULL in a routine. */
const struct directive *construct_of(const struct directive *directive);

/* Whether the program says that the loop's iterations may run at the same time. */
bool is_independent(const struct directive *loop);

/* Whether the code calls a routine that may have a loop of this level: CLAUSE_GANG and so on. */
bool calls_routine_of(struct program *program, struct span code, enum clause_kind level);

/* Why the threads do not divide the loop among them; NULL if they do. */
const char *why_undivided(struct program *program, const struct directive *loop);

/* Why a `parallel` or `serial` construct has one gang whatever the machine; NULL if it has not. */
const char *why_one_gang(struct program *program, const struct directive *construct);

/* Whether the construct, or a loop in it, has a reduction on the variable. */
bool is_reduced_within(const struct program *program, const struct directive *construct,
                       const char *name);

struct reduction {
    const char *name, *operation, *operand;
    const struct variable *variable; /* NULL for a member */
};

typedef LIST(struct reduction) reduction_list;

/* A variable's name without its scope; a member's or an element's whole text. */
const char *reduced_name(const struct source *source, const struct operand *operand);

/* The loop's own, and those of inner loops that add up over its iterations as well. */
reduction_list reductions_of(struct program *program, const struct directive *loop);

/* Whether each gang has its own copy of the variable outside the loop. */
bool is_gang_private(const struct program *program, const struct directive *loop,
                     const struct reduction *reduction);

/* The first use of each scalar from outside the loop that it changes with no clause or atomic. */
use_list changed_scalars(struct program *program, const struct directive *loop);

#endif
