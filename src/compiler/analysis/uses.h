/* How a stretch of code uses its variables. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_USES_H
#define ROOTBALL_COMPILER_ANALYSIS_USES_H

#include "compiler/analysis/program.h"

enum access {
    ACCESS_READ,
    ACCESS_SET,     /* x = ..., with no x on the right */
    ACCESS_UPDATE,  /* x += ..., x++, x = x * ... */
    ACCESS_ADDRESS, /* &x, or x bound to a reference that is not const */
};

struct use {
    struct variable *variable;
    struct span name;
    enum access access;
    bool is_atomic;
};

typedef LIST(struct use) use_list;

/* In the order of the source. `span` lies in one function. */
use_list uses_in(struct program *program, struct span span);

/* That of function_around(), as in tree.h; or NULL. */
struct node *function_tree(struct program *program, size_t index);

/* NULL for a system header's function, and for one that is only declared. */
struct node *tree_of(struct program *program, struct function *function);

/* The local or parameter that is given the pointer or reference, if any, and the code that may use
 * that. */
const struct variable *receiver_of(struct program *program, struct node *pointer,
                                   struct node **code);

bool is_declared_in(const struct program *program, const struct variable *variable,
                    struct span span);

/* The innermost function that the source spells around this token, or NULL. */
struct function *function_around(const struct program *program, size_t index);

/* The operand of a clause of this kind that is the variable or a section of it, or NULL. */
const struct operand *operand_naming(const struct source *source, const struct directive *directive,
                                     enum clause_kind kind, const char *name);

/* The innermost directive whose statement holds the token, or NULL. */
struct directive *directive_around(const struct program *program, size_t index);

#endif
