/* realloc, which must keep a block's extent, its gap and its copy on a device right as it goes. */
#include "runtime/allocations/live_blocks.h"

#include <stdlib.h>

/* The old block, and its copy on any device, are lost only if there is a new one. */
static void *move(enum rbi_heap_kind kind, void *block, size_t old_size, size_t size,
                  const void *caller)
{
    void *moved = rbi_heap_allocate(kind, ALIGNMENT, size, caller);
    if (moved) {
        memcpy(moved, block, RBI_MIN(old_size, size));
        rbi_heap_free(block, caller);
    }
    return moved;
}

/* A block that grows so is likely to do it again, and gets room for that. */
INLINE bool is_small_step(size_t old_size, size_t size)
{
    return size - old_size <= SMALL_MAX && rbi_malloc.is_caching && !rbi_malloc.is_checked;
}

/* The record goes first: once realloc returns, another thread may own those bytes. */
static char *resize(char *block, size_t old_size, size_t size)
{
    const uintptr_t start = (uintptr_t)block;
    const size_t kept = RBI_MIN(old_size, size);
    size_t recorded;
    const bool was_known = rbi_extent_remove(start, &recorded);
    const size_t usable = rbi_next.usable_size(block);
    /* What it gives up, and the spare room with the links after it, which it may grow over. */
    if (!rbi_malloc.is_redirected)
        rbi_leave_residue(start + kept, old_size - kept, usable - kept,
                          size < old_size && rbi_may_hold_addresses(block, old_size));
    const size_t room = is_small_step(old_size, size) ? size + size / 16 : size;
    char *resized = rbi_next.realloc(block, rbi_heap_padded(room));
    if (!resized) {
        if (was_known)
            rbi_extent_record(start, recorded);
        return NULL;
    }
    if ((uintptr_t)resized != start && !rbi_malloc.is_redirected) {
        rbi_leave_residue(start, kept, kept, rbi_may_hold_addresses(resized, kept));
        /* These came without their marks. */
        memset(resized + kept, 0, RBI_MIN(usable, rbi_next.usable_size(resized)) - kept);
    }
    remove_addresses(resized + kept, size_to_keep(resized, size) - kept);
    return resized;
}

/* What is left keeps its copy on the device, so pointers to it there stay good. */
static void *shrink(char *block, size_t old_size, size_t size, const void *caller)
{
    const uintptr_t start = (uintptr_t)block;
    forget(block + size, old_size - size, caller);
    char *shrunk = resize(block, old_size, size);
    if (shrunk && (uintptr_t)shrunk != start) {
        forget((void *)start, size, caller);
        return record(shrunk, size, caller);
    }
    if (!shrunk)
        rbi_extent_remove(start, &old_size);
    rbi_extent_record(start, size);
    return (void *)start;
}

/* Returns false unless the block has room for a small step, and no device has to hear of it. */
INLINE bool grow_in_place(char *block, size_t size)
{
    const uintptr_t start = (uintptr_t)block;
    struct rbi_region *region = rbi_region_of(start);
    struct rbi_extent old = {start, region ? rbi_extent_small_size(region, start) : SIZE_MAX};
    if (!region || rbi_heap_is_observed || rbi_region_is_managed(region, start) ||
        (old.size == SIZE_MAX && !rbi_extent_at(start, &old)) || !is_small_step(old.size, size) ||
        size >= RBI_WINDOW || may_be_present(start, size) ||
        rbi_heap_padded(size) > rbi_next.usable_size(block))
        return false;
    memset(block + old.size, 0, size - old.size);
    if (size < RBI_SMALL_LIMIT) {
        rbi_extent_remove_small(region, start, old.size);
        rbi_extent_record_small(region, start, size);
        return true;
    }
    if (old.size < RBI_SMALL_LIMIT)
        rbi_extent_remove_small(region, start, old.size);
    rbi_extent_record(start, size); /* up to a window, in the same cell */
    return true;
}

void *rbi_heap_reallocate(enum rbi_heap_kind kind, void *block, size_t size, const void *caller)
{
    if (!block)
        return rbi_heap_allocate(kind, ALIGNMENT, size, caller);
    if (!size) {
        rbi_heap_free(block, caller);
        return NULL;
    }
    if (!rbi_have_next())
        return NULL;
    size_t old_size = rbi_heap_usable_size(block);
    if (kind == RBI_HEAP_MANAGED || rbi_is_managed((uintptr_t)block))
        return move(RBI_HEAP_MANAGED, block, old_size, size, caller);
    const size_t room = size_to_keep(block, old_size);
    if (rbi_before_move(block, RBI_MIN(old_size, room)))
        return size <= old_size && old_size <= room ? shrink(block, old_size, size, caller)
                                                    : move(kind, block, room, size, caller);
    RBI_ACC_TELL(freeing, block, old_size, caller);
    void *resized = resize(block, room, size);
    if (!resized)
        announce(block, old_size, caller);
    return record(resized, size, caller);
}

RBI_EXPORT void *realloc(void *ptr, size_t size)
{
    return ptr && size && grow_in_place(ptr, size)
               ? ptr
               : rbi_heap_reallocate(RBI_HEAP_ORDINARY, ptr, size, RBI_CALLER);
}
