/* The C++ classes that a unit describes for the whole program, because a pointer's type does not
 * always lead to them. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_CLASSES_H
#define ROOTBALL_COMPILER_ANALYSIS_CLASSES_H

#include "compiler/analysis/program.h"

/* A key, like a member's, that is used if device code makes a virtual call, or may use the data of
 * a virtual base. Both need the whole object. */
#define VIRTUAL_CALLS "virtual()"

typedef LIST(struct type) type_list;

/* Those with members that device code uses here; other units may only declare them. */
type_list classes_with_used_members(const struct program *program);

bool may_have_vtable(struct type type);

/* Whether it, or an instance of it, may be behind a pointer to a base with a vtable. */
bool may_be_behind_base(CXCursor record);

/* One with data, at any depth. That may lie anywhere in the object that the class is a part of. */
bool has_virtual_base(const struct program *program, CXCursor record);

/* How the end of the unit spells the class, private or not; NULL for a local one. */
const char *class_spelling(struct type type);

#endif
