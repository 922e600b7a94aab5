/* Tells the observers of hooks.h. With none, an event costs one load. */
#ifndef ROOTBALL_RUNTIME_EVENTS_H
#define ROOTBALL_RUNTIME_EVENTS_H

#include "runtime/hooks.h"

#pragma GCC visibility push(hidden)

/* Ends with NULL. */
extern const struct rbi_acc_observer *rbi_acc_observers[];

#define RBI_ACC_TELL(event, ...)                                                                   \
    do {                                                                                           \
        for (const struct rbi_acc_observer **each = rbi_acc_observers; *each; each++)              \
            if ((*each)->event)                                                                    \
                (*each)->event(__VA_ARGS__);                                                       \
    } while (0)

#pragma GCC visibility pop

#endif
