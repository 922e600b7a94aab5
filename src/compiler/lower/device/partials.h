/* The text of a loop's reductions. */
#ifndef ROOTBALL_COMPILER_LOWER_DEVICE_PARTIALS_H
#define ROOTBALL_COMPILER_LOWER_DEVICE_PARTIALS_H

#include "compiler/lower/device/nests.h"

/*  { before { names; enter; { after_enter
 *        for (..) { iteration; marks; { first BODY last } }
 *    before_leave } leave; after_leave } after } */
struct loop_text {
    struct text before, names, after_enter, marks, first, last, before_leave, after_leave, after;
};

/* What the device's text says so far. */
const char *device_text(const struct nest *nest, struct span span);

/* The type of an expression, which is `type`, without const and volatile. */
const char *plain_type(const struct nest *nest, struct type type, const char *expression);

/* A name for the loop's copy of the object: the user's, where that can hide the original. */
const char *name_for_copy(const struct nest *nest, const struct loop *loop,
                          const struct node *object);

/* Has the loop, with the clauses inside it, spell the object so. */
void respell(const struct nest *nest, const struct loop *loop, const struct node *object,
             const char *text);

/* A section's bounds as `long` expressions. `array` is what the range is of. */
const char *first_of(const struct nest *nest, const struct range *range);
const char *count_of(const struct nest *nest, const struct range *range, const char *array);

/* Not for a collapsed loop, whose marks are those of the loop around it. */
void write_reductions(const struct nest *nest, const struct loop *loop, struct loop_text *text);

/* Once all names are settled: the statements that update arrays of METHOD_UPDATES. */
void redirect_updates(const struct nest *nest);

#endif
