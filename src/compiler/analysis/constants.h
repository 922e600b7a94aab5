/* Variables whose value the device's compiler knows, so that no launch needs to bring it. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_CONSTANTS_H
#define ROOTBALL_COMPILER_ANALYSIS_CONSTANTS_H

#include "compiler/analysis/program.h"

/* The value of a const number, as a literal to be cast to its type; NULL if it is not known. */
const char *known_value(CXCursor variable);

bool is_constexpr(const struct source *source, CXCursor declaration);

/* A const global or static whose initializer runs no code and names only other such constants. */
bool is_static_constant(const struct source *source, CXCursor variable);

#endif
