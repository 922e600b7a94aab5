/* What --info says of one member. */
#ifndef ROOTBALL_COMPILER_ADVICE_MEMBERS_H
#define ROOTBALL_COMPILER_ADVICE_MEMBERS_H

#include "compiler/analysis/program.h"

struct verdict {
    const char *text; /* NULL if it holds no pointer, or is a struct whose members have verdicts */
    bool is_followed;
    bool needs_use; /* it holds only if device code uses the member */
};

struct verdict verdict_on(const struct program *program, CXCursor field);

bool holds_pointers(struct type type);

/* What a standard container or smart pointer holds; FORM_UNKNOWN for any other type. */
struct type held_by(struct type type);

#endif
