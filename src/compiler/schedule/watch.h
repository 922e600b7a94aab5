/* For --check: which of a kernel's own arrays the iterations of a parallel loop share. */
#ifndef ROOTBALL_COMPILER_SCHEDULE_WATCH_H
#define ROOTBALL_COMPILER_SCHEDULE_WATCH_H

#include "compiler/schedule/plan.h"

#define WATCH_FUNCTION "rootball_check_array"

/* Declares a function of the checker's that takes these arguments. Calls of such functions keep
 * their order and their lines, and stand in the way of no load or store. */
LLVMValueRef need_checker(LLVMModuleRef module, const char *name, const LLVMValueRef *arguments,
                          unsigned count);

/* The user's name for an alloca, or "". */
const char *variable_name(LLVMValueRef local);

/* Calls WATCH_FUNCTION as each such loop starts, if the kernel's loops are checked at all. */
void watch_shared_arrays(const struct plan *plan);

#endif
