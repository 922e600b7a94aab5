/* What goes around one compute construct, so that GCC's kernel gets device addresses. */
#ifndef ROOTBALL_COMPILER_LOWER_LAUNCH_H
#define ROOTBALL_COMPILER_LOWER_LAUNCH_H

#include "compiler/lower/lower.h"

struct launch {
    struct lowering *lowering;
    const struct source *source;
    const struct directive *directive;
    struct text outer;      /* declarations that still see the user's variables */
    struct text shadows;    /* declarations that hide them */
    struct text write_back; /* statements after the kernel */
    struct text clauses;
    string_list shadowed;
    size_t temporaries;
};

/* ---- captures.c ---- */

const char *new_temporary(struct launch *launch, const char *name);

/* The local `copy` of the scalar at `address` starts from the device's value and goes back there,
 * where the device has one. */
void exchange_scalar(struct launch *launch, const char *address, const char *copy);

/* Gives the kernel each variable that it uses, and `this`. */
void pass_captures(struct launch *launch);

#endif
