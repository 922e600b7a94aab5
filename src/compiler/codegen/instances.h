/* Pairs the host compiler's instances of each C++ construct with clang's. */
#ifndef ROOTBALL_COMPILER_CODEGEN_INSTANCES_H
#define ROOTBALL_COMPILER_CODEGEN_INSTANCES_H

#include "compiler/support.h"

#include <llvm-c/Core.h>

/* Writes the same text into both strings of each pair; the assembly keeps its length. Dies if it
 * cannot tell which belong together. Call it before any symbol of the module is renamed. */
void match_instances(struct text *assembly, LLVMModuleRef module);

/* The symbol as both compilers would spell it, whatever they call the lambdas in it. */
const char *portable_name(const char *symbol);

#endif
