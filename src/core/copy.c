/* Copies many short blocks exactly. A call of memcpy costs more than such a block does, so there
 * are inline forms for AVX2 and AVX-512, picked at run time. */
#include "core/settings.h"
#include "core/stage.h"

/* From here on the C library's copy is as fast. */
enum { LONG_BLOCK = 1024 };

typedef void block_copy(unsigned char *to, const unsigned char *from, size_t size);
typedef void segments_copy(enum rbi_direction direction, uintptr_t window, unsigned char *staging,
                           const struct rbi_segment *segments, size_t count);

__attribute__((always_inline)) static inline void
copy_each(block_copy *copy, enum rbi_direction direction, uintptr_t window, unsigned char *staging,
          const struct rbi_segment *segments, size_t count)
{
    for (const struct rbi_segment *segment = segments; segment < segments + count; segment++) {
        unsigned char *host = (void *)(window + segment->start),
                      *staged = staging + segment->staged;
        if (direction == RBI_TO_HOST)
            copy(host, staged, rbi_segment_size(segment));
        else
            copy(staged, host, rbi_segment_size(segment));
    }
}

static inline void block_portable(unsigned char *to, const unsigned char *from, size_t size)
{
    memcpy(to, from, size);
}

static void copy_portable(enum rbi_direction direction, uintptr_t window, unsigned char *staging,
                          const struct rbi_segment *segments, size_t count)
{
    copy_each(block_portable, direction, window, staging, segments, count);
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
                                                      uintptr_t window, unsigned char *staging,
                                                      const struct rbi_segment *segments,
                                                      size_t count)
{
    copy_each(block_avx2, direction, window, staging, segments, count);
}

/* The last move is masked. */
__attribute__((target("avx512bw"))) static inline void
block_avx512(unsigned char *to, const unsigned char *from, size_t size)
{
    if (size >= LONG_BLOCK) {
        memcpy(to, from, size);
        return;
    }
    for (; size > 64; size -= 64, to += 64, from += 64)
        _mm512_storeu_si512(to, _mm512_loadu_si512(from));
    __mmask64 mask = ~UINT64_C(0) >> (64 - size);
    _mm512_mask_storeu_epi8(to, mask, _mm512_maskz_loadu_epi8(mask, from));
}

__attribute__((target("avx512bw"))) static void
copy_avx512(enum rbi_direction direction, uintptr_t window, unsigned char *staging,
            const struct rbi_segment *segments, size_t count)
{
    copy_each(block_avx512, direction, window, staging, segments, count);
}
#endif

static segments_copy *chosen = copy_portable;

static void choose(void)
{
#ifdef __x86_64__
    enum { AUTO, AVX512, AVX2 };
    uint64_t widest = rbi_setting_number(RBI_SETTING_SIMD);
    if (widest <= AVX512 && __builtin_cpu_supports("avx512bw"))
        chosen = copy_avx512;
    else if (widest <= AVX2 && __builtin_cpu_supports("avx2"))
        chosen = copy_avx2;
#endif
}

void rbi_copy_segments(enum rbi_direction direction, uintptr_t window, unsigned char *staging,
                       const struct rbi_segment *segments, size_t count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose);
    /* A sanitizer sees what memcpy touches, and so can report a block that was freed. */
    (rbi_host_is_checked() ? copy_portable : chosen)(direction, window, staging, segments, count);
}
