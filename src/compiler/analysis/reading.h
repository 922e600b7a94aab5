/* The passes that read a unit, in their order. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_READING_H
#define ROOTBALL_COMPILER_ANALYSIS_READING_H

#include "compiler/analysis/program.h"

/* parse.c: has libclang parse the text, with each directive turned into code that names its
 * operands. `flags` are GCC's. */
void parse_program(struct program *program, const string_list *flags);

/* walk.c: fills in functions, variables, records, kernels and the operands' meanings. */
void read_program(struct program *program);

/* device_code.c: which functions run on the device and which members they use. */
void find_device_code(struct program *program);

/* parse.c: refuses directives and device code that libclang could not understand. */
void check_understanding(struct program *program);

#endif
