/* A fast 64-bit hash, and a small map built on it. Neither is meant to resist an adversary. */
#ifndef ROOTBALL_BASE_HASH_H
#define ROOTBALL_BASE_HASH_H

#include "base/vector.h"

#include <string.h>

static inline uint64_t rbi_load64(const void *from)
{
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline void rbi_store64(void *to, uint64_t value)
{
    memcpy(to, &value, sizeof value);
}

/* Folds a full product. The constants are fractions of square roots, so no plain datum zeroes it.
 */
static inline uint64_t rbi_mix(uint64_t a, uint64_t b)
{
    __extension__ unsigned __int128 product =
        (unsigned __int128)(a ^ 0xbb67ae8584caa73bULL) * (b ^ 0x3c6ef372fe94f82bULL);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t rbi_hash(const unsigned char *bytes, size_t size)
{
    uint64_t even = 0xa54ff53a5f1d36f1ULL, odd = 0x510e527fade682d1ULL;
    for (; size >= 32; bytes += 32, size -= 32) {
        even = rbi_mix(rbi_load64(bytes), rbi_load64(bytes + 8) ^ even);
        odd = rbi_mix(rbi_load64(bytes + 16), rbi_load64(bytes + 24) ^ odd);
    }
    for (; size >= 8; bytes += 8, size -= 8)
        even = rbi_mix(rbi_load64(bytes), even);
    uint64_t tail = 0;
    while (size)
        tail = tail << 8 | bytes[--size];
    return even + (tail ? rbi_mix(tail, odd) : odd);
}

/* From two words, the first nonzero, to two words. Starts zeroed. */
struct rbi_map {
    struct rbi_map_item {
        uintptr_t key[2], value[2];
    } * items;
    size_t count, capacity;
};

/* The value, which a new key gets as zeros; NULL if memory is exhausted. Valid until the next put.
 */
RBI_SHARED uintptr_t *rbi_map_put(struct rbi_map *map, uintptr_t first, uintptr_t second);
RBI_SHARED const uintptr_t *rbi_map_get(const struct rbi_map *map, uintptr_t first,
                                        uintptr_t second);

#endif
