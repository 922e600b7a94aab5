/* Casts by which device code reads an object as a larger type than the pointer to it has. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_CASTS_H
#define ROOTBALL_COMPILER_ANALYSIS_CASTS_H

#include "compiler/analysis/program.h"

/* A key, like a member's, that is used if any unit has a cast that shapes must follow. */
#define CASTS "cast()"

enum cast_kind {
    CAST_OBJECT,  /* from a base class, or another struct */
    CAST_SELF,    /* from a base whose template is given the derived class */
    CAST_ARRAY,   /* from a void *, or a member that points to numbers */
    CAST_INTEGER, /* from a number, which a member may hold */
    CAST_OFFSET,  /* from any pointer plus a constant, as in container_of */
    CAST_BYTES    /* from any other sum */
};

/* Device code reads the target of a pointer or reference as a larger type. */
struct cast {
    enum cast_kind kind;
    struct type from, to;
    const char *member; /* the name of the pointer that it reads; NULL if that may be any */
    long shift;         /* in bytes, from the pointer to the larger object */
    size_t offset;
    const char *cause; /* NULL, or the key of the function by which another unit may get to it */
};

static inline bool reaches_array(const struct cast *cast)
{
    return cast->kind == CAST_ARRAY || cast->kind == CAST_INTEGER;
}

/* Fills in program->casts, from the device code that has been found. */
void find_casts(struct program *program);

/* Adds those of a function that is device code if some unit uses `cause`. */
void find_possible_casts(struct program *program, const struct function *function,
                         const char *cause);

/* As rootball_acc_cast's `from`. */
const char *target_name(struct type target);

/* The types that the cast's struct begins with, as a base or as a first member at any depth, and
 * the one that it is cast from. A pointer to any of these may mean it. */
string_list cast_sources(const struct cast *cast);

/* Whether device code casts to the field's struct, and also to one that has a pointer there. */
bool may_be_read_as_pointer(const struct program *program, CXCursor field);

/* Whether the kernel may cast what it is given, here or in another unit. */
bool may_cast(const struct program *program, const struct kernel *kernel);

/* For a base that casts itself to one of its template's arguments: that parameter's name. */
const char *derived_parameter(const struct program *program, CXCursor class_template);

/* What keeps the pointers in a cast's larger type from being followed. */
struct doubt {
    const char *problem, *fix; /* NULL if nothing does */
};

struct doubt doubt_about(const struct program *program, const struct cast *cast);

#endif
