/* Until the markers are written, a routine is the sequential function. */
#include "compiler/lower/loops.h"

void lower_routines(struct program *program)
{
    (void)program;
}
