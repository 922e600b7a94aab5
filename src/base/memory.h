/* The engine's own host memory. It comes from mmap, not malloc, so that a program's malloc hooks
 * may call the engine, and freed blocks are kept, so that a later transfer takes no page faults. */
#ifndef ROOTBALL_BASE_MEMORY_H
#define ROOTBALL_BASE_MEMORY_H

#include "base/address.h"
#include "base/report.h"

#define RBI_LIKELY(condition) __builtin_expect(!!(condition), 1)

/* For a loop over all of a window's blocks or slots: a second copy for AVX2 is picked at load time.
 * That is before a sanitizer has started. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) &&                            \
    !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define RBI_WIDE __attribute__((target_clones("avx2", "default")))
#else
#define RBI_WIDE
#endif

/* Any thread. NULL if memory is exhausted. A block is freed with the size that was asked for. */
RBI_SHARED void *rbi_alloc(size_t size);
RBI_SHARED void *rbi_alloc_zeroed(size_t size);
RBI_SHARED void rbi_free(void *block, size_t size);

/* Zeroed address space that costs memory only where it is touched. */
RBI_SHARED void *rbi_alloc_sparse(size_t size);

static inline rootball_status rbi_fail_host_memory(void)
{
    rbi_fail(ROOTBALL_ERROR_MEMORY, "the host has no memory left for Rootball's tables");
    return ROOTBALL_ERROR_MEMORY;
}

size_t rbi_memory_in_use(void);
void rbi_memory_trim(void);

/* Memory for one thread's short-lived records, freed all at once. Starts zeroed. */
struct rbi_arena {
    char *next, *end;
    struct rbi_arena_block *blocks;
};

void *rbi_arena_extend(struct rbi_arena *arena, size_t size);
void rbi_arena_release(struct rbi_arena *arena);

static inline void *rbi_arena_take(struct rbi_arena *arena, size_t size)
{
    size = rbi_round_up(size + !size, 8);
    if ((uintptr_t)arena->end - (uintptr_t)arena->next < size)
        return rbi_arena_extend(arena, size);
    /* The next records' memory was last used by another core, if at all. */
    for (size_t ahead = 0; ahead < RBI_MIN(size, 512); ahead += 64)
        __builtin_prefetch(arena->next + size + 512 - ahead, 1);
    arena->next += size;
    return arena->next - size;
}

void *rbi_arena_copy(struct rbi_arena *arena, const void *data, size_t size);

#endif
