/* Checks for the directive parser. Each reports one error, and then returns false. */
#ifndef ROOTBALL_COMPILER_SYNTAX_RULES_H
#define ROOTBALL_COMPILER_SYNTAX_RULES_H

#include "compiler/syntax/directive.h"

bool check_clauses(struct source *source, const struct directive *directive);
bool check_base(struct source *source, const struct operand *operand);

/* Whether it is a literal with a minus sign. */
bool is_negative(const struct source *source, struct span value);

#endif
