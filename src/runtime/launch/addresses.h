/* The map of kernel/addresses.h, for the kernels that ask for it. */
#ifndef ROOTBALL_RUNTIME_LAUNCH_ADDRESSES_H
#define ROOTBALL_RUNTIME_LAUNCH_ADDRESSES_H

#include "runtime/clauses.h"
#include "runtime/launch/run.h"

#pragma GCC visibility push(hidden)

bool rbi_is_address_map(const void *global);

/* Its device address. It holds until data next comes, goes or moves. */
uintptr_t rbi_send_address_map(const struct rbi_run *run, const struct rbi_acc_job *job);

#pragma GCC visibility pop

#endif
