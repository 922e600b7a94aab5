/* What a loop does to a variable, member or element. */
#ifndef ROOTBALL_COMPILER_LOWER_DEVICE_USAGE_H
#define ROOTBALL_COMPILER_LOWER_DEVICE_USAGE_H

#include "compiler/lower/device/nests.h"

struct usage {
    enum rootball_reduction operation; /* of the updates */
    bool is_updated, has_mixed_updates, is_indexed;
    bool has_clause;    /* some of the updates are those of an inner loop's reduction */
    bool has_long_form; /* an update that cannot be atomic */
    bool is_read, is_set, may_be_set;
};

/* With `by_parts`, what is done to an element or a member counts as done to the object. */
struct usage usage_of(const struct nest *nest, const struct loop *loop, const struct node *object,
                      bool by_parts);

/* Updated with one operation, and nothing else. */
bool is_accumulated(struct usage usage);
bool is_changed(struct usage usage);

bool is_conditional(const struct node *node, const struct loop *loop);

/* The operation with which a directive inside the loop and around the node reduces it, or NULL. */
const char *inner_operation(const struct nest *nest, const struct loop *loop,
                            const struct node *node);

/* Where an independent loop begins its use of the variable by giving it each iteration's own
 * value; or NULL. Raising a flag is not that. */
const struct node *first_setting(const struct nest *nest, const struct loop *loop,
                                 const struct variable *variable);

/* The part of the expression that the loop is seen to change, or NULL. */
const struct node *varying_part(const struct nest *nest, const struct loop *loop,
                                struct node *object);

/* aliases.c: whether a copy may stand in for what an independent loop only updates, with no clause
 * to vouch for that. */
bool can_stand_in(const struct nest *nest, const struct loop *loop, struct node *object);

#endif
