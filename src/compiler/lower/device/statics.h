/* Tells the link of a construct's local copies of globals; see codegen/local_copies.c. */
#ifndef ROOTBALL_COMPILER_LOWER_DEVICE_STATICS_H
#define ROOTBALL_COMPILER_LOWER_DEVICE_STATICS_H

#include "compiler/lower/device/partials.h"
#include "compiler/lower/region.h"

/* Constants that hold the addresses, for where the variables' names are not hidden yet. */
const char *static_addresses(const struct region *region);

/* The marker, if any, for the kernel's variable `local`. */
const char *mark_static_input(const struct region *region, const struct input *input,
                              const char *local);

/* Once the loop's private variables are declared. */
void mark_static_copies(const struct nest *nest, const struct loop *loop, struct loop_text *text);

#endif
