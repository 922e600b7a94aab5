/* Variables in a `declare` directive, which are present for as long as their device runs. */
#ifndef ROOTBALL_RUNTIME_DECLARED_H
#define ROOTBALL_RUNTIME_DECLARED_H

#include "rootball_acc.h"
#include "runtime/openacc/accelerator.h"

#pragma GCC visibility push(hidden)

/* Each call of either is undone by one of rbi_acc_undeclare. The second is for a variable that an
 * image of libgomp's has too, whose kernels know where it lies. */
void rbi_acc_declare(const struct rootball_acc_global *global);
void rbi_acc_declare_for_libgomp(const struct rootball_acc_global *global);
void rbi_acc_undeclare(const volatile void *address);

/* Brings the device's table up to date with what is declared. */
void rbi_acc_map_declared(struct rbi_accelerator *accelerator);

/* After its table was emptied. */
void rbi_acc_drop_declared(struct rbi_accelerator *accelerator);

/* Points the `link` variables of libgomp's images at their copies. */
void rbi_acc_set_links(struct rbi_accelerator *accelerator);

#pragma GCC visibility pop

#endif
