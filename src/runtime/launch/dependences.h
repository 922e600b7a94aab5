/* Settles, at a launch, whether two accesses of a loop keep apart: the schedule's overlap tests. */
#ifndef ROOTBALL_RUNTIME_LAUNCH_DEPENDENCES_H
#define ROOTBALL_RUNTIME_LAUNCH_DEPENDENCES_H

#include "runtime/launch/expression.h"

/* `exact` must be exact. A test that goes through a table fails if that has over `most_rows`. */
bool rbi_passes_test(struct rbi_evaluation *exact, const struct rbi_overlap_test *test,
                     uint64_t most_rows);

/* Before an image's schedules go away. */
void rbi_forget_verdicts(void);

#endif
