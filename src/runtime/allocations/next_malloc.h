/* The allocator that the program would have had, and how calls get here instead. */
#ifndef ROOTBALL_RUNTIME_ALLOCATIONS_NEXT_MALLOC_H
#define ROOTBALL_RUNTIME_ALLOCATIONS_NEXT_MALLOC_H

#include "runtime/allocations/heap.h"

#pragma GCC visibility push(hidden)

extern struct rbi_allocator {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void *(*memalign)(size_t, size_t);
    size_t (*usable_size)(void *);
    void (*free)(void *);
} rbi_next;

extern struct rbi_malloc_state {
    /* Redirected calls may miss a free, so no size can be trusted enough to reuse a block. */
    bool is_redirected;
    bool is_checked; /* by Valgrind or AddressSanitizer */
    bool is_caching;
    bool was_called; /* our malloc sets it, which shows that it is the program's */
} rbi_malloc;

/* Binds rbi_next if need be. False while that is under way. */
bool rbi_have_next(void);

/* Frees the block there. */
void rbi_give_back(void *block, size_t size);

#pragma GCC visibility pop

#endif
