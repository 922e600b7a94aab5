/* Size classes over mmap. There are sixteen classes to a doubling, because the table's arrays are
 * most of the bookkeeping and rounding them up counts against it. Small blocks, of which a transfer
 * makes thousands on every thread, pass through a cache of the thread's own. */
#include "base/memory.h"
#include "base/team.h"
#include "base/vector.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
#endif

enum {
    LARGEST_CLASS = 1 << 20,
    CLASS_COUNT = 16 * 13,
    HUGE_PAGE = 2 << 20,
    REGION = 16 << 20,
    ARENA_BLOCK = 64 << 10,
    CACHED_CLASSES = 96, /* up to 8 KB */
    SPARE_MAPPINGS = 4   /* of 2 to 16 MB */
};

/* A class's list is of bundles if the class is cached, and otherwise of single blocks. */
struct free_block {
    struct free_block *next, *next_bundle;
};

static struct size_class {
    _Alignas(64) atomic_bool locked;
    struct free_block *free;
} classes[CLASS_COUNT];

/* When its thread ends, a cache waits for the next one. */
struct cache {
    struct cache *next;
    atomic_bool taken;
    atomic_size_t in_use; /* what its threads allocated, less what they freed */
    struct {
        struct free_block *free, *full;
        size_t count;
    } lists[CACHED_CLASSES];
};

static _Atomic(struct cache *) caches;
static _Thread_local struct cache *own_cache;
static pthread_key_t cache_key;
static struct cache spare_cache; /* only counts, for a thread that could get none */

static atomic_bool region_locked;
static uintptr_t region_next, region_end;
static void *huge_regions; /* linked through their first word */

/* A larger block is a mapping. The last of each size is kept, since a loop of transfers would
 * otherwise spend more on faulting its pages in than on filling them. */
static _Atomic(void *) spare_mappings[SPARE_MAPPINGS];

static size_t class_of(size_t size)
{
    if (size <= 256)
        return (size - 1) / 16;
    size_t shift = (size_t)(63 - __builtin_clzll(size - 1)) - 4;
    return 16 * (shift - 4) + ((size - 1) >> shift);
}

static size_t size_of_class(size_t index)
{
    return index < 16 ? 16 * (index + 1) : (index % 16 + 17) << (index / 16 + 3);
}

/* How many blocks go to and from a cache at once: some 16 KB of them. */
static size_t bundle_length(size_t index)
{
    return index < CACHED_CLASSES ? (size_t)64 >> index / 16 : 1;
}

static void *map(size_t size, int flags)
{
    void *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void *rbi_alloc_sparse(size_t size)
{
    void *memory = map(size, MAP_NORESERVE);
    if (memory)
        (void)madvise(memory, size, MADV_NOHUGEPAGE);
    return memory;
}

static void *carve(size_t size)
{
    rbi_spin_lock(&region_locked);
    if (region_end - region_next < size) {
        char *region = map(REGION, 0);
        if (!region) {
            rbi_spin_unlock(&region_locked);
            return NULL;
        }
        /* A program with little data should not pay for clearing a huge page. */
        size_t modest = region_end ? 0 : HUGE_PAGE / 2;
        (void)madvise(region + modest, REGION - modest, MADV_HUGEPAGE);
        *(void **)(void *)region = huge_regions;
        huge_regions = region;
        region_next = (uintptr_t)region + 64;
        region_end = (uintptr_t)region + REGION;
        ASAN_POISON_MEMORY_REGION((void *)region_next, region_end - region_next);
    }
    void *block = (void *)region_next;
    region_next += size;
    rbi_spin_unlock(&region_locked);
    return block;
}

static void leave_cache(void *cache)
{
    own_cache = NULL;
    ((struct cache *)cache)->taken = false;
}

static void lock_all(void)
{
    for (size_t i = 0; i < CLASS_COUNT; i++)
        rbi_spin_lock(&classes[i].locked);
    rbi_spin_lock(&region_locked);
}

static void unlock_all(void)
{
    rbi_spin_unlock(&region_locked);
    for (size_t i = 0; i < CLASS_COUNT; i++)
        rbi_spin_unlock(&classes[i].locked);
}

/* Early, so that a fork takes these locks after the devices'. */
__attribute__((constructor(101))) static void start(void)
{
    pthread_key_create(&cache_key, leave_cache);
    pthread_atfork(lock_all, unlock_all, unlock_all);
}

__attribute__((noinline)) static struct cache *take_cache(void)
{
    struct cache *cache = caches;
    while (cache && atomic_exchange(&cache->taken, true))
        cache = cache->next;
    if (!cache) {
        if (!(cache = rbi_alloc_sparse(sizeof *cache)))
            return NULL;
        cache->taken = true;
        for (cache->next = caches; !atomic_compare_exchange_weak(&caches, &cache->next, cache);)
            continue;
    }
    own_cache = cache;
    pthread_setspecific(cache_key, cache);
    return cache;
}

static inline struct cache *count_use(size_t change)
{
    struct cache *cache = own_cache;
    if (RBI_LIKELY(cache) || (cache = take_cache()))
        atomic_store_explicit(&cache->in_use,
                              atomic_load_explicit(&cache->in_use, memory_order_relaxed) + change,
                              memory_order_relaxed);
    else
        spare_cache.in_use += change;
    return cache;
}

static struct free_block *take_bundle(size_t index)
{
    struct size_class *class = &classes[index];
    rbi_spin_lock(&class->locked);
    struct free_block *bundle = class->free;
    if (bundle)
        class->free = bundle->next_bundle;
    rbi_spin_unlock(&class->locked);
    size_t size = size_of_class(index), count = bundle_length(index);
    char *fresh = bundle ? NULL : carve(count * size);
    while (fresh && count--) {
        struct free_block *block = (struct free_block *)(void *)(fresh + count * size);
        ASAN_UNPOISON_MEMORY_REGION(block, sizeof *block);
        block->next = bundle;
        bundle = block;
    }
    return bundle;
}

static void give_bundle(size_t index, struct free_block *bundle)
{
    struct size_class *class = &classes[index];
    rbi_spin_lock(&class->locked);
    bundle->next_bundle = class->free;
    class->free = bundle;
    rbi_spin_unlock(&class->locked);
}

/* A block that has long been free is out of the cache, and one missing line stalls its user at the
 * next lock. Blocks are not aligned to lines, so the last byte may have one of its own. */
static inline void prefetch_block(const struct free_block *block, size_t size)
{
    enum { CACHE_LINE = 64, MOST_PREFETCHED = 512 };
    const uintptr_t last = (uintptr_t)block + RBI_MIN(size, (size_t)MOST_PREFETCHED) - 1;
    for (uintptr_t at = (uintptr_t)block; at < last; at += CACHE_LINE)
        __builtin_prefetch((const void *)at, 1);
    __builtin_prefetch((const void *)last, 1);
}

static inline struct free_block *take_cached(struct cache *cache, size_t index, size_t size)
{
    __typeof__(*cache->lists) *list = &cache->lists[index];
    if (!list->free) {
        if (!(list->free = list->full ? list->full : take_bundle(index)))
            return NULL;
        list->full = NULL;
        list->count = bundle_length(index);
    }
    struct free_block *block = list->free;
    list->free = block->next;
    list->count--;
    if (list->free)
        prefetch_block(list->free, size);
    return block;
}

static inline void give_cached(struct cache *cache, size_t index, struct free_block *block)
{
    __typeof__(*cache->lists) *list = &cache->lists[index];
    if (list->count == bundle_length(index)) {
        if (list->full)
            give_bundle(index, list->full);
        list->full = list->free;
        list->free = NULL;
        list->count = 0;
    }
    block->next = list->free;
    list->free = block;
    list->count++;
}

static size_t spare_index(size_t size)
{
    return (size_t)(63 - __builtin_clzll((size - 1) / LARGEST_CLASS));
}

static size_t size_of_spare(size_t index)
{
    return (size_t)LARGEST_CLASS << (index + 1);
}

static void *take_mapping(size_t size)
{
    const size_t index = spare_index(size);
    void *block = index < SPARE_MAPPINGS ? atomic_exchange(&spare_mappings[index], NULL) : NULL;
    if (!block && (block = map(index < SPARE_MAPPINGS ? size_of_spare(index) : size, 0)))
        (void)madvise(block, size, MADV_HUGEPAGE);
    return block;
}

static void replace_spare(size_t index, void *block)
{
    ASAN_POISON_MEMORY_REGION(block, block ? size_of_spare(index) : 0);
    void *old = atomic_exchange(&spare_mappings[index], block);
    if (!old)
        return;
    ASAN_UNPOISON_MEMORY_REGION(old, size_of_spare(index));
    munmap(old, size_of_spare(index));
}

void *rbi_alloc(size_t size)
{
    size_t index = class_of(size + !size),
           whole = size > LARGEST_CLASS ? size : size_of_class(index);
    struct cache *cache = count_use(whole);
    void *block = NULL;
    if (index < CACHED_CLASSES)
        block = cache ? take_cached(cache, index, size) : NULL;
    else if (size <= LARGEST_CLASS)
        block = take_bundle(index);
    else
        block = take_mapping(size);
    if (block)
        ASAN_UNPOISON_MEMORY_REGION(block, size);
    else
        count_use(-whole);
    return block;
}

void *rbi_alloc_zeroed(size_t size)
{
    void *block = rbi_alloc(size);
    return block && size <= size_of_spare(SPARE_MAPPINGS - 1) ? memset(block, 0, size) : block;
}

void rbi_free(void *block, size_t size)
{
    if (!block)
        return;
    size_t index = class_of(size + !size),
           whole = size > LARGEST_CLASS ? size : size_of_class(index);
    struct cache *cache = count_use(-whole);
    if (size > LARGEST_CLASS) {
        if (spare_index(size) < SPARE_MAPPINGS)
            replace_spare(spare_index(size), block);
        else
            munmap(block, size);
        return;
    }
    ASAN_POISON_MEMORY_REGION((struct free_block *)block + 1, whole - sizeof(struct free_block));
    if (index >= CACHED_CLASSES)
        give_bundle(index, block);
    else if (cache)
        give_cached(cache, index, block);
}

size_t rbi_memory_in_use(void)
{
    size_t total = spare_cache.in_use;
    for (const struct cache *cache = caches; cache; cache = cache->next)
        total += cache->in_use;
    return total;
}

void rbi_memory_trim(void)
{
    for (size_t i = 0; i < SPARE_MAPPINGS; i++)
        replace_spare(i, NULL);
    /* Or the kernel would fill the holes again, to make huge pages. */
    rbi_spin_lock(&region_locked);
    for (; huge_regions; huge_regions = *(void **)huge_regions)
        (void)madvise(huge_regions, REGION, MADV_NOHUGEPAGE);
    rbi_spin_unlock(&region_locked);
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    for (size_t i = class_of(page); i < CLASS_COUNT; i++) {
        rbi_spin_lock(&classes[i].locked);
        for (const struct free_block *block = classes[i].free; block; block = block->next_bundle) {
            uintptr_t start = rbi_round_up((uintptr_t)(block + 1), page);
            uintptr_t end = ((uintptr_t)block + size_of_class(i)) & ~(page - 1);
            if (start < end)
                (void)madvise((void *)start, end - start, MADV_DONTNEED);
        }
        rbi_spin_unlock(&classes[i].locked);
    }
}

bool rbi_grow(void *items, size_t *capacity, size_t count, size_t wanted, size_t size)
{
    size_t larger = RBI_MAX(wanted, 2 * *capacity);
    void *old, *grown = rbi_alloc(larger * size);
    if (!grown)
        return false;
    memcpy(&old, items, sizeof old);
    if (count)
        memcpy(grown, old, count * size);
    rbi_free(old, *capacity * size);
    memcpy(items, &grown, sizeof grown);
    *capacity = larger;
    return true;
}

struct rbi_arena_block {
    struct rbi_arena_block *previous;
    size_t size;
};

void *rbi_arena_extend(struct rbi_arena *arena, size_t size)
{
    /* Powers of two, so that one transfer's blocks suit the next. */
    size_t whole = ARENA_BLOCK;
    while (whole < size + sizeof(struct rbi_arena_block))
        whole *= 2;
    struct rbi_arena_block *block = rbi_alloc(whole);
    if (!block)
        return NULL;
    *block = (struct rbi_arena_block){arena->blocks, whole};
    arena->blocks = block;
    arena->next = (char *)(block + 1) + size;
    arena->end = (char *)block + whole;
    return block + 1;
}

void rbi_arena_release(struct rbi_arena *arena)
{
    while (arena->blocks) {
        struct rbi_arena_block *block = arena->blocks;
        arena->blocks = block->previous;
        rbi_free(block, block->size);
    }
    arena->next = arena->end = NULL;
}

void *rbi_arena_copy(struct rbi_arena *arena, const void *data, size_t size)
{
    void *copy = rbi_arena_take(arena, size);
    return copy && size ? memcpy(copy, data, size) : copy;
}
