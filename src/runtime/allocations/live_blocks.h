/* What heap.c and realloc.c do to a block as the program gets it and gives it up. */
#ifndef ROOTBALL_RUNTIME_ALLOCATIONS_LIVE_BLOCKS_H
#define ROOTBALL_RUNTIME_ALLOCATIONS_LIVE_BLOCKS_H

#include "runtime/allocations/kept_blocks.h"
#include "runtime/allocations/next_malloc.h"
#include "runtime/events.h"

#include <string.h>

static inline void announce(void *block, size_t size, const void *caller)
{
    RBI_ACC_TELL(allocated, block, size, rbi_heap_new_caller ? rbi_heap_new_caller : caller);
}

static inline void *record(void *block, size_t size, const void *caller)
{
    size_t stale;
    if (!block)
        return NULL;
    if (rbi_malloc.is_redirected)
        rbi_extent_remove((uintptr_t)block, &stale);
    rbi_extent_record((uintptr_t)block, size);
    announce(block, size, caller);
    return block;
}

/* Where some frees pass us by, their residue is not marked. */
static inline void *remove_addresses(void *bytes, size_t size)
{
    if (size <= SMALL_MAX || rbi_malloc.is_checked)
        memset(bytes, 0, size);
    else if (rbi_malloc.is_redirected)
        rbi_clear_used_pages(bytes, size);
    else
        rbi_clear_residue(bytes, size);
    return bytes;
}

/* What realloc must keep of a block. After a free that passed us by, the recorded size may be that
 * of an earlier one. */
static inline size_t size_to_keep(void *block, size_t size)
{
    return rbi_malloc.is_redirected ? rbi_next.usable_size(block) : size;
}

/* For a block that lies in at most two of the engine's windows. */
INLINE bool may_be_present(uintptr_t start, size_t size)
{
    return rbi_window_filter[(uint16_t)(start >> 16)] |
           rbi_window_filter[(uint16_t)((start + size) >> 16)];
}

INLINE void forget(void *block, size_t size, const void *caller)
{
    RBI_ACC_TELL(freeing, block, size, caller);
    const uintptr_t last = ((uintptr_t)block + size) >> 16;
    uintptr_t window = (uintptr_t)block >> 16;
    while (window <= last && !rbi_window_filter[(uint16_t)window])
        window++;
    if (window <= last)
        rbi_forget(block, size);
}

#endif
