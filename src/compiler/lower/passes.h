/* The passes that rewrite.c runs beside those of program.h. Each needs the finished analysis. */
#ifndef ROOTBALL_COMPILER_LOWER_PASSES_H
#define ROOTBALL_COMPILER_LOWER_PASSES_H

#include "compiler/analysis/program.h"

/* advice.c: warns of likely mistakes. `flags` are GCC's, for -w and -Werror. */
void give_advice(struct program *program, const string_list *flags);

/* info.c: the notes of --info. */
void give_info(struct program *program);

/* multicore/directives.c: turns every directive into OpenMP, or takes it out. */
void lower_to_openmp(struct program *program);

#endif
