/* How a kernel uses a variable, where that decides how much data must come with it. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_POINTER_USES_H
#define ROOTBALL_COMPILER_ANALYSIS_POINTER_USES_H

#include "compiler/analysis/program.h"

/* Whether the first of the uses sets the variable, and the others can only follow that one. */
bool is_set_first(const struct source *source, span_list uses);

/* Whether no value of a local outlives a compute construct of its function: as with an index that
 * is declared at the top, each use follows an assignment on the same side of the construct. */
bool is_scratch(const struct program *program, const struct function *function,
                struct variable *variable);

/* An end pointer is only compared or subtracted, and brings no data of its own. */
bool is_only_compared(const struct program *program, span_list uses);

/* Used only as `p->m` or `*p`, here and in the functions that it is handed to. Its target then
 * needs no known allocation, and may lie in any caller's frame. */
bool points_at_one_object(const struct program *program, struct type pointer, span_list uses);

/* The same for one use of any pointer expression. */
bool use_reaches_one_object(const struct program *program, struct span use);

#endif
