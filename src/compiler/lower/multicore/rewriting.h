/* One OpenACC directive on its way to OpenMP. */
#ifndef ROOTBALL_COMPILER_LOWER_MULTICORE_REWRITING_H
#define ROOTBALL_COMPILER_LOWER_MULTICORE_REWRITING_H

#include "compiler/analysis/schedule.h"
#include "compiler/lower/standins.h"

/* What takes the place of one directive. */
struct rewriting {
    struct program *program;
    const struct source *source;
    const struct directive *directive;
    struct text outside; /* before the OpenMP directive */
    struct text clauses;
    struct text inside; /* what each thread does first */
    size_t open_blocks;
    string_list named; /* by `clauses` */
    stand_in_list stand_ins;
};

/* ---- clauses.c ---- */

/* A variable gets only the first clause that names it. */
void add_clause(struct rewriting *out, const char *opening, const char *name, const char *operand);

/* Statements for the expressions that lose their clause. */
const char *leftovers(const struct source *source, const struct directive *directive);

/* The product of the clause's values. */
const char *clause_value(const struct rewriting *out, enum clause_kind kind, const char *if_absent);

const char *collapse_clause(const struct rewriting *out);

/* ---- sharing.c ---- */

/* Those that the directive names: as OpenMP's clauses, or else as declarations that hide them. */
void add_privates(struct rewriting *out, bool as_clauses);

/* The scalars that OpenACC makes firstprivate in a construct. */
void add_implicit_privates(struct rewriting *out);

void add_reduction(struct rewriting *out, const struct reduction *reduction);
void add_construct_reductions(struct rewriting *out);

#endif
