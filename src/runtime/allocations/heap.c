/* malloc and its kin, on top of the allocator that the program would have had. Each block's extent
 * is recorded. It holds no old address, so its unset pointers lead nowhere. And a gap follows it,
 * so that neither its end pointer nor the next block's `malloc(..) - 1` is in doubt. */
#include "runtime/allocations/heap.h"

#include "runtime/allocations/live_blocks.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    GAP = ALIGNMENT + 1, /* the least distance from a block's end to the next one's start */
    HEADER = 8,          /* glibc keeps this much of the gap for itself */
    /* A device's copy keeps its block's alignment, and a GPU reads an array fastest when each
     * warp's part of it lies within whole cache lines. */
    ARRAY_MIN = 1 << 20,
    ARRAY_ALIGNMENT = 256
};

bool rbi_heap_is_observed;
RBI_THREAD_LOCAL const void *rbi_heap_new_caller;

/* ---- Allocation ---- */

/* A small or medium block can serve its whole class later. Memory checkers leave a gap of their
 * own, and must see the exact size. */
size_t rbi_heap_padded(size_t size)
{
    if (rbi_malloc.is_checked || size > PTRDIFF_MAX)
        return size;
    if (size <= SMALL_MAX && !rbi_malloc.is_redirected)
        return class_of(size) * ALIGNMENT + HEADER;
    if (size <= MEDIUM_MAX && !rbi_malloc.is_redirected)
        size |= ((size_t)1 << medium_step_bits(size)) - 1;
    return (size + GAP + ALIGNMENT - 1) & -(size_t)ALIGNMENT;
}

void *rbi_heap_adopt(void *block, size_t size, const void *caller)
{
    return block ? record(remove_addresses(block, size), size, caller) : NULL;
}

static void *allocate_ordinary(size_t alignment, size_t size, const void *caller)
{
    if (!rbi_have_next())
        return NULL;
    void *block = rbi_cache && size > SMALL_MAX && alignment <= ALIGNMENT
                      ? rbi_take_buffer(rbi_cache, size)
                      : NULL;
    if (block)
        return record(block, size, caller);
    const size_t padded = rbi_heap_padded(size);
    if (size >= ARRAY_MIN && alignment < ARRAY_ALIGNMENT)
        alignment = ARRAY_ALIGNMENT;
    block = alignment > ALIGNMENT ? rbi_next.memalign(alignment, padded) : rbi_next.malloc(padded);
    return block ? record(remove_addresses(block, size_to_keep(block, size)), size, caller) : NULL;
}

void *rbi_heap_allocate(enum rbi_heap_kind kind, size_t alignment, size_t size, const void *caller)
{
    void *block = kind == RBI_HEAP_MANAGED ? rbi_managed_allocate(alignment, size) : NULL;
    if (!block)
        return allocate_ordinary(alignment, size, caller);
    announce(block, size, caller);
    return block;
}

/* Clears `size` bytes, from `half` to twice that, by stores from both ends. */
INLINE void *clear_ends(char *block, size_t size, size_t half)
{
    typedef char grain __attribute__((vector_size(16), aligned(1), may_alias));
    grain zero = {0};
    __asm__("" : "+x"(zero)); /* or the compiler makes this a slow string move */
#pragma GCC unroll 16
    for (size_t at = 0; at < half; at += sizeof zero)
        *(grain *)(block + at) = *(grain *)(block + size - sizeof zero - at) = zero;
    return block;
}

/* For the smallest blocks, calling memset would cost more than the clearing does. */
INLINE void *prepare_small(struct rbi_region *region, void *block, size_t size)
{
    size_t cleared = class_of(size) * ALIGNMENT;
    rbi_extent_record_small(region, (uintptr_t)block, size);
    if (cleared <= 64)
        return cleared <= 32 ? clear_ends(block, cleared, 16) : clear_ends(block, cleared, 32);
    if (cleared <= 192)
        return cleared <= 128 ? clear_ends(block, cleared, 64) : clear_ends(block, cleared, 96);
    __asm__("" : "+r"(cleared)); /* likewise */
    return memset(block, 0, cleared);
}

static __attribute__((noinline)) void *allocate_uncached(size_t size, const void *caller)
{
    if (!rbi_malloc.is_caching)
        __atomic_store_n(&rbi_malloc.was_called, true, __ATOMIC_RELAXED);
    if (size > SMALL_MAX || !rbi_malloc.is_caching || rbi_heap_is_observed)
        return allocate_ordinary(ALIGNMENT, size, caller);
    void *block = rbi_next.malloc(class_of(size) * ALIGNMENT + HEADER);
    struct rbi_region *region = block ? rbi_region_of((uintptr_t)block) : NULL;
    return region ? prepare_small(region, block, size) : rbi_heap_adopt(block, size, caller);
}

/* The common case saves no register. */
INLINE void *allocate(size_t size, const void *caller)
{
    struct cache *own = rbi_cache;
    const size_t bin = class_of(size);
    if (__builtin_expect(size > SMALL_MAX || !own || !own->first[bin] || rbi_heap_is_observed, 0))
        return allocate_uncached(size, caller);
    struct kept *block = own->first[bin];
    own->first[bin] = block->next;
    own->count[bin]--;
    return prepare_small(rbi_known_region((uintptr_t)block), block, size);
}

/* There is no aligned calloc. Like calloc, this leaves fresh pages untouched, and keeps used ones.
 */
static void *allocate_zeroed_array(size_t size)
{
    char *block = rbi_next.memalign(ARRAY_ALIGNMENT, rbi_heap_padded(size));
    if (!block)
        return NULL;
    const size_t page = (size_t)getpagesize(), head = -(uintptr_t)block % page;
    const size_t middle = (size - head) / page * page;
    unsigned char is_used = 0;
    mincore(block + head + middle / 2 / page * page, page, &is_used);
    if ((is_used & 1) || madvise(block + head, middle, MADV_DONTNEED) != 0)
        return memset(block, 0, size);
    memset(block + head + middle, 0, size - head - middle);
    return memset(block, 0, head);
}

void *rbi_heap_allocate_array(enum rbi_heap_kind kind, size_t count, size_t size,
                              const void *caller)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total)) {
        errno = ENOMEM;
        return NULL;
    }
    if (kind == RBI_HEAP_MANAGED) {
        void *block = rbi_heap_allocate(kind, ALIGNMENT, total, caller);
        return block ? memset(block, 0, total) : NULL;
    }
    if (total <= SMALL_MAX)
        return allocate(total, caller);
    if (!rbi_have_next())
        return NULL;
    const bool is_array = total >= ARRAY_MIN && !rbi_malloc.is_checked;
    return record(is_array ? allocate_zeroed_array(total)
                           : rbi_next.calloc(1, rbi_heap_padded(total)),
                  total, caller);
}

/* ---- Release ---- */

void rbi_heap_disown(void *block, const void *caller)
{
    size_t size;
    if (rbi_extent_remove((uintptr_t)block, &size))
        forget(block, size, caller);
}

static void free_unknown(void *block)
{
    if (rbi_is_managed((uintptr_t)block) ||
        (rbi_malloc.is_caching && ((const struct kept *)block)->mark == &rbi_cache_key)) {
        static const char message[] = "rootball: error: free(): double free or invalid pointer\n";
        (void)!write(STDERR_FILENO, message, sizeof message - 1);
        abort();
    }
    if (rbi_have_next())
        rbi_next.free(block);
}

static __attribute__((noinline)) void release_any(void *block, const void *caller)
{
    size_t size;
    if (!block)
        return;
    if (!rbi_extent_remove((uintptr_t)block, &size)) {
        free_unknown(block);
        return;
    }
    forget(block, size, caller);
    if (rbi_is_managed((uintptr_t)block)) {
        rbi_managed_release(block, size);
        return;
    }
    if (!rbi_cache && rbi_malloc.is_caching)
        rbi_start_cache();
    if (!rbi_cache || !(size > SMALL_MAX ? rbi_keep_buffer(rbi_cache, block, size)
                                         : keep(rbi_cache, block, size)))
        rbi_give_back(block, size);
}

/* The common case makes no call and saves no register. */
INLINE void release(void *block, const void *caller)
{
    const uintptr_t start = (uintptr_t)block;
    struct cache *own = rbi_cache;
    struct rbi_region *region = rbi_region_of(start);
    const size_t size = region ? rbi_extent_small_size(region, start) : SIZE_MAX;
    if (__builtin_expect(!own || size > SMALL_MAX || rbi_heap_is_observed ||
                             rbi_region_is_managed(region, start) || may_be_present(start, size),
                         0)) {
        release_any(block, caller);
        return;
    }
    rbi_extent_remove_small(region, start, size);
    if (!keep(own, block, size))
        rbi_give_back(block, size);
}

void rbi_heap_free(void *block, const void *caller)
{
    release(block, caller);
}

/* The gap is not the program's. */
size_t rbi_heap_usable_size(void *block)
{
    struct rbi_extent extent;
    if (rbi_extent_at((uintptr_t)block, &extent))
        return extent.size;
    return rbi_have_next() ? rbi_next.usable_size(block) : 0;
}

/* ---- The interposed symbols ---- */

RBI_EXPORT void *malloc(size_t size)
{
    return allocate(size, RBI_CALLER);
}

RBI_EXPORT void free(void *ptr)
{
    release(ptr, RBI_CALLER);
}

/* C23's forms, whose sizes lack our padding. */
RBI_EXPORT void free_sized(void *ptr, size_t size)
{
    (void)size;
    release(ptr, RBI_CALLER);
}

RBI_EXPORT void free_aligned_sized(void *ptr, size_t alignment, size_t size)
{
    (void)alignment;
    (void)size;
    release(ptr, RBI_CALLER);
}

RBI_EXPORT void *calloc(size_t nmemb, size_t size)
{
    return rbi_heap_allocate_array(RBI_HEAP_ORDINARY, nmemb, size, RBI_CALLER);
}

RBI_EXPORT size_t malloc_usable_size(void *ptr)
{
    return rbi_heap_usable_size(ptr);
}
