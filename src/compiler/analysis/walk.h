/* Where the walk over the user's code stands. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_WALK_H
#define ROOTBALL_COMPILER_ANALYSIS_WALK_H

#include "compiler/analysis/program.h"

struct walk {
    struct program *program;
    struct function *function;
    struct directive *construct; /* the compute construct that the cursor is in */
    bool is_instance;
    const struct directive *directive; /* the innermost of those in that construct */
};

static inline struct code *code_of(const struct walk *walk)
{
    return walk->construct ? &walk->construct->kernel->code : &walk->function->code;
}

/* A structured binding has no cursor kind of its own. */
static inline bool is_variable(CXCursor declaration)
{
    return declaration.kind == CXCursor_VarDecl || declaration.kind == CXCursor_ParmDecl ||
           declaration.kind == CXCursor_UnexposedDecl;
}

static inline void add_obstacle(const struct walk *walk, CXCursor cursor, const char *message)
{
    APPEND(code_of(walk)->obstacles, (struct obstacle){offset_of(cursor), message});
}

/* walk.c: for a function that read_program() left out, such as a system header's. */
void read_function(struct program *program, struct function *function);

/* names.c */
void note_member_pointer(struct program *program, CXCursor cursor);
void note_name(const struct walk *walk, CXCursor cursor);
bool note_function_address(struct program *program, CXCursor name); /* false if it is no such use */
void note_member(const struct walk *walk, CXCursor cursor);
void note_bindings(const struct walk *walk, CXCursor declaration);

/* captures.c */
void note_capture(const struct walk *walk, struct variable *variable, CXCursor name);
void note_type_name(const struct walk *walk, CXCursor name);
void note_this(const struct walk *walk);
void note_implied_this(const struct walk *walk, CXCursor member);
bool has_implied_object(const struct source *source, CXCursor member);

/* Whether a dependent name, such as Base<T>::x, may be a member of *this there. */
bool may_imply_this(const struct program *program, const struct function *function,
                    struct span name);

/* sizeof evaluates its operand only if that has a length which is known at run time alone. */
void note_measured(const struct walk *walk, CXCursor size);

/* For a kernel with instances that libclang does not show: goes by the names of all members. */
void guess_implied_this(const struct program *program, struct kernel *kernel);

/* calls.c */
void note_call(const struct walk *walk, CXCursor call, CXCursor parent);
void note_range_loop(const struct walk *walk, CXCursor loop);

#endif
