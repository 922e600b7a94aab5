/* XXH64, so that any language can check an image with a stock library. It runs at memory speed
 * without special instructions. */
#include "pickle/image.h"

#include <string.h>

static const uint64_t PRIME1 = 0x9E3779B185EBCA87U, PRIME2 = 0xC2B2AE3D27D4EB4FU,
                      PRIME3 = 0x165667B19E3779F9U, PRIME4 = 0x85EBCA77C2B2AE63U,
                      PRIME5 = 0x27D4EB2F165667C5U;

enum { STRIPE = 32 };

static uint64_t rotate(uint64_t value, int bits)
{
    return value << bits | value >> (64 - bits);
}

static uint64_t load(const unsigned char *bytes, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return value;
}

static uint64_t mix(uint64_t lane, uint64_t input)
{
    return rotate(lane + input * PRIME2, 31) * PRIME1;
}

static uint64_t absorb(uint64_t hash, uint64_t lane)
{
    return (hash ^ mix(0, lane)) * PRIME1 + PRIME4;
}

static uint64_t hash_stripes(const unsigned char *at, size_t stripes)
{
    uint64_t a = PRIME1 + PRIME2;
    uint64_t b = PRIME2;
    uint64_t c = 0;
    uint64_t d = 0 - PRIME1;
    for (; stripes > 0; stripes--, at += STRIPE) {
        a = mix(a, load(at, 8));
        b = mix(b, load(at + 8, 8));
        c = mix(c, load(at + 16, 8));
        d = mix(d, load(at + 24, 8));
    }
    uint64_t hash = rotate(a, 1) + rotate(b, 7) + rotate(c, 12) + rotate(d, 18);
    return absorb(absorb(absorb(absorb(hash, a), b), c), d);
}

uint64_t rbi_image_checksum(const void *bytes, size_t size)
{
    const unsigned char *end = (const unsigned char *)bytes + size;
    const unsigned char *at = end - size % STRIPE;
    uint64_t hash = (size >= STRIPE ? hash_stripes(bytes, size / STRIPE) : PRIME5) + size;

    for (; end - at >= 8; at += 8)
        hash = rotate(hash ^ mix(0, load(at, 8)), 27) * PRIME1 + PRIME4;
    for (; end - at >= 4; at += 4)
        hash = rotate(hash ^ load(at, 4) * PRIME1, 23) * PRIME2 + PRIME3;
    for (; at < end; at++)
        hash = rotate(hash ^ *at * PRIME5, 11) * PRIME1;

    hash = (hash ^ hash >> 33) * PRIME2;
    hash = (hash ^ hash >> 29) * PRIME3;
    return hash ^ hash >> 32;
}
