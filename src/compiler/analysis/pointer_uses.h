/* How a kernel uses a pointer, where that decides how much data must come with it. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_POINTER_USES_H
#define ROOTBALL_COMPILER_ANALYSIS_POINTER_USES_H

#include "compiler/analysis/program.h"

/* For the walk, which calls it for an expression before its operands. */
void note_pointer_roles(struct program *program, CXCursor cursor);

/* An end pointer is only compared or subtracted, and brings no data of its own. */
bool is_only_compared(struct program *program, span_list uses);

/* Whether some use looks as if it reached the elements before the pointer. */
bool may_count_back(struct program *program, span_list uses);

/* What one use says of whether a pointer is an array's end, as in `q < p` or `p[-1]`. */
enum end_evidence { IS_LIMIT, MAY_BE_END, IS_NO_END };
enum end_evidence end_evidence(struct program *program, struct span use);

/* Used only as `p->m` or `*p`, here and in the functions that it is handed to. Its target then
 * needs no known allocation, and may lie in any caller's frame. */
bool points_at_one_object(struct program *program, struct type pointer, span_list uses);

/* The same for one use of any pointer expression. */
bool use_reaches_one_object(struct program *program, struct span use);

/* Whether a kernel plainly reads or writes what the variable points at, itself or in a helper. For
 * an array of pointers, `levels` is its rank. */
bool is_dereferenced(struct program *program, const struct variable *variable, size_t levels,
                     const struct directive *construct);

/* Whether the struct ends in an array of one element, as old code has it that allocates more. */
bool ends_in_one_element(struct type type);

#endif
