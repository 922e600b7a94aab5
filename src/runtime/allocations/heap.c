/* malloc and its kin, on top of the allocator that the program would have had. Each block's extent
 * is recorded. It holds no old address, so its unset pointers lead nowhere. And a gap follows it,
 * so that neither its end pointer nor the next block's `malloc(..) - 1` is in doubt.
 *
 * That costs about as much as glibc's fast path. To win it back, each thread keeps some freed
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
#include <sys/mman.h>
#include <unistd.h>

#define INLINE static inline __attribute__((always_inline))

enum {
    ALIGNMENT = 1 << RBI_GRAIN_BITS,
    GAP = ALIGNMENT + 1, /* the least distance from a block's end to the next one's start */
    HEADER = 8,          /* glibc keeps this much of the gap for itself */
    SMALL_MAX = 1023,    /* as far as glibc's own thread cache goes */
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
    BUFFER_MAX = 2 << 20,
    /* A device's copy keeps its block's alignment, and a GPU reads an array fastest when each
     * warp's part of it lies within whole cache lines. */
    ARRAY_MIN = 1 << 20,
    ARRAY_ALIGNMENT = 256
};

struct kept {
    struct kept *next;
    const void *mark; /* tells a second free of the block */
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
static bool was_called; /* see decide_on_interposition */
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
        rbi_raise_heap();
        bind_next(next_definition);
    }
    return next.malloc;
}

static __attribute__((noinline)) void give_back(void *block, size_t size)
{
    if (!redirected)
        rbi_leave_residue((uintptr_t)block, size, next.usable_size(block),
                          rbi_may_hold_addresses(block, size));
    next.free(block);
}

static void give_back_kept(struct rbi_extent block)
{
    give_back(memset((void *)block.start, 0, sizeof(struct kept)), block.size);
}

static void give_back_buffers(struct cache *own)
{
    while (own->buffer_count)
        give_back_kept(own->buffers[--own->buffer_count]);
}

static void empty_cache(void *memory)
{
    struct cache *own = memory;
    cache = NULL;
    thread_ended = true;
    give_back_buffers(own);
    for (struct medium_class *each = own->medium; each < own->medium + MEDIUM_CLASSES; each++)
        while (each->count)
            give_back_kept(each->blocks[--each->count]);
    for (size_t bin = 0; bin < CLASSES; bin++)
        while (own->first[bin]) {
            struct kept *block = own->first[bin];
            own->first[bin] = block->next;
            block->mark = NULL;
            rbi_leave_residue((uintptr_t)block, 0, next.usable_size(block), true);
            next.free(block);
        }
    rbi_leave_residue((uintptr_t)own, 0, sizeof *own, true);
    next.free(own);
}

static void decide_on_interposition(void)
{
    void *(*allocate)(size_t) = (void *(*)(size_t))rbi_first_definition("malloc");
    void (*release)(void *) = (void (*)(void *))rbi_first_definition("free");
    was_called = false;
    release(allocate(1));
    redirected = !was_called;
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

bool rbi_heap_is_checked(void)
{
    return checked;
}

/* ---- Allocation ---- */

/* A block of class n has fewer than 16 n bytes. */
INLINE size_t class_of(size_t size)
{
    return size / ALIGNMENT + 1;
}

INLINE unsigned medium_step_bits(size_t size)
{
    return 63U - (unsigned)__builtin_clzl(size) - MEDIUM_STEP_BITS;
}

INLINE struct medium_class *medium_class_of(struct cache *own, size_t size)
{
    const unsigned bits = medium_step_bits(size),
                   doublings = bits - medium_step_bits(SMALL_MAX + 1);
    return &own->medium[(doublings << MEDIUM_STEP_BITS) + (size >> bits) % (1 << MEDIUM_STEP_BITS)];
}

/* A small or medium block can serve its whole class later. Memory checkers leave a gap of their
 * own, and must see the exact size. */
size_t rbi_heap_padded(size_t size)
{
    if (checked || size > PTRDIFF_MAX)
        return size;
    if (size <= SMALL_MAX && !redirected)
        return class_of(size) * ALIGNMENT + HEADER;
    if (size <= MEDIUM_MAX && !redirected)
        size |= ((size_t)1 << medium_step_bits(size)) - 1;
    return (size + GAP + ALIGNMENT - 1) & -(size_t)ALIGNMENT;
}

static void announce(void *block, size_t size, const void *caller)
{
    RBI_ACC_TELL(allocated, block, size, rbi_heap_new_caller ? rbi_heap_new_caller : caller);
}

static void *record(void *block, size_t size, const void *caller)
{
    size_t stale;
    if (!block)
        return NULL;
    if (redirected)
        rbi_extent_remove((uintptr_t)block, &stale);
    rbi_extent_record((uintptr_t)block, size);
    announce(block, size, caller);
    return block;
}

/* Where some frees pass us by, their residue is not marked. */
static void *remove_addresses(void *bytes, size_t size)
{
    if (size <= SMALL_MAX || checked)
        memset(bytes, 0, size);
    else if (redirected)
        rbi_clear_used_pages(bytes, size);
    else
        rbi_clear_residue(bytes, size);
    return bytes;
}

void *rbi_heap_adopt(void *block, size_t size, const void *caller)
{
    return block ? record(remove_addresses(block, size), size, caller) : NULL;
}

/* What realloc must keep of a block. After a free that passed us by, the recorded size may be that
 * of an earlier one. */
static size_t size_to_keep(void *block, size_t size)
{
    return redirected ? next.usable_size(block) : size;
}

/* Only the whole words that it had before are known to hold no address. */
static void *take_medium(struct medium_class *class, size_t size)
{
    if (!class->count)
        return NULL;
    const struct rbi_extent block = class->blocks[--class->count];
    const size_t known = block.size - block.size % sizeof(void *);
    if (size > known)
        memset((char *)block.start + known, 0, size - known);
    return memset((void *)block.start, 0, sizeof(struct kept));
}

static void *take_buffer(struct cache *own, size_t size)
{
    if (size <= MEDIUM_MAX)
        return take_medium(medium_class_of(own, size), size);
    for (size_t i = own->buffer_count; i--;) {
        const struct rbi_extent buffer = own->buffers[i];
        if (buffer.size != size)
            continue;
        own->buffers[i] = own->buffers[--own->buffer_count];
        return memset((void *)buffer.start, 0, sizeof(struct kept));
    }
    give_back_buffers(own);
    return NULL;
}

static void *allocate_ordinary(size_t alignment, size_t size, const void *caller)
{
    if (!have_next())
        return NULL;
    void *block =
        cache && size > SMALL_MAX && alignment <= ALIGNMENT ? take_buffer(cache, size) : NULL;
    if (block)
        return record(block, size, caller);
    const size_t padded = rbi_heap_padded(size);
    if (size >= ARRAY_MIN && alignment < ARRAY_ALIGNMENT)
        alignment = ARRAY_ALIGNMENT;
    block = alignment > ALIGNMENT ? next.memalign(alignment, padded) : next.malloc(padded);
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
    if (!caching)
        __atomic_store_n(&was_called, true, __ATOMIC_RELAXED);
    if (size > SMALL_MAX || !caching || rbi_heap_is_observed)
        return allocate_ordinary(ALIGNMENT, size, caller);
    void *block = next.malloc(class_of(size) * ALIGNMENT + HEADER);
    struct rbi_region *region = block ? rbi_region_of((uintptr_t)block) : NULL;
    return region ? prepare_small(region, block, size) : rbi_heap_adopt(block, size, caller);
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

/* There is no aligned calloc. Like calloc, this leaves fresh pages untouched, and keeps used ones.
 */
static void *allocate_zeroed_array(size_t size)
{
    char *block = next.memalign(ARRAY_ALIGNMENT, rbi_heap_padded(size));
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
    if (!have_next())
        return NULL;
    const bool is_array = total >= ARRAY_MIN && !checked;
    return record(is_array ? allocate_zeroed_array(total) : next.calloc(1, rbi_heap_padded(total)),
                  total, caller);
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
    const uintptr_t last = ((uintptr_t)block + size) >> 16;
    uintptr_t window = (uintptr_t)block >> 16;
    while (window <= last && !rbi_window_filter[(uint16_t)window])
        window++;
    if (window <= last)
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

static bool keep_buffer(struct cache *own, void *block, size_t size)
{
    struct medium_class *class = size <= MEDIUM_MAX ? medium_class_of(own, size) : NULL;
    if ((class ? class->count == MEDIUM_KEPT_MAX
               : size > BUFFER_MAX || own->buffer_count == BUFFERS) ||
        rbi_may_hold_addresses(block, size))
        return false;
    *(struct kept *)block = (struct kept){NULL, &cache_key};
    *(class ? &class->blocks[class->count++] : &own->buffers[own->buffer_count++]) =
        (struct rbi_extent){(uintptr_t)block, size};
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
    if (!cache || !(size > SMALL_MAX ? keep_buffer(cache, block, size) : keep(cache, block, size)))
        give_back(block, size);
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
        give_back(block, size);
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
    return have_next() ? next.usable_size(block) : 0;
}

/* ---- Reallocation ---- */

/* The old block, and its copy on any device, are lost only if there is a new one. */
static void *move(enum rbi_heap_kind kind, void *block, size_t old_size, size_t size,
                  const void *caller)
{
    void *moved = rbi_heap_allocate(kind, ALIGNMENT, size, caller);
    if (moved) {
        memcpy(moved, block, RBI_MIN(old_size, size));
        release(block, caller);
    }
    return moved;
}

/* A block that grows so is likely to do it again, and gets room for that. */
INLINE bool is_small_step(size_t old_size, size_t size)
{
    return size - old_size <= SMALL_MAX && caching && !checked;
}

/* The record goes first: once realloc returns, another thread may own those bytes. */
static char *resize(char *block, size_t old_size, size_t size)
{
    const uintptr_t start = (uintptr_t)block;
    const size_t kept = RBI_MIN(old_size, size);
    size_t recorded;
    const bool was_known = rbi_extent_remove(start, &recorded);
    const size_t usable = next.usable_size(block);
    /* What it gives up, and the spare room with the links after it, which it may grow over. */
    if (!redirected)
        rbi_leave_residue(start + kept, old_size - kept, usable - kept,
                          size < old_size && rbi_may_hold_addresses(block, old_size));
    const size_t room = is_small_step(old_size, size) ? size + size / 16 : size;
    char *resized = next.realloc(block, rbi_heap_padded(room));
    if (!resized) {
        if (was_known)
            rbi_extent_record(start, recorded);
        return NULL;
    }
    if ((uintptr_t)resized != start && !redirected) {
        rbi_leave_residue(start, kept, kept, rbi_may_hold_addresses(resized, kept));
        /* These came without their marks. */
        memset(resized + kept, 0, RBI_MIN(usable, next.usable_size(resized)) - kept);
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
        rbi_heap_padded(size) > next.usable_size(block))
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
        release(block, caller);
        return NULL;
    }
    if (!have_next())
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

RBI_EXPORT void *realloc(void *ptr, size_t size)
{
    return ptr && size && grow_in_place(ptr, size)
               ? ptr
               : rbi_heap_reallocate(RBI_HEAP_ORDINARY, ptr, size, RBI_CALLER);
}

RBI_EXPORT size_t malloc_usable_size(void *ptr)
{
    return rbi_heap_usable_size(ptr);
}
