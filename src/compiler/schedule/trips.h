/* How a loop counts: the variables that go up or down by a step, and the number of iterations. */
#ifndef ROOTBALL_COMPILER_SCHEDULE_TRIPS_H
#define ROOTBALL_COMPILER_SCHEDULE_TRIPS_H

#include "compiler/schedule/flow.h"

/* In iteration k, from 0, `phi` is its initial value plus k steps. */
struct induction {
    LLVMValueRef phi;
    LLVMValueRef step; /* an i64 of the preheader; for a pointer, in bytes */
    bool is_tested;    /* by the loop's condition */
};

/* Both take it that the loop does not change what its condition and its steps load. A directive
 * promises that, and for other loops the dependence test looks at those loads like any other. */
struct trips {
    LIST(struct induction) inductions;
    LLVMValueRef count; /* an i64 of the preheader, or null if the loop cannot be counted */
    value_list reads;   /* the loads and calls of the loop that those rest on */
    size_t step_reads;  /* how many of them, from the first, are for steps */
};

/* Sets each loop's `trips`. What this adds to preheaders is dead unless a later pass uses it. */
void count_trips(const struct flow *flow, LLVMTargetDataRef layout);

const struct induction *induction_of(const struct loop *loop, LLVMValueRef phi);

/* Whether count_trips made it, as a copy of an instruction of the loop. */
bool is_hoisted_copy(LLVMValueRef instruction);

#endif
