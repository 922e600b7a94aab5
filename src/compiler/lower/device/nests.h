/* The loops that directives mark in one construct, or below one loop directive of a routine, each
 * with what it makes private and what it reduces. */
#ifndef ROOTBALL_COMPILER_LOWER_DEVICE_NESTS_H
#define ROOTBALL_COMPILER_LOWER_DEVICE_NESTS_H

#include "compiler/lower/device/updates.h"

/* A variable, member or element, or a section of one. */
struct object {
    struct node *base;
    const struct operand *operand; /* NULL if no clause names it */
};

enum reduction_method {
    /* The loop works on a local copy, which the scheduler is told of number by number. */
    METHOD_LOCAL,
    /* A large array that is only updated: atomically, and in a tally if the scheduler gives one. */
    METHOD_UPDATES,
    /* Any other large array: in a partial result of its full size. */
    METHOD_PARTIAL
};

struct reduction {
    struct object object;
    enum rootball_reduction operation;
    enum reduction_method method;
    long length;        /* of a section, if that is a constant; else 0 */
    bool is_implicit;   /* no clause names it, here or in a loop inside or around */
    bool is_unproved;   /* a pointer may reach the variable too, so it is left to the scheduler */
    bool is_inherited;  /* a loop around reduces it too */
    bool is_contended;  /* others reduce into the object meanwhile, so the result goes in atomically
                         */
    bool starts_afresh; /* each iteration has a copy that starts at the identity */
};

struct loop {
    struct node *clauses;   /* the directive's node */
    struct node *statement; /* the `for`; for the gangs, the construct's statement */
    struct loop *outer;
    unsigned flags; /* enum rootball_loop_flag; GANGS stands for the construct, of any kind */
    LIST(struct object) privates;
    LIST(struct reduction) reductions;
    size_t number; /* in its nest */
};

struct nest {
    struct program *program;
    const struct directive *construct; /* NULL in a routine */
    struct node *root;
    LIST(struct loop *) loops; /* each before those inside it */
    variable_list results;     /* from outside the construct, and reduced as a whole */
    variable_list references;  /* the others that a reduction or an atomic stores through */
};

/* Reports what is wrong with the loops, once. NULL for a directive that another nest holds. */
struct nest *nest_of(struct program *program, const struct directive *outermost);

/* The innermost, or NULL. A clause is outside the loop that it is for. */
struct loop *loop_around(const struct nest *nest, const struct node *node);

/* Whether the directive stands right before this loop, and not before one that it collapses. */
bool has_clauses(const struct loop *loop);

/* Whether its iterations are sure to run in order. */
bool is_sequential(const struct nest *nest, const struct loop *loop);

/* Whether it is one of the user's loops, and its iterations may run at the same time unproved. */
bool is_independent(const struct nest *nest, const struct loop *loop);

/* Whether the node is, or is part of, a copy that a loop around it makes, out to `outermost`. */
bool is_private(const struct nest *nest, const struct loop *outermost, const struct node *node);

/* The `atomic` whose statement holds the node, or NULL. */
struct node *atomic_around(struct node *node);

/* reductions.c */
void find_reductions(struct nest *nest);

/* The targets of updates by which the loop's iterations are sure to get in each other's way. */
node_list unreduced_sums(const struct nest *nest, const struct loop *loop);

/* The loop's reduction of the node, or of something that it is a part of; or NULL. */
const struct reduction *reduction_holding(const struct nest *nest, const struct loop *loop,
                                          const struct node *node);

/* The type of each element of a section; else the object's. */
struct type element_type(struct object object);

/* A record's members, if it can be reduced by naming them; else none. */
cursor_list reduced_members(struct type type);

/* jumps.c: refuses a jump out of the construct or of an independent loop, and makes any other
 * loop with one `seq`. */
void check_jumps(struct nest *nest, struct loop *loop);

#endif
