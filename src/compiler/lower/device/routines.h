/* The `routine` directive. Any function that a kernel reaches is compiled for the device, so the
 * directive adds only a level, which nests.c reads, and `bind`. */
#ifndef ROOTBALL_COMPILER_LOWER_DEVICE_ROUTINES_H
#define ROOTBALL_COMPILER_LOWER_DEVICE_ROUTINES_H

#include "compiler/analysis/program.h"

/* Has a device call the functions that `bind` names. */
void bind_routines(struct program *program);

#endif
