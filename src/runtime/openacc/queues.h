/* The queues of the current device, by the numbers that a program gives them. */
#ifndef ROOTBALL_RUNTIME_OPENACC_QUEUES_H
#define ROOTBALL_RUNTIME_OPENACC_QUEUES_H

#include "runtime/thread.h"

#pragma GCC visibility push(hidden)

/* The queue that an async argument means. The first default queue is ROOTBALL_ACC_ASYNC_NOVAL.
 * Stops the program if the argument means none. */
int rbi_acc_queue(const struct rbi_acc_thread *thread, int async);

/* Makes `waiter`, a queue or RBI_NO_QUEUE for the host, wait for `queue` or RBI_ACC_ALL_QUEUES. */
void rbi_acc_wait(struct rbi_acc_thread *thread, int queue, int waiter);

/* The same for the wait clause of a directive whose queue is `waiter`. */
void rbi_acc_wait_for_clause(struct rbi_acc_thread *thread,
                             const struct rootball_acc_directive *directive, int waiter);

/* Under other compilers a synchronous transfer or kernel comes after the work on all queues, since
 * it uses CUDA's default stream. Programs that lack a wait depend on that, so it holds here too,
 * except under --check, which is to find them. */
void rbi_acc_drain_queues(struct rbi_acc_thread *thread);

#pragma GCC visibility pop

#endif
