/* Measuring and clearing a block costs about as much as glibc's fast path. To win that back, each
 * thread keeps some freed blocks for reuse: their size is known already, so neither call goes any
 * further. */
#ifndef ROOTBALL_RUNTIME_ALLOCATIONS_KEPT_BLOCKS_H
#define ROOTBALL_RUNTIME_ALLOCATIONS_KEPT_BLOCKS_H

#include "runtime/allocations/extents.h"
#include "runtime/allocations/heap.h"

#pragma GCC visibility push(hidden)

#define INLINE static inline __attribute__((always_inline))

enum {
    ALIGNMENT = 1 << RBI_GRAIN_BITS,
    SMALL_MAX = 1023, /* as far as glibc's own thread cache goes */
    CLASSES = SMALL_MAX / ALIGNMENT + 2,
    /* Blocks in a class, so a thread keeps 9 MB at the very most. With more, those kept from a mass
     * free lie all over it, and stop the allocator from joining the rest. */
    KEPT_MAX = 256,
    /* Medium blocks come in 16 sizes for each doubling, and a thread keeps 1.5 MB at the most. */
    MEDIUM_MAX = 8191,
    MEDIUM_STEP_BITS = 4,
    MEDIUM_CLASSES = 3 << MEDIUM_STEP_BITS,
    MEDIUM_KEPT_MAX = 8,
    BUFFERS = 4, /* larger blocks that are kept, until a request comes for another size */
    BUFFER_MAX = 2 << 20
};

struct kept {
    struct kept *next;
    const void *mark; /* &rbi_cache_key, which tells a second free of the block */
};

struct cache {
    struct kept *first[CLASSES];
    uint32_t count[CLASSES];
    /* The rest hold numbers, so they need no clearing. */
    struct medium_class {
        size_t count;
        struct rbi_extent blocks[MEDIUM_KEPT_MAX];
    } medium[MEDIUM_CLASSES];
    struct rbi_extent buffers[BUFFERS];
    size_t buffer_count;
};

extern pthread_key_t rbi_cache_key;
extern RBI_THREAD_LOCAL struct cache *rbi_cache;

/* Once, before any cache starts. False if none can. */
bool rbi_allow_caches(void);

/* Sets rbi_cache, unless the thread is ending or memory is short. */
void rbi_start_cache(void);

/* A block of class n has fewer than 16 n bytes. */
INLINE size_t class_of(size_t size)
{
    return size / ALIGNMENT + 1;
}

INLINE unsigned medium_step_bits(size_t size)
{
    return 63U - (unsigned)__builtin_clzl(size) - MEDIUM_STEP_BITS;
}

/* Both return false if the cache has no room. */
INLINE bool keep(struct cache *own, void *block, size_t size)
{
    const size_t bin = class_of(size);
    if (own->count[bin] >= KEPT_MAX)
        return false;
    *(struct kept *)block = (struct kept){own->first[bin], &rbi_cache_key};
    own->first[bin] = block;
    own->count[bin]++;
    return true;
}
bool rbi_keep_buffer(struct cache *own, void *block, size_t size);

/* For more than SMALL_MAX bytes. NULL if none is kept. */
void *rbi_take_buffer(struct cache *own, size_t size);

#pragma GCC visibility pop

#endif
