/* What kernels may call of libc, libm and the C++ runtime. On a GPU that is the bitcode of
 * kernel/libc. On a CPU the host's own libraries serve, but only for the names that a GPU has, so
 * that what builds for one machine builds for all. */
#ifndef ROOTBALL_COMPILER_CODEGEN_LIBRARY_H
#define ROOTBALL_COMPILER_CODEGEN_LIBRARY_H

#include <llvm-c/Core.h>
#include <stdbool.h>

struct device_library;

/* `path` is the bitcode of kernel/libc. Dies if it cannot be read. */
struct device_library *open_device_library(const char *path);

/* Whether a GPU has `symbol`, a function, intrinsic or variable that the program only declares.
 * Such a variable, as a vtable of the C++ runtime is, is no global of the user's. */
bool device_library_has(const struct device_library *library, LLVMValueRef symbol);

/* Whether `symbol` takes memory from the device's heap. */
bool device_library_allocates(LLVMValueRef symbol);

/* Tells the optimiser that printing changes none of the program's memory, so that a message which
 * is never printed keeps no load in a loop. A GPU's printf has no %n. */
void describe_device_printing(LLVMModuleRef module);

/* Defines, with internal linkage, all that `module` needs of the library, and replaces the
 * operations that NVPTX lacks. `module` is scheduled and retargeted to a GPU.
 *
 * Call it once, after a first round of optimisation, which still knows pow(x, 2) by its name, and
 * before the last. Afterwards `malloc`, `free`, `vprintf` and `__assertfail` are the driver's. */
void link_device_library(const struct device_library *library, LLVMModuleRef module);

#endif
