/* What OpenACC or C++ allows in a kernel and GCC 12 does not, in terms that it takes. */
#ifndef ROOTBALL_COMPILER_LOWER_STANDINS_H
#define ROOTBALL_COMPILER_LOWER_STANDINS_H

#include "compiler/analysis/program.h"

/* ---- reductions.c ---- */

/* A local that a construct reduces into, in place of a member or an element. */
struct stand_in {
    const char *name, *object;
};

typedef LIST(struct stand_in) stand_in_list;

/* Puts the locals' names in the construct. The caller declares them, and copies them back. */
stand_in_list replace_reduced_members(struct program *program, const struct directive *construct);

/* Turns reductions on arrays into atomic updates, and private sections into whole arrays. */
void lower_array_clauses(struct program *program, const struct directive *directive);

/* ---- device_idioms.c ---- */

/* Gives a directive's `for` a form that GCC takes: a range or an iterator becomes a count, and `!=`
 * an order. A range must have all of its edits by now. */
void lower_loop_header(struct program *program, const struct directive *directive);

/* __func__, assert, and the standard library's exceptions. */
void lower_failures(struct program *program);

#endif
