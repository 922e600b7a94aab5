/* What the functions that a construct calls do with a variable from outside it. They reach the
 * variable itself, and not a copy that the kernel keeps in a local. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_HELPERS_H
#define ROOTBALL_COMPILER_ANALYSIS_HELPERS_H

#include "compiler/analysis/program.h"

struct helper_use {
    const struct function *reader, *writer; /* one of each that is sure to be called, or NULL */
    bool may_use, may_write;                /* also by a call that cannot be followed */
};

struct helper_use helper_use_of(struct program *program, const struct directive *construct,
                                const struct variable *variable);

#endif
