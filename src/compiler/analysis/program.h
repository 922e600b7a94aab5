/* What the rewriter knows of one translation unit, and the passes that find and use it.
 * rewrite.c calls them in the order in which they are listed here. */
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
    bool is_static; /* a global, or a static local or member */
    bool is_reference;
    bool escapes;        /* some pointer may come to hold its address */
    bool is_named_whole; /* a pointer that a data clause names with no section */
    bool is_sent; /* a constant on the device, whose value the program may compute as it starts */
    const struct clause *declared; /* by a `declare` directive that stays GCC's */
};

typedef LIST(struct variable *) variable_list;

/* What the base of a data clause's operand is. */
struct meaning {
    CXCursor expression;
    struct type type;
    struct variable *variable; /* if it is just that */
};

#define PACK_REMEDY "take one lambda or struct, which names each argument, in place of the pack"

/* Something that the device cannot do. It is reported once the device is known to get there. */
struct obstacle {
    size_t offset;
    const char *message;
    enum severity severity;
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
    cursor_list made; /* expressions that construct an object */
    variable_list statics;
    LIST(struct obstacle) obstacles;
    bool needs_inlining; /* it calls what cannot be marked as a device function */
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
    struct code code;
    const struct directive *routine;
    bool is_defined, is_system, is_lambda, is_template, is_read;
    bool has_data_directive, is_guessed;
    bool on_device; /* a routine, or called from a kernel */
};

/* A variable from outside a compute construct, and the places inside that name it. */
struct capture {
    struct variable *variable;
    struct type type; /* as it is there: an array may get its size only later */
    span_list uses;
    span_list in_capture_lists; /* of lambdas in the kernel */
};

typedef LIST(size_t) index_list;

/* Such as Base<T>::x, which may be a member of *this. */
struct qualified_name {
    struct span span;
    bool is_seen; /* in an instance */
};

struct kernel {
    LIST(struct capture) captures;
    index_list this_tokens, member_tokens; /* `this` as written, and where it is implied */
    index_list captured_this_tokens;
    index_list template_tokens; /* members with template arguments, and no `template` before them */
    LIST(struct qualified_name) qualified_names;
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

enum treatment { TREAT_INFER, TREAT_FOLLOW, TREAT_EXCLUDE, TREAT_DEVICEPTR, TREAT_ALIAS };

/* What pragmas and attributes say of one member. */
struct declaration {
    enum treatment treatment;
    struct operand bounds; /* with no ranges, the length is inferred */
    bool is_input;
    size_t token;
};

struct runtime_call {
    struct span call;
    bool is_discarded;
};

struct program {
    struct source *source;
    struct options options;
    bool is_cxx;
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
    struct map declarations; /* by the offset of the field */

    /* Members, variables and parameters, by key: "cell.flux", "saxpy#0". */
    struct map sources;       /* to the string_list of those whose values get there */
    struct map used, indexed; /* by device code; "cell.flux[]" is used if cell.flux is indexed */
    string_list used_keys, foreign_parameters;
    bool has_indirect_calls;

    /* What the generated code holds */
    string_list member_keys;
    struct map shapes, embedded_types;
    size_t shape_count;
    struct text late_prelude; /* prototypes of shapes, and helpers that not every unit needs */
    struct text shape_bodies;
    bool needs_inlining;
};

/* ---- Reading ---- */

/* parse.c: has libclang parse the text, with each directive turned into code that names its
 * operands. `flags` are GCC's. */
void parse_program(struct program *program, const string_list *flags);

/* walk.c: fills in functions, variables, records, kernels and the operands' meanings. */
void read_program(struct program *program);

/* declarations.c: ties shape pragmas and counted_by to members, and takes them out of the text. */
void read_declarations(struct program *program);
void remove_declarations(struct program *program);

/* device_code.c: which functions run on the device and which members they use. */
void find_device_code(struct program *program);

/* openmp_units.c: keeps a unit with OpenMP off the GPU, and refuses it if that cannot be. */
void check_openmp(struct program *program);

/* parse.c: refuses directives and device code that libclang could not understand. */
void check_understanding(struct program *program);

/* ---- Writing: each adds to program->edits ---- */

void lower_directives(struct program *program);             /* lower.c */
void mark_routines(struct program *program);                /* routines.c */
void track_locals(struct program *program);                 /* locals.c */
void mark_runtime_calls(struct program *program);           /* runtime_calls.c */
void restore_fallthrough_comments(struct program *program); /* comments.c */
void write_unit(struct program *program);                   /* unit.c */

/* ---- Look-ups ---- */

/* walk.c: for a function that read_program() left out, such as a system header's. */
void read_function(struct program *program, struct function *function);

/* program.c */
struct function *new_function(struct program *program, CXCursor cursor);
struct function *function_for(struct program *program, CXCursor declaration);
struct variable *variable_for(struct program *program, CXCursor declaration);
bool is_system_offset(const struct program *program, size_t offset);

/* True once for each key. */
bool is_first_time(struct program *program, const char *key);

/* The directive on whose line this token is, or NULL. */
struct directive *directive_at(const struct program *program, size_t index);

/* constants.c: for a variable that a device function reads. Any but a constant is left alone. */
void declare_constant(struct program *program, struct variable *variable);

/* constants.c: whether that gives the device its value; and whether it is a number that folds. */
bool is_device_constant(const struct program *program, const struct variable *variable);
bool has_known_value(CXCursor variable);

/* unit.c: whether the unit's table of globals can name it. */
bool can_be_listed(const struct program *program, const struct variable *variable);

/* literals.c: a part of track_locals(). */
void track_literals(struct program *program, const struct function *function);

/* implied_this.c: for a kernel with instances that libclang does not show. */
void guess_implied_this(struct program *program, struct kernel *kernel);

/* declarations.c; NULL if nothing is declared. */
const struct declaration *declaration_of(const struct program *program, CXCursor field);

/* flow.c: values flow from members to the variables that kernels use. */
const char *flow_key(CXCursor declaration);
void note_flow(struct program *program, const struct function *function, CXCursor cursor);
void note_initializers(struct program *program, CXCursor constructor);
void add_source(struct program *program, const char *target, const char *source);
void connect_indirect_calls(struct program *program); /* once all flows are noted */
void gather_sources(struct program *program, CXCursor value, string_list *keys);
void mark_used(struct program *program, const char *key);
bool is_used(const struct program *program, const char *key);

/* As mark_used(), for a pointer that this use does not index. */
void mark_used_as_one(struct program *program, const char *key);

/* C expressions: whether any unit of the program uses the member on the device, and whether any
 * may treat it as an array. */
const char *usage_test(struct program *program, const char *key);
const char *array_test(struct program *program, const char *key);

/* ---- pointer_uses.c ---- */

bool is_loop_index(const struct source *source, const struct capture *capture);

/* A scratch variable: the kernel is sure to set it before it reads it. */
bool is_set_first(const struct source *source, const struct capture *capture);

/* An end pointer is only compared or subtracted, and brings no data of its own. */
bool is_only_compared(const struct program *program, const struct capture *capture);

/* Used only as `p->m` or `*p`, here and in the functions that it is handed to. Its target then
 * needs no known allocation, and may lie in any caller's frame. */
bool points_at_one_object(const struct program *program, const struct capture *capture);

/* Whether the statement of the construct assigns to a variable of this name. */
bool assigns(const struct source *source, const struct directive *construct, const char *name);

/* The same for one use of any pointer expression. */
bool use_reaches_one_object(const struct program *program, struct span use);

#endif
