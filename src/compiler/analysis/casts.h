/* Casts by which device code reads an object as a larger type than the pointer to it has. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_CASTS_H
#define ROOTBALL_COMPILER_ANALYSIS_CASTS_H

#include "compiler/analysis/program.h"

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

/* Fills in program->casts, from the device code that has been found. */
void find_casts(struct program *program);

/* Whether a pointer to `target` may mean the cast's larger type. `member` is the pointer's key,
 * or NULL if it is no member. */
bool cast_applies(const struct cast *cast, struct type target, const char *member);
bool any_cast_applies(const struct program *program, struct type target, const char *member);

/* For a base that casts itself to one of its template's arguments: that parameter's name. */
const char *derived_parameter(const struct program *program, CXCursor class_template);

/* How the end of a C++ unit can spell the type; NULL if it cannot. */
const char *global_cxx_name(struct type type);

/* Whether the struct has, at any depth, a pointer or a container that device code uses. */
bool has_used_pointers(const struct program *program, struct type type);

/* What keeps a cast's larger type from being moved whole. */
struct doubt {
    const char *problem, *fix; /* NULL if nothing does */
};

struct doubt doubt_about(const struct program *program, const struct cast *cast);

#endif
