/* What shape pragmas and counted_by say of members. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_DECLARATIONS_H
#define ROOTBALL_COMPILER_ANALYSIS_DECLARATIONS_H

#include "compiler/analysis/program.h"

enum treatment { TREAT_INFER, TREAT_FOLLOW, TREAT_EXCLUDE, TREAT_DEVICEPTR, TREAT_ALIAS };

struct declaration {
    enum treatment treatment;
    struct operand bounds; /* with no ranges, the length is inferred */
    bool is_input;
};

/* Ties them to their members. */
void read_declarations(struct program *program);

/* NULL if nothing is declared. */
const struct declaration *declaration_of(const struct program *program, CXCursor field);

/* Takes them out of the host's text. */
void remove_declarations(struct program *program);

#endif
