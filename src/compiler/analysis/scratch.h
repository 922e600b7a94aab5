/* Variables whose value need not cross the edge of a compute construct, as with an index or a
 * temporary that C89 has declared at the top of its function. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_SCRATCH_H
#define ROOTBALL_COMPILER_ANALYSIS_SCRATCH_H

#include "compiler/analysis/program.h"

/* Whether the first of the uses sets the variable, and the others can only follow that one. */
bool is_set_first(const struct source *source, span_list uses);

/* Whether each use of a local follows an assignment on the same side of every construct. */
bool is_scratch(const struct program *program, const struct function *function,
                struct variable *variable);

#endif
