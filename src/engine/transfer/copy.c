/* Copies many short blocks exactly. A call of memcpy costs more than such a block does, so there
 * are inline forms for AVX2 and AVX-512, picked at run time. */
#include "base/settings.h"
#include "engine/transfer/stage.h"

/* From here on the C library's copy is as fast as AVX2. */
enum { LONG_BLOCK = 1024 };

/* The processor's own prefetching stops at each page. */
enum { AHEAD = 3072 };

typedef void block_copy(unsigned char *to, const unsigned char *from, size_t size);
typedef void runs_copy(enum rbi_direction direction, const struct rbi_stretch *stretch);

__attribute__((always_inline)) static inline void
copy_each(block_copy *copy, enum rbi_direction direction, const struct rbi_stretch *stretch)
{
    uintptr_t host = stretch->window->base;
    uintptr_t to = direction == RBI_TO_HOST ? host : stretch->staged,
              from = to ^ host ^ stretch->staged;
    const struct rbi_run *run = stretch->window->runs + stretch->run,
                         *last = run + (stretch->run_end - stretch->run - 1);
    for (size_t start = stretch->start, final = stretch->end;; start = (++run)->start) {
        __builtin_prefetch((void *)(to + start + AHEAD), 1);
        __builtin_prefetch((void *)(from + start + AHEAD));
        copy((void *)(to + start), (void *)(from + start),
             (run == last ? final : run->last + 1U) - start);
        if (run == last)
            return;
    }
}

static inline void block_portable(unsigned char *to, const unsigned char *from, size_t size)
{
    memcpy(to, from, size);
}

static void copy_portable(enum rbi_direction direction, const struct rbi_stretch *stretch)
{
    copy_each(block_portable, direction, stretch);
}

#ifdef __x86_64__
#include <immintrin.h>

/* The last move overlaps the one before it. */
__attribute__((target("avx2"))) static inline void
block_avx2(unsigned char *to, const unsigned char *from, size_t size)
{
    if (size < 16 || size >= LONG_BLOCK) {
        memcpy(to, from, size);
    } else if (size <= 32) {
        _mm_storeu_si128((void *)to, _mm_loadu_si128((const void *)from));
        _mm_storeu_si128((void *)(to + size - 16),
                         _mm_loadu_si128((const void *)(from + size - 16)));
    } else {
        for (size_t at = 0; at + 32 < size; at += 32)
            _mm256_storeu_si256((void *)(to + at), _mm256_loadu_si256((const void *)(from + at)));
        _mm256_storeu_si256((void *)(to + size - 32),
                            _mm256_loadu_si256((const void *)(from + size - 32)));
    }
}

__attribute__((target("avx2"))) static void copy_avx2(enum rbi_direction direction,
                                                      const struct rbi_stretch *stretch)
{
    copy_each(block_avx2, direction, stretch);
}

/* The last move is masked. With its prefetching this beats memcpy on long blocks too. */
__attribute__((target("avx512bw"))) static inline void
block_avx512(unsigned char *to, const unsigned char *from, size_t size)
{
    for (; size > 64; size -= 64, to += 64, from += 64) {
        __builtin_prefetch(from + AHEAD, 0, 2);
        __builtin_prefetch(to + AHEAD, 0, 2);
        _mm512_storeu_si512(to, _mm512_loadu_si512(from));
    }
    __mmask64 mask = ~UINT64_C(0) >> (64 - size);
    _mm512_mask_storeu_epi8(to, mask, _mm512_maskz_loadu_epi8(mask, from));
}

__attribute__((target("avx512bw"))) static void copy_avx512(enum rbi_direction direction,
                                                            const struct rbi_stretch *stretch)
{
    copy_each(block_avx512, direction, stretch);
}

__attribute__((target("avx512bw"))) static void long_avx512(unsigned char *to,
                                                            const unsigned char *from, size_t size)
{
    /* Staged bytes lie in their lines as the host's do, so this aligns both sides. */
    size_t head = RBI_MIN(size, 64 - (uintptr_t)to % 64);
    block_avx512(to, from, head);
    if (size > head)
        block_avx512(to + head, from + head, size - head);
}
#endif

static runs_copy *chosen = copy_portable;
static block_copy *chosen_long = block_portable;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void choose(void)
{
#ifdef __x86_64__
    enum { AUTO, AVX512, AVX2 };
    uint64_t widest = rbi_setting_number(RBI_SETTING_SIMD);
    /* A sanitizer sees what memcpy touches, and so can report a block that was freed. */
    if (rbi_host_is_checked())
        return;
    if (widest <= AVX512 && __builtin_cpu_supports("avx512bw")) {
        chosen = copy_avx512;
        chosen_long = long_avx512;
    } else if (widest <= AVX2 && __builtin_cpu_supports("avx2")) {
        chosen = copy_avx2;
    }
#endif
}

void rbi_copy_runs(enum rbi_direction direction, const struct rbi_stretch *stretch)
{
    pthread_once(&once, choose);
    chosen(direction, stretch);
}

void rbi_copy_long(void *to, const void *from, size_t size)
{
    pthread_once(&once, choose);
    chosen_long(to, from, size);
}
