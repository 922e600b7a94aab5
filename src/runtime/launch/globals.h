/* The variables that a kernel reaches by their symbols, through the functions that it calls. */
#ifndef ROOTBALL_RUNTIME_LAUNCH_GLOBALS_H
#define ROOTBALL_RUNTIME_LAUNCH_GLOBALS_H

#include "runtime/clauses.h"
#include "runtime/launch/run.h"

/* Fills the kernel's entries of run->globals. `job` is the construct's, or NULL on the host. */
__attribute__((visibility("hidden"))) void rbi_find_globals(const struct rbi_run *run,
                                                            struct rbi_acc_job *job);

#endif
