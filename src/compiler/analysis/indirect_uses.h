/* Whether device code may reach a scalar by another way than its name. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_INDIRECT_USES_H
#define ROOTBALL_COMPILER_ANALYSIS_INDIRECT_USES_H

#include "compiler/analysis/tree.h"

/* For the walk over host code, which calls it for an expression before its operands. */
void note_kept_address(struct program *program, const struct function *function, CXCursor cursor,
                       CXCursor parent);

/* Whether a copy of the variable in the kernel might come to differ from what a pointer, a
 * reference or a lambda finds there. `is_changed` says that the kernel changes it by name. */
bool is_used_indirectly(struct program *program, const struct directive *construct,
                        const struct variable *variable, bool is_changed);

/* The same where it is certain: the kernel calls a lambda that has captured it by reference. */
bool is_used_by_lambda(struct program *program, const struct directive *construct,
                       const struct variable *variable, bool is_changed);

/* For a reference: the variables and members in the construct that another unit may have bound it
 * to, where that would matter. */
node_list possible_second_names(struct program *program, const struct directive *construct,
                                const struct variable *variable, bool is_changed);

#endif
