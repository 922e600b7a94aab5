/* A directive's variables as roots that can be traced, also after the directive has ended. */
#ifndef ROOTBALL_INSIGHT_ACC_ROOTS_H
#define ROOTBALL_INSIGHT_ACC_ROOTS_H

#include "engine/audit.h"
#include "runtime/hooks.h"

enum { RBI_ROOT_RANKS = 4 };

/* A copy of an item, whose own `ranges` is not used. */
struct rbi_root {
    struct rootball_acc_item item;
    struct rootball_acc_range ranges[RBI_ROOT_RANKS];
    const char *file;
    int line;
};

RBI_SHARED struct rbi_root rbi_root_of(const struct rootball_acc_directive *directive,
                                       const struct rootball_acc_item *item);

/* The request for what the root means now: a bare pointer means its entry, or else its allocation.
 * With a NULL device no entry is looked for. It has a count of 0 if there is nothing. It is valid
 * until the thread's next call. */
RBI_SHARED struct rbi_request rbi_root_request(rootball_device *device,
                                               const struct rbi_root *root);

#endif
