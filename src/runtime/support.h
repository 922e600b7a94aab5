/* How the runtime fails: it says why, and ends the program. */
#ifndef ROOTBALL_RUNTIME_SUPPORT_H
#define ROOTBALL_RUNTIME_SUPPORT_H

#include "base/vector.h"
#include "runtime/allocations/heap.h"

#pragma GCC visibility push(hidden)

/* Prints the latest failure and ends the program. `origin` may be NULL. */
_Noreturn void rbi_acc_stop(rootball_status status, const struct rbi_origin *origin);

/* The same, for a failure that this launch's kernel may have caused. */
struct rbi_acc_launch;
_Noreturn void rbi_acc_stop_launch(rootball_status status, const struct rbi_origin *origin,
                                   const struct rbi_acc_launch *launch);

/* Whether one of those is ending the program. */
bool rbi_acc_has_stopped(void);

/* Until a data directive or routine has entered something, "not present" suggests --acc=managed. */
void rbi_acc_note_data_directive(void);

static inline void rbi_acc_require(rootball_status status, const struct rbi_origin *origin)
{
    if (__builtin_expect(status != ROOTBALL_OK, 0))
        rbi_acc_stop(status, origin);
}

/* realloc that stops the program if it fails. */
void *rbi_acc_resize(void *memory, size_t count, size_t size);

/* Zeroed pages that cost nothing until they are touched, or likewise a stop. End with munmap. */
void *rbi_acc_map(size_t size);

/* The address of a vector's new last item, which holds until it next grows. Stops if it cannot. */
#define RBI_APPEND(vector)                                                                         \
    (RBI_RESERVE(vector, 1) ? (void)0 : rbi_acc_stop(rbi_fail_host_memory(), NULL),                \
     &(vector).items[(vector).count++])

#pragma GCC visibility pop

#endif
