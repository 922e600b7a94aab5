/* The one bridge to libgomp's offloading. A program needs it only if it has objects that plain GCC
 * built with -fopenacc, or used libgomp's devices before this library was loaded. */
#ifndef ROOTBALL_RUNTIME_GOMP_BRIDGE_H
#define ROOTBALL_RUNTIME_GOMP_BRIDGE_H

#include "runtime/openacc/accelerator.h"

#pragma GCC visibility push(hidden)

/* Whether libgomp's own table may hold data, which then stays libgomp's. */
extern bool rbi_acc_foreign_data;

/* Says that the program could call libgomp's OpenACC until now. */
void rbi_bridge_expect_foreign_data(void);

/* The engine's device for the one that holds such data, or NULL if there is none. */
rootball_device *rbi_bridge_device_in_use(acc_device_t type, int number);

/* On sim, gives libgomp the sim devices if an object that plain GCC built has been loaded. */
void rbi_bridge_look_around(void);

/* Makes this libgomp's current device on the calling thread. False if libgomp lacks it. */
bool rbi_bridge_follow(const struct rbi_accelerator *accelerator);

/* Where libgomp's image has a `declare` variable, or for a link its pointer; or 0. */
uintptr_t rbi_bridge_address(const struct rbi_accelerator *accelerator, const void *host);

#pragma GCC visibility pop

#endif
