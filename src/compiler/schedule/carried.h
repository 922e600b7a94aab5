/* The variables that one iteration of a loop hands to the next, which are the phis of its header.
 * Besides inductions, two kinds let the iterations run in any order:
 *
 *     sum += a[i];             a reduction: each thread keeps its own, and they are combined
 *     if (a[i] < 0) at = i;    a last value: the thread that set it in the latest iteration wins */
#ifndef ROOTBALL_COMPILER_SCHEDULE_CARRIED_H
#define ROOTBALL_COMPILER_SCHEDULE_CARRIED_H

#include "compiler/schedule/flow.h"

/* Beside rootball_reduction. */
enum { LAST_VALUE = 100, FROM_LEADER };

struct carried {
    LLVMValueRef phi;
    int operation;
    bool is_signed, is_bool;
    /* For a last value, a phi that holds the number, from 1, of the iteration that set it. */
    LLVMValueRef stamp;
    bool is_found_logical; /* && or || with no clause: a value that nothing updates is kept */
    value_list guarded;    /* for that, the loads that it skips once it is settled */
    bool takes_nan;        /* as `m = m > x ? m : x` does, and fmax does not */
};

typedef LIST(struct carried) carried_list;

/* Lists the reductions and last values that are used after the loop. Returns what else is carried,
 * in the user's names, or null. If `is_promised`, a variable that some iterations set and then use
 * is left to each thread. If `is_per_gang`, only the tested variable counts as an induction. */
const char *find_carried(const struct flow *flow, const struct loop *loop, bool is_promised,
                         bool is_per_gang, carried_list *carried);

/* For the loads and stores of one element: whether each store is of a load plus something, and what
 * is loaded serves for nothing else. */
bool only_add_to_element(const value_list *accesses);

/* Whether combining a value with itself changes nothing, as for max. */
bool is_idempotent(const struct carried *carried);

/* Gives a last value its stamp. `counter` counts the loop's iterations from 0. */
void add_stamp(const struct flow *flow, const struct loop *loop, LLVMValueRef counter,
               struct carried *carried);

/* The phi of `inner`'s header that takes over the reduction, if nothing else in `outer` touches it.
 * Each thread can then keep one partial result through both loops. */
LLVMValueRef reduction_passed_to(const struct flow *flow, const struct loop *outer,
                                 LLVMValueRef phi, const struct loop *inner);

#endif
