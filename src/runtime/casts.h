/* The casts that units have registered. */
#ifndef ROOTBALL_RUNTIME_CASTS_H
#define ROOTBALL_RUNTIME_CASTS_H

#include "rootball_acc.h"

#pragma GCC visibility push(hidden)

void rbi_acc_remove_casts(const struct rootball_acc_unit *unit);

#pragma GCC visibility pop

#endif
