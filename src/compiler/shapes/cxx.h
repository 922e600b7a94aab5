/* What the files that write C++'s shapes share. */
#ifndef ROOTBALL_COMPILER_SHAPES_CXX_H
#define ROOTBALL_COMPILER_SHAPES_CXX_H

#include "compiler/shapes/shapes.h"

/* shapes_cxx.c: a `Site` of cxx_prelude.inc, without its closing brace. */
const char *site_class(const struct program *program, const char *name, const char *text,
                       size_t offset);

/* bases.c: a type that stands for all direct bases inside the class, or NULL if it has none; and
 * the templates for the unit's end that take it apart. */
const char *bases_type(struct program *program, CXCursor record);
const char *slots_of_bases(const struct source *source);

/* enrolments.c: a member for the class, or "". */
const char *enrolments(struct program *program, CXCursor record);
void enrol_static_locals(struct program *program);

#endif
