/* Where the walk over the user's code stands. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_WALK_H
#define ROOTBALL_COMPILER_ANALYSIS_WALK_H

#include "compiler/analysis/program.h"

#define ALLOCATION_REMEDY "use an array of a fixed length, or allocate on the host"

struct walk {
    struct program *program;
    struct function *function;
    struct directive *construct; /* the compute construct that the cursor is in */
    bool is_instance;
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
    APPEND(code_of(walk)->obstacles, (struct obstacle){offset_of(cursor), message, SEVERITY_ERROR});
}

/* What only a GPU lacks. The link will fail, obscurely, unless GCC finds the code to be dead. */
static inline void add_gpu_obstacle(const struct walk *walk, CXCursor cursor, const char *message)
{
    if (offloads(&walk->program->options))
        APPEND(code_of(walk)->obstacles,
               (struct obstacle){offset_of(cursor), message, SEVERITY_WARNING});
}

/* names.c */
void note_name(const struct walk *walk, CXCursor cursor);
void note_member(const struct walk *walk, CXCursor cursor);
void note_bindings(const struct walk *walk, CXCursor declaration);

/* implied_this.c */
void note_implied_this(const struct walk *walk, CXCursor cursor);

/* calls.c */
void note_call(const struct walk *walk, CXCursor call, CXCursor parent);

#endif
