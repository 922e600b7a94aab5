/* Whether one iteration of a loop can touch memory that another one writes. */
#ifndef ROOTBALL_COMPILER_SCHEDULE_DEPENDENCE_H
#define ROOTBALL_COMPILER_SCHEDULE_DEPENDENCE_H

#include "compiler/schedule/expressions.h"

struct term {
    const struct expression *stride, *count;
};

/* What only a launch can settle; see struct rbi_overlap_test. */
struct overlap_test {
    const char *names[2];
    const struct expression *bases[2], *anchors[2], *distance;
    uint64_t sizes[2];
    LIST(struct term) terms[2];
    expression_list outer_counters, inner_counters[2];
    const struct expression *addresses[2], *counter, *reach;
};

typedef LIST(struct overlap_test) test_list;

/* These give the dependence, in the user's names, or null if they find none. */

/* Null means that the iterations are independent wherever `tests` pass. Locals whose home is in the
 * region of `owner`, which is the loop or one around it, are each iteration's own. */
const char *find_dependence(struct expressions *all, const struct loop *loop,
                            const struct loop *owner, test_list *tests);

/* A directive vouches for the program's data, but a gang's locals would be shared by threads that
 * the user took for gangs. If `needs_proof`, any doubt about them counts, and otherwise only
 * certainty. */
const char *find_local_dependence(struct expressions *all, const struct loop *loop,
                                  const struct loop *owner, bool needs_proof);

/* For `loads` that the loop as written may skip: null if they are safe wherever `tests` pass. */
const char *find_unsafe_guarded_load(struct expressions *all, const value_list *loads,
                                     test_list *tests);

/* For an access `a` whose address does not change while `b` is made: whether the two cannot meet
 * wherever `tests` pass. It adds no test that reads a table, or is likely to fail. */
bool can_be_told_apart(struct expressions *all, const struct access *a, const struct access *b,
                       test_list *tests);

#endif
