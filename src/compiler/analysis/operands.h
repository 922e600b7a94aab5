/* What a clause means by a pointer with no section: the variable, or what it points at. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_OPERANDS_H
#define ROOTBALL_COMPILER_ANALYSIS_OPERANDS_H

#include "compiler/analysis/program.h"

static inline bool is_this(const struct operand *operand)
{
    return operand->meaning->expression.kind == CXCursor_CXXThisExpr;
}

/* Whether the operand is such a pointer, and stands for its target at this directive. */
bool means_target(struct program *program, const struct directive *directive,
                  const struct clause *clause, const struct operand *operand);

#endif
