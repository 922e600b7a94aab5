/* `rootball shapes`: the library's shapes for a header's types, as a person would write them. */
#ifndef ROOTBALL_COMPILER_SHAPES_GENERATOR_GENERATOR_H
#define ROOTBALL_COMPILER_SHAPES_GENERATOR_GENERATOR_H

#include "compiler/analysis/program.h"

/* The shapes for the records in `wanted` and all that they reach: declarations, then definitions.
 * What cannot be known or expressed is reported as an error in the source. */
const char *generate_shapes(struct program *program, const cursor_list *wanted);

#endif
