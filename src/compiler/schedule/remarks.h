/* What the user is told of a plan: each loop's schedule for --info, and warnings where a construct
 * will be much slower, or mean something else, than its directives suggest. */
#ifndef ROOTBALL_COMPILER_SCHEDULE_REMARKS_H
#define ROOTBALL_COMPILER_SCHEDULE_REMARKS_H

#include "compiler/schedule/plan.h"
#include "compiler/schedule/schedule.h"

void remark_on_plan(const struct plan *plan, remark_list *remarks);

/* At the line of the kernel's construct. */
void remark_on_kernel(LLVMValueRef function, enum remark_kind kind, const char *text,
                      remark_list *remarks);

#endif
