/* Size classes over mmap. There are sixteen classes to a doubling, because the table's arrays are
 * most of the bookkeeping and rounding them up counts against it. */
#include "core/memory.h"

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
    ARENA_BLOCK = 64 << 10
};

static struct size_class {
    _Alignas(64) pthread_mutex_t lock;
    void *free;
    size_t in_use;
} classes[CLASS_COUNT];

static pthread_mutex_t region_lock = PTHREAD_MUTEX_INITIALIZER;
static uintptr_t region_next, region_end;
static atomic_size_t large_in_use;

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

void rbi_free_sparse(void *memory, size_t size)
{
    munmap(memory, size);
}

static void *carve(size_t size)
{
    pthread_mutex_lock(&region_lock);
    if (region_end - region_next < size) {
        char *region = map(REGION, 0);
        if (!region) {
            pthread_mutex_unlock(&region_lock);
            return NULL;
        }
        /* A program with little data should not pay for clearing a huge page. */
        size_t modest = region_end ? 0 : HUGE_PAGE / 2;
        (void)madvise(region + modest, REGION - modest, MADV_HUGEPAGE);
        ASAN_POISON_MEMORY_REGION(region, REGION);
        region_next = (uintptr_t)region;
        region_end = region_next + REGION;
    }
    void *block = (void *)region_next;
    region_next += size;
    pthread_mutex_unlock(&region_lock);
    return block;
}

void *rbi_alloc(size_t size)
{
    if (size > LARGEST_CLASS) {
        void *block = map(size, 0);
        if (block) {
            (void)madvise(block, size, MADV_HUGEPAGE);
            large_in_use += size;
        }
        return block;
    }
    size_t index = class_of(size + !size);
    struct size_class *class = &classes[index];
    pthread_mutex_lock(&class->lock);
    void *block = class->free;
    if (block)
        class->free = *(void **)block;
    else
        block = carve(size_of_class(index));
    class->in_use += block != NULL;
    pthread_mutex_unlock(&class->lock);
    if (block)
        ASAN_UNPOISON_MEMORY_REGION(block, RBI_MAX(size, sizeof block));
    return block;
}

void *rbi_alloc_zeroed(size_t size)
{
    void *block = rbi_alloc(size);
    return block && size <= LARGEST_CLASS ? memset(block, 0, size) : block;
}

void rbi_free(void *block, size_t size)
{
    if (!block)
        return;
    if (size > LARGEST_CLASS) {
        munmap(block, size);
        large_in_use -= size;
        return;
    }
    size_t index = class_of(size + !size);
    struct size_class *class = &classes[index];
    ASAN_POISON_MEMORY_REGION((void **)block + 1, size_of_class(index) - sizeof block);
    pthread_mutex_lock(&class->lock);
    *(void **)block = class->free;
    class->free = block;
    class->in_use--;
    pthread_mutex_unlock(&class->lock);
}

rootball_status rbi_fail_host_memory(void)
{
    return rbi_fail(ROOTBALL_ERROR_MEMORY, "the host has no memory left for Rootball's tables");
}

size_t rbi_memory_in_use(void)
{
    size_t total = large_in_use;
    for (size_t i = 0; i < CLASS_COUNT; i++) {
        pthread_mutex_lock(&classes[i].lock);
        total += classes[i].in_use * size_of_class(i);
        pthread_mutex_unlock(&classes[i].lock);
    }
    return total;
}

void rbi_memory_trim(void)
{
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    for (size_t i = class_of(page); i < CLASS_COUNT; i++) {
        pthread_mutex_lock(&classes[i].lock);
        for (void *block = classes[i].free; block; block = *(void **)block) {
            uintptr_t start = rbi_round_up((uintptr_t)block + sizeof block, page);
            uintptr_t end = ((uintptr_t)block + size_of_class(i)) & ~(page - 1);
            if (start < end)
                (void)madvise((void *)start, end - start, MADV_DONTNEED);
        }
        pthread_mutex_unlock(&classes[i].lock);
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
