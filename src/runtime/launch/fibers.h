/* Tasks that take turns on one host thread, each on a stack of its own for as long as it needs one.
 */
#ifndef ROOTBALL_RUNTIME_LAUNCH_FIBERS_H
#define ROOTBALL_RUNTIME_LAUNCH_FIBERS_H

#include "runtime/support.h"

#pragma GCC visibility push(hidden)

/* Runs task(context, i) for each i below `count`, in that order, and returns when all have ended.
 * A task runs until it ends or yields; then the next starts, and at last those that yielded go on
 * in turn. `after_round` may be NULL. Tasks must not call this. */
void rbi_run_fibers(size_t count, void (*task)(void *context, size_t index), void *context,
                    void (*after_round)(void));

void rbi_yield_fiber(void);

/* The running task's stack; empty outside any. */
struct rbi_extent rbi_fiber_stack(void);

/* That of any of this thread's fibers; its size is 0 if the address is on none. */
struct rbi_extent rbi_fiber_stack_around(uintptr_t address);

#pragma GCC visibility pop

#endif
