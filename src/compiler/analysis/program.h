/* What the rewriter knows of one translation unit,, and the passes that find it out. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_PROGRAM_H
#define ROOTBALL_COMPILER_ANALYSIS_PROGRAM_H

#include "compiler/analysis/types.h"
#include "compiler/options.h"
#include "compiler/syntax/directive.h"
#include "compiler/syntax/edits.h"

struct variable {
    CXCursor cursor;
    const char *name;
    size_t offset;
    struct type type;
    span_list uses; /* of a parameter */
    bool is_static; /* a global, or a static local or member */
    bool is_reference;
    bool escapes;        /* some pointer may come to hold its address */
    bool is_in_routine;  /* a static that a function on the device names */
    bool is_named_whole; /* a pointer that a data clause names with no section */
    enum { SCRATCH_UNASKED, SCRATCH_YES, SCRATCH_NO } scratch; /* see is_scratch() */
    const struct clause *declared; /* of a static: the clause of its `declare` directive */
};

typedef LIST(struct variable *) variable_list;

/* What the base of a data clause's operand is. */
struct meaning {
    CXCursor expression;
    struct type type;
    struct variable *variable; /* if it is just that */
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

/* From an integer, which may come straight from a member. */
struct number_cast {
    CXCursor field;
    struct type to;
};

/* What the body of a kernel, or of a function outside its kernels, refers to. */
struct code {
    LIST(struct function *) callees;
    string_list hidden_names; /* of calls that libclang does not show, such as a range's begin() */
    string_list dependent_names; /* of members and methods, in a template */
    LIST(struct mention) members;
    string_list members_as_numbers, assigned_members, indexed_types;
    LIST(struct number_cast) numbers_as_pointers;
    variable_list statics;
    cursor_list virtual_calls; /* and dynamic casts, which also need the whole object */
    bool calls_indirectly;     /* through a pointer to a function */
    cursor_list made;          /* expressions that construct an object */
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
    const struct directive *routine;
    bool is_defined, is_system, is_lambda, is_template, is_read;
    bool has_data_directive, is_guessed, is_address_taken;
    bool on_device; /* a routine, or called from a kernel */
};

/* A variable from outside a compute construct, and the places inside that name it. */
struct capture {
    struct variable *variable;
    struct type type;     /* as it is there: an array may get its size only later */
    struct span spelling; /* the first, which means the same just outside the construct */
    span_list uses;       /* none if only a lambda's capture list has it */
    bool is_private;      /* a private or firstprivate clause holds for all of them */
};

typedef LIST(size_t) index_list;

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

enum cast_kind {
    CAST_OBJECT, /* from a base class, or another struct */
    CAST_SELF,   /* from a base whose template is given the derived class */
    CAST_VOID,
    CAST_BYTES /* from any other pointer, a sum or an integer */
};

/* Device code reads the target of a pointer or reference as a larger type. */
struct cast {
    enum cast_kind kind;
    struct type from, to;
    const char *member; /* the key of the void * that it reads; NULL if that may be any */
    size_t offset;
};

/* If the device calls a function of this unit from another, it uses these keys too. */
struct consequence {
    const char *function;
    string_list keys;
};

/* `target` is given the address in `pointer`, less some number. */
struct offset_store {
    const char *target;
    const char *pointer; /* a key, or NULL for a block that was allocated on the spot */
};

struct runtime_call {
    struct span call;
    bool is_discarded;
};

struct program {
    struct source *source;
    struct options options;
    bool is_cxx, lacks_rtti;
    CXTranslationUnit unit;
    directive_list directives;
    struct edits edits;        /* make the host's text, which the user's compiler builds */
    struct edits device_edits; /* make the device's, which clang builds */

    LIST(struct function *) functions;
    variable_list variables;
    cursor_list records;  /* definitions: the user's, and those of system headers outside std */
    cursor_list typedefs; /* the same */
    LIST(struct runtime_call) runtime_calls; /* of acc_ data routines */
    LIST(struct cast) casts;
    cursor_list swaps; /* of objects, by the standard library: each one's last argument */
    string_list lambda_captures;
    struct map by_identity;  /* functions and variables */
    struct map done;         /* see is_first_time() */
    struct map roles;        /* see pointer_uses.c */
    struct map declarations; /* by the offset of the field */

    /* By the keys of flow.h */
    struct map sources;       /* to the string_list of those whose values get there */
    struct map used, indexed; /* by device code; "cell.flux[]" is used if cell.flux is indexed */
    string_list used_keys, foreign_parameters;
    LIST(struct consequence) consequences;
    bool has_indirect_calls;
    string_list named_data; /* pointers whose data a clause or routine puts on the device */
    bool has_rows_by_hand;
    struct map member_facts;                 /* see members.c */
    LIST(struct offset_store) offset_stores; /* see flow.c */

    /* What the generated code holds */
    string_list member_keys;
    struct map shapes, embedded_types;
    size_t shape_count;
    bool describes_closures;
    struct text late_prelude; /* prototypes of shapes */
    struct text shape_bodies;
};

/* ---- Reading ---- */

/* parse.c: has libclang parse the text, with each directive turned into code that names its
 * operands. `flags` are GCC's. */
void parse_program(struct program *program, const string_list *flags);

/* walk.c: fills in functions, variables, records, kernels and the operands' meanings. */
void read_program(struct program *program);

/* device_code.c: which functions run on the device and which members they use. */
void find_device_code(struct program *program);

/* parse.c: refuses directives and device code that libclang could not understand. */
void check_understanding(struct program *program);

/* ---- Look-ups ---- */

/* walk.c: for a function that read_program() left out, such as a system header's. */
void read_function(struct program *program, struct function *function);

/* program.c */
struct function *new_function(struct program *program, CXCursor cursor);
struct function *function_for(struct program *program, CXCursor declaration);
struct variable *variable_for(struct program *program, CXCursor declaration);
bool is_system_offset(const struct program *program, size_t offset);

bool is_pack(const struct source *source, const struct variable *variable);

/* captures.c: whether a dependent name, such as Base<T>::x, may be a member of *this there. */
bool may_imply_this(const struct program *program, const struct function *function,
                    struct span name);

/* True once for each key. */
bool is_first_time(struct program *program, const char *key);

/* The directive on whose line this token is, or NULL. */
struct directive *directive_at(const struct program *program, size_t index);

#endif
