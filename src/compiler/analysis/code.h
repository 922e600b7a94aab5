/* The variables, functions and kernels of a unit, as the walk over its code finds them. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_CODE_H
#define ROOTBALL_COMPILER_ANALYSIS_CODE_H

#include "compiler/analysis/types.h"
#include "compiler/syntax/directive.h"

struct variable {
    CXCursor cursor;
    const char *name;
    size_t offset;
    struct type type;
    span_list uses; /* of a parameter */
    bool is_static; /* a global, or a static local or member */
    bool is_reference;
    bool escapes;        /* some pointer may come to hold its address */
    bool is_kept;        /* host code may store its address, or bind a reference to it */
    bool is_in_routine;  /* a static that a function which may run on the device names */
    bool is_named_whole; /* a pointer that a data clause names with no section */
    enum { SCRATCH_UNASKED, SCRATCH_YES, SCRATCH_NO } scratch; /* see is_scratch() */
    LIST(struct variable *) borrowers; /* parameters that host code gives its address to */
    const struct clause *declared;     /* of a static: the clause of its `declare` directive */
};

typedef LIST(struct variable *) variable_list;

/* What the base of a data clause's operand is. */
struct meaning {
    CXCursor expression;
    struct type type;
    struct variable *variable; /* if it is just that */
    cursor_list bounds;        /* of the operand's sections */
};

/* Something that the device cannot do. It is reported once the device is known to get there. */
struct obstacle {
    size_t offset;
    const char *message;
};

struct mention {
    const char *key; /* as of member_key() */
    struct span span;
};

/* What the body of a kernel, or of a function outside its kernels, refers to. */
struct code {
    LIST(struct function *) callees;
    string_list hidden_names; /* of calls that libclang does not show, such as a range's begin() */
    string_list dependent_names; /* of members and methods, in a template */
    LIST(struct mention) members;
    string_list members_as_numbers, assigned_members, indexed_types;
    string_list numbers_as_pointers; /* the keys of members, or ANY_INTEGER of numbers.c */
    bool makes_numbers_of_pointers;
    bool stores_pointers; /* elsewhere than in its own variables */
    bool compares_pointers;
    bool swaps; /* members or rows */
    variable_list statics;
    cursor_list virtual_calls; /* and dynamic casts, which also need the whole object */
    bool calls_indirectly;     /* through a pointer to a function */
    bool takes_function_address;
    cursor_list made; /* expressions that construct an object */
    LIST(struct obstacle) obstacles;
};

/* A function, a lambda, a template or one instance of a template. */
struct function {
    CXCursor cursor; /* the definition, if the unit has it */
    const char *name;
    size_t offset;
    struct span extent;
    struct function *outer;   /* around a lambda or a local class's method */
    struct function *pattern; /* of an instance: the function that the source spells */
    cursor_list declarations; /* in the user's files */
    cursor_list statements;   /* those that declare locals, outside kernels */
    string_list unreadable;   /* locals whose declaration libclang did not understand */
    directive_list declares;
    struct code code;
    struct node *tree; /* once function_tree() has made it */
    const struct directive *routine;
    bool is_defined, is_system, is_lambda, is_template, is_read;
    bool has_data_directive, is_guessed, is_address_taken;
    bool on_device; /* a routine, or called from a kernel */
};

/* By a call that is certain, or by one through a pointer, a vtable or a template. */
static inline bool may_run_on_device(const struct function *function)
{
    return (function->on_device || function->is_guessed) && !function->is_system;
}

/* A variable from outside a compute construct, and the places inside that name it. */
struct capture {
    struct variable *variable;
    struct type type;     /* as it is there: an array may get its size only later */
    struct span spelling; /* the first, which means the same just outside the construct */
    span_list uses;       /* none if only a lambda's capture list has it */
    bool is_private;      /* a private or firstprivate clause holds for all of them */
};

struct kernel {
    LIST(struct capture) captures;
    bool uses_this;
    span_list qualified_names;  /* such as Base<T>::x, which may be a member of *this */
    cursor_list variable_types; /* typedefs from outside, whose lengths a launch must bring */
    span_list lambdas;
    struct code code;
    cursor_list bodies; /* as spelled, and in each instance of a template */
    bool has_instance;  /* it is in a template, and the unit is seen to call that */
};

struct runtime_call {
    struct span call;
    bool is_discarded;
};

/* What host code does that only one later pass asks about. */
struct sightings {
    LIST(struct runtime_call) runtime_calls; /* of acc_ data routines */
    string_list lambda_captures;
    struct map lent_names; /* by place: arguments whose address the callee does not keep */
    struct map bindings;   /* by a reference's offset: the cursor_list of what it is bound to */
};

#endif
