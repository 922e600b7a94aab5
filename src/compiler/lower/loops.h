/* How loop directives and the heads of constructs are spelled for GCC. */
#ifndef ROOTBALL_COMPILER_LOWER_LOOPS_H
#define ROOTBALL_COMPILER_LOWER_LOOPS_H

#include "compiler/analysis/program.h"

/* A compute construct's "#pragma acc ...", up to its clauses. */
const char *construct_head(const struct directive *construct);

/* With a space before it; empty for a level that a `serial` construct overrides. */
const char *loop_clause(struct program *program, const struct directive *directive,
                        const struct clause *clause);

/* Rewrites a `loop` directive, if GCC would get it wrong as it stands. */
void respell_loop(struct program *program, const struct directive *loop);

#endif
