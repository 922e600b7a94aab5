/* What a construct's clauses and loops make of the variables from outside it. */
#ifndef ROOTBALL_COMPILER_LOWER_DEVICE_REDUCTIONS_H
#define ROOTBALL_COMPILER_LOWER_DEVICE_REDUCTIONS_H

#include "compiler/analysis/program.h"

enum sharing {
    SHARING_PLAIN, /* nothing here has a say */
    /* The construct reduces into the whole of it, by a clause or implicitly, and it holds no array:
     * a RESULT. The lowering copes with a reference too. */
    SHARING_RESULT,
    /* An atomic touches it, or a reduction goes into an array, a member or an element of it. What
     * they store must reach the one variable, or for a pointer its target. */
    SHARING_REFERENCE
};

enum sharing sharing_of(struct program *program, const struct directive *construct,
                        const struct variable *variable);

/* Whether the name at this token means a copy that a `private` clause, or being a loop's index,
 * gives. That is so in the clause too, where only the variable's type is wanted. */
bool is_private_use(struct program *program, const struct directive *construct,
                    const struct variable *variable, size_t index);

/* Whether the iterations of an independent loop each set the variable and then read it. */
bool is_temporary(struct program *program, const struct directive *construct,
                  const struct variable *variable);

/* The same, whether or not they read it. */
bool is_set_in_each_iteration(struct program *program, const struct directive *construct,
                              const struct variable *variable);

#endif
