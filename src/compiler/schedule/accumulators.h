/* An *accumulator* is an element that a loop with no promise only adds to, as y[i] in
 *
 *     for (j = 0; j < n; j++) y[i] += a[i][j] * x[j];
 *
 * As written, each iteration waits for the last one's store. With the sum in a variable, which is
 * added to the element afterwards, the loop is an ordinary reduction. That is right only if nothing
 * else in the loop touches the element, which mostly a launch must find out. */
#ifndef ROOTBALL_COMPILER_SCHEDULE_ACCUMULATORS_H
#define ROOTBALL_COMPILER_SCHEDULE_ACCUMULATORS_H

#include "compiler/schedule/dependence.h"

/* A quick look, which changes nothing. */
bool may_have_accumulators(LLVMValueRef function);

/* Leaves variables for SROA, and dead code. The function may then run only where `assumptions`
 * pass.
 */
void replace_accumulators(LLVMValueRef function, LLVMTargetDataRef layout, test_list *assumptions);

#endif
