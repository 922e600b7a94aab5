/* Which device a thread's directives and routines go to. */
#ifndef ROOTBALL_RUNTIME_OPENACC_DEVICES_H
#define ROOTBALL_RUNTIME_OPENACC_DEVICES_H

#include "runtime/openacc/accelerator.h"
#include "runtime/thread.h"

#pragma GCC visibility push(hidden)

/* Makes every thread look at its device, and at what is registered, again. */
void rbi_acc_invalidate(void);

/* The thread's current device, ready for requests; NULL for the host. Sets thread->accelerator. */
rootball_device *rbi_acc_device(struct rbi_acc_thread *thread);

/* Another device of the current one's type, likewise. If there is no such device, it stops the
 * program in the name of `asker`. */
struct rbi_accelerator *rbi_acc_numbered(struct rbi_acc_thread *thread, int number,
                                         const char *asker);

bool rbi_acc_is_device_address(rootball_device *device, uintptr_t address);

/* Stops the program if the library has put these bytes on the same GPU under another name. */
void rbi_acc_refuse_second_copy(rootball_device *device, const struct rbi_request *request);

#pragma GCC visibility pop

#endif
