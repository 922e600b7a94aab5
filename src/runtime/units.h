/* What the runtime learns from the translation units and images that are loaded. */
#ifndef ROOTBALL_RUNTIME_UNITS_H
#define ROOTBALL_RUNTIME_UNITS_H

#include "runtime/support.h"

#pragma GCC visibility push(hidden)

/* Stops the program if an object was built for another version of the runtime. */
void rbi_acc_check_abi(unsigned abi);

/* An image has kernels for sim, or has others only. That says more than the units' options. */
void rbi_acc_note_link(bool is_for_sim);

/* Has every type's member of this name followed. Returns whether any was not yet. */
bool rbi_acc_use_members_named(const char *name, size_t length);

/* Whether some shape has a member that no device code is known to use. */
bool rbi_acc_leaves_members(void);

/* The global at this address, if its unit has given it a shape; else NULL. */
const struct rootball_acc_global *rbi_acc_shaped_global(const void *address);

#pragma GCC visibility pop

#endif
