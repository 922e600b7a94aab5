/* GCC's argument lists as our directives. */
#ifndef ROOTBALL_RUNTIME_GOMP_DIRECTIVES_H
#define ROOTBALL_RUNTIME_GOMP_DIRECTIVES_H

#include "runtime/gomp/gomp.h"
#include "runtime/thread.h"

#include <stdarg.h>

#pragma GCC visibility push(hidden)

struct rbi_gomp_arguments {
    size_t count;
    void **hosts;
    size_t *sizes;
    unsigned short *kinds;
};

/* Opens a region for those of the arguments that are not values; rootball_acc_end(scope) ends it.
 */
void rbi_gomp_begin_region(char *scope, enum rootball_acc_construct construct, int async,
                           const struct rbi_gomp_arguments *arguments);

/* A wait clause, as GCC passes it. */
void rbi_gomp_wait_for_list(struct rbi_acc_thread *thread, int async, int count, va_list *queues);

#pragma GCC visibility pop

#endif
