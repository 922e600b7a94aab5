/* A growing array of any type. It starts zeroed, and its memory is rbi_alloc's, never malloc's.
 * RBI_RESERVE and RBI_PUSH are false if memory is exhausted, and then change nothing. */
#ifndef ROOTBALL_BASE_VECTOR_H
#define ROOTBALL_BASE_VECTOR_H

#include "base/memory.h"

#define RBI_VECTOR(type)                                                                           \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

RBI_SHARED bool rbi_grow(void *items, size_t *capacity, size_t count, size_t wanted, size_t size);

#define RBI_ITEM_SIZE(vector) sizeof(__typeof__(*(vector).items))
#define RBI_RESERVE(vector, more)                                                                  \
    (RBI_LIKELY((vector).count + (more) <= (vector).capacity) ||                                   \
     rbi_grow(&(vector).items, &(vector).capacity, (vector).count, (vector).count + (more),        \
              RBI_ITEM_SIZE(vector)))
#define RBI_PUSH(vector, ...)                                                                      \
    (RBI_RESERVE(vector, 1) && ((vector).items[(vector).count] = (__VA_ARGS__), ++(vector).count))
#define RBI_RELEASE(vector)                                                                        \
    (rbi_free((vector).items, RBI_ITEM_SIZE(vector) * (vector).capacity), (vector).items = NULL,   \
     (vector).count = (vector).capacity = 0)

/* Empties a vector that will be used again, and keeps its memory if that is little. */
#define RBI_CLEAR(vector) ((vector).capacity > 256 ? RBI_RELEASE(vector) : ((vector).count = 0))

#endif
