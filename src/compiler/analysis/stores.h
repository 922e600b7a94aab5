/* Kernels that store pointers in the program's data. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_STORES_H
#define ROOTBALL_COMPILER_ANALYSIS_STORES_H

#include "compiler/analysis/program.h"

/* For the walk. `construct` is NULL outside kernels. */
void note_pointer_store(struct program *program, struct code *code,
                        const struct directive *construct, CXCursor cursor);

/* Whether the kernel may store, in the program's data, an address that it takes from a variable. */
bool may_store_address(struct program *program, const struct directive *construct);

/* Whether it may store the address of a function or a vtable, and calls nothing that the host's
 * link might lack. */
bool may_store_code_address(struct program *program, const struct directive *construct);

/* Whether a kernel, or what it calls, compares pointers or stores them. */
bool relates_pointers(const struct kernel *kernel);

#endif
