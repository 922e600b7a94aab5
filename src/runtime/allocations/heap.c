/* malloc and its kin, on top of the allocator that the program would have had. Each block is
 * cleared, so that its unset pointers are null, and its extent is recorded.
 *
 * That costs about as much as glibc's fast path. To win it back, each thread keeps some freed small
 * blocks for reuse: their size is known already, so neither call goes any further. */
#include "runtime/allocations/heap.h"

#include "runtime/allocations/extents.h"
#include "runtime/events.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CALLER __builtin_return_address(0)
#define INLINE static inline __attribute__((always_inline))

enum {
    ALIGNMENT = 1 << RBI_GRAIN_BITS,
    HEADER = 8,       /* glibc's blocks hold 16 n + 8 bytes, so rounding up to that is free */
    SMALL_MAX = 1032, /* as far as glibc's own thread cache goes */
    CLASSES = (SMALL_MAX - HEADER) / ALIGNMENT + 1,
    /* Blocks in a class, so a thread keeps 9 MB at the very most. With more, those kept from a mass
     * free lie all over it, and stop the allocator from joining the rest. */
    KEPT_MAX = 256
};

struct kept {
    struct kept *next;
    const void *mark; /* tells a second free of the block */
};

struct cache {
    struct kept *first[CLASSES];
    uint32_t count[CLASSES];
};

static struct {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void *(*memalign)(size_t, size_t);
    size_t (*usable_size)(void *);
    void (*free)(void *);
} next;

bool rbi_heap_is_observed;
RBI_THREAD_LOCAL const void *rbi_heap_new_caller;

/* Redirected calls may miss a free, so no size can be trusted enough to reuse a block. */
static bool redirected;
static bool checked; /* by Valgrind or AddressSanitizer */
static bool caching;
static pthread_key_t cache_key;
static RBI_THREAD_LOCAL struct cache *cache;
static RBI_THREAD_LOCAL bool thread_ended;

/* ---- The allocator underneath ---- */

static void *next_definition(const char *name)
{
    return dlsym(RTLD_NEXT, name);
}

static void bind_next(void *(*find)(const char *))
{
    next.free = (void (*)(void *))find("free");
    next.usable_size = (size_t(*)(void *))find("malloc_usable_size");
    next.memalign = (void *(*)(size_t, size_t))find("memalign");
    next.realloc = (void *(*)(void *, size_t))find("realloc");
    next.calloc = (void *(*)(size_t, size_t))find("calloc");
    next.malloc = (void *(*)(size_t))find("malloc");
}

/* The first call comes before any second thread. An old dlsym allocates, but copes with failure. */
static bool have_next(void)
{
    static volatile bool binding;
    if (!next.malloc && !binding) {
        binding = true;
        bind_next(next_definition);
    }
    return next.malloc;
}

static void empty_cache(void *memory)
{
    struct cache *own = memory;
    cache = NULL;
    thread_ended = true;
    for (size_t bin = 0; bin < CLASSES; bin++)
        while (own->first[bin]) {
            struct kept *block = own->first[bin];
            own->first[bin] = block->next;
            block->mark = NULL;
            next.free(block);
        }
    next.free(own);
}

static void decide_on_interposition(void)
{
    void *(*allocate)(size_t) = (void *(*)(size_t))rbi_first_definition("malloc");
    void (*release)(void *) = (void (*)(void *))rbi_first_definition("free");
    struct rbi_extent extent;
    void *probe = allocate(1);
    redirected = !rbi_extent_at((uintptr_t)probe, &extent);
    release(probe);
    /* Valgrind is the one that keeps a call of this very library's malloc from arriving. */
    checked =
        dlsym(RTLD_DEFAULT, "__asan_init") || (redirected && rbi_is_own_address((void *)allocate));
    if (redirected)
        bind_next(rbi_first_definition);
    else
        caching = pthread_key_create(&cache_key, empty_cache) == 0;
}

bool rbi_heap_is_interposed(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, decide_on_interposition);
    return !redirected;
}

/* ---- Allocation ---- */

INLINE size_t class_of(size_t size)
{
    return size <= HEADER ? 1 : (size + HEADER - 1) / ALIGNMENT;
}

/* What to ask the allocator for, so that the block can serve its whole class later. Other
 * allocators may leave no gap, and an end pointer must not look like the next block. Memory
 * checkers leave one, and must see the exact size. */
INLINE size_t padded(size_t size)
{
    if (redirected)
        return size + (!checked && size < SIZE_MAX);
    return size > SMALL_MAX ? size : class_of(size) * ALIGNMENT + HEADER;
}

static void announce(void *block, size_t size, const void *caller)
{
    RBI_ACC_TELL(allocated, block, size, rbi_heap_new_caller ? rbi_heap_new_caller : caller);
}

void *rbi_heap_adopt(void *block, size_t size, const void *caller)
{
    size_t stale;
    if (!block || (uintptr_t)block % ALIGNMENT)
        return block;
    if (redirected)
        rbi_extent_remove((uintptr_t)block, &stale);
    rbi_extent_record((uintptr_t)block, size);
    announce(block, size, caller);
    return block;
}

/* Leaves alone what is zero already, so that the untouched pages of a large block stay so. */
static void clear(char *bytes, size_t size)
{
    static const char zeros[4096];
    if (redirected || size < 16 * sizeof zeros) {
        memset(bytes, 0, size);
        return;
    }
    while (size) {
        size_t step = sizeof zeros - (uintptr_t)bytes % sizeof zeros;
        step = step < size ? step : size;
        if (memcmp(bytes, zeros, step) != 0)
            memset(bytes, 0, step);
        bytes += step;
        size -= step;
    }
}

static void *allocate_ordinary(size_t alignment, size_t size)
{
    if (!have_next())
        return NULL;
    if (alignment <= ALIGNMENT && size > SMALL_MAX)
        return next.calloc(1, padded(size));
    void *block =
        alignment > ALIGNMENT ? next.memalign(alignment, padded(size)) : next.malloc(padded(size));
    if (block)
        clear(block, padded(size));
    return block;
}

void *rbi_heap_allocate(enum rbi_heap_kind kind, size_t alignment, size_t size, const void *caller)
{
    void *block = kind == RBI_HEAP_MANAGED ? rbi_managed_allocate(alignment, size) : NULL;
    if (!block)
        return rbi_heap_adopt(allocate_ordinary(alignment, size), size, caller);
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
    size_t cleared = class_of(size) * ALIGNMENT + HEADER;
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
    if (size > SMALL_MAX || !caching || rbi_heap_is_observed)
        return rbi_heap_allocate(RBI_HEAP_ORDINARY, ALIGNMENT, size, caller);
    void *block = next.malloc(padded(size));
    struct rbi_region *region = block ? rbi_region_of((uintptr_t)block) : NULL;
    if (region)
        return prepare_small(region, block, size);
    return block ? rbi_heap_adopt(memset(block, 0, padded(size)), size, caller) : NULL;
}

/* The common case saves no register. */
INLINE void *allocate(size_t size, const void *caller)
{
    struct cache *own = cache;
    const size_t bin = class_of(size);
    if (__builtin_expect(size > SMALL_MAX || !own || !own->first[bin] || rbi_heap_is_observed, 0))
        return allocate_uncached(size, caller);
    struct kept *block = own->first[bin];
    own->first[bin] = block->next;
    own->count[bin]--;
    return prepare_small(rbi_known_region((uintptr_t)block), block, size);
}

void *rbi_heap_allocate_array(enum rbi_heap_kind kind, size_t count, size_t size,
                              const void *caller)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total)) {
        errno = ENOMEM;
        return NULL;
    }
    if (kind == RBI_HEAP_ORDINARY)
        return allocate(total, caller);
    void *block = rbi_heap_allocate(kind, ALIGNMENT, total, caller);
    return rbi_is_managed((uintptr_t)block) ? memset(block, 0, total) : block;
}

int rbi_heap_allocate_into(enum rbi_heap_kind kind, void **block, size_t alignment, size_t size,
                           const void *caller)
{
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)))
        return EINVAL;
    void *fresh = rbi_heap_allocate(kind, alignment, size, caller);
    if (!fresh)
        return ENOMEM;
    *block = fresh;
    return 0;
}

/* ---- Release ---- */

/* For a block that lies in at most two of the engine's windows. */
INLINE bool may_be_present(uintptr_t start, size_t size)
{
    return rbi_window_filter[(uint16_t)(start >> 16)] |
           rbi_window_filter[(uint16_t)((start + size) >> 16)];
}

INLINE void forget(void *block, size_t size, const void *caller)
{
    RBI_ACC_TELL(freeing, block, size, caller);
    if (size > SMALL_MAX || may_be_present((uintptr_t)block, size))
        rbi_forget(block, size);
}

void rbi_heap_disown(void *block, const void *caller)
{
    size_t size;
    if (rbi_extent_remove((uintptr_t)block, &size))
        forget(block, size, caller);
}

static void free_unknown(void *block)
{
    if (rbi_is_managed((uintptr_t)block) ||
        (caching && ((const struct kept *)block)->mark == &cache_key)) {
        static const char message[] = "rootball: error: free(): double free or invalid pointer\n";
        (void)!write(STDERR_FILENO, message, sizeof message - 1);
        abort();
    }
    if (have_next())
        next.free(block);
}

static void start_cache(void)
{
    cache = next.calloc(1, sizeof *cache);
    if (cache)
        pthread_setspecific(cache_key, cache);
}

/* Returns false if the cache has no room. */
INLINE bool keep(struct cache *own, void *block, size_t size)
{
    const size_t bin = class_of(size);
    if (own->count[bin] >= KEPT_MAX)
        return false;
    *(struct kept *)block = (struct kept){own->first[bin], &cache_key};
    own->first[bin] = block;
    own->count[bin]++;
    return true;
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
    if (!cache && caching && !thread_ended)
        start_cache();
    if (!cache || size > SMALL_MAX || !keep(cache, block, size))
        next.free(block);
}

/* The common case makes no call and saves no register. */
INLINE void release(void *block, const void *caller)
{
    const uintptr_t start = (uintptr_t)block;
    struct cache *own = cache;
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
        next.free(block);
}

void rbi_heap_free(void *block, const void *caller)
{
    release(block, caller);
}

/* A program that used more than it asked for would lose it to realloc's clearing. */
size_t rbi_heap_usable_size(void *block)
{
    struct rbi_extent extent;
    if (rbi_extent_at((uintptr_t)block, &extent))
        return extent.size;
    return have_next() ? next.usable_size(block) : 0;
}

static void *move_managed(void *block, size_t size, const void *caller)
{
    const size_t old_size = rbi_heap_usable_size(block);
    void *moved = rbi_heap_allocate(RBI_HEAP_MANAGED, ALIGNMENT, size, caller);
    if (moved) {
        memcpy(moved, block, old_size < size ? old_size : size);
        release(block, caller);
    }
    return moved;
}

void *rbi_heap_reallocate(enum rbi_heap_kind kind, void *block, size_t size, const void *caller)
{
    if (!block)
        return rbi_heap_allocate(kind, ALIGNMENT, size, caller);
    if (!size) {
        release(block, caller);
        return NULL;
    }
    if (kind == RBI_HEAP_MANAGED || rbi_is_managed((uintptr_t)block))
        return move_managed(block, size, caller);

    /* The old record must go first: once realloc returns, another thread may own those bytes. */
    size_t old_size = size;
    const bool known = rbi_extent_remove((uintptr_t)block, &old_size);
    if (known && size <= PTRDIFF_MAX)
        forget(block, old_size, caller);
    if (redirected && (!known || next.usable_size(block) != padded(old_size)))
        old_size = next.usable_size(block); /* the record may be that of an earlier block */
    char *moved = have_next() ? next.realloc(block, padded(size)) : NULL;
    if (!moved && known)
        rbi_heap_adopt(block, old_size, caller);
    if (moved && padded(size) > old_size)
        clear(moved + old_size, padded(size) - old_size);
    return rbi_heap_adopt(moved, size, caller);
}

/* ---- The interposed symbols ---- */

RBI_EXPORT void *malloc(size_t size)
{
    return allocate(size, CALLER);
}

RBI_EXPORT void free(void *ptr)
{
    release(ptr, CALLER);
}

RBI_EXPORT void *calloc(size_t nmemb, size_t size)
{
    return rbi_heap_allocate_array(RBI_HEAP_ORDINARY, nmemb, size, CALLER);
}

RBI_EXPORT void *realloc(void *ptr, size_t size)
{
    return rbi_heap_reallocate(RBI_HEAP_ORDINARY, ptr, size, CALLER);
}

RBI_EXPORT void *memalign(size_t alignment, size_t size)
{
    return rbi_heap_allocate(RBI_HEAP_ORDINARY, alignment, size, CALLER);
}

RBI_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    return rbi_heap_allocate(RBI_HEAP_ORDINARY, alignment, size, CALLER);
}

RBI_EXPORT void *valloc(size_t size)
{
    return rbi_heap_allocate(RBI_HEAP_ORDINARY, (size_t)getpagesize(), size, CALLER);
}

RBI_EXPORT int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    return rbi_heap_allocate_into(RBI_HEAP_ORDINARY, memptr, alignment, size, CALLER);
}

RBI_EXPORT size_t malloc_usable_size(void *ptr)
{
    return rbi_heap_usable_size(ptr);
}
