/* Payne and Hanek's reduction. Of the product of x and 2 / pi, only the fraction and the last two
 * bits before it matter, and those come from a short window on the digits of 2 / pi. */
#include "kernel/libc/angles.h"

#include "kernel/libc/real.h"

/* The binary fraction 2 / pi, after one word of zeros. */
static const uint64_t digits[] = {0,
                                  0xa2f9836e4e441529,
                                  0xfc2757d1f534ddc0,
                                  0xdb6295993c439041,
                                  0xfe5163abdebbc561,
                                  0xb7246e3a424dd2e0,
                                  0x06492eea09d1921c,
                                  0xfe1deb1cb129a73e,
                                  0xe88235f52ebb4484,
                                  0xe99c7026b45f7e41,
                                  0x3991d639835339f4,
                                  0x9c845f8bbdf9283b,
                                  0x1ff897ffde05980f,
                                  0xef2f118b5a0a6d1f,
                                  0x6d367ecf27cb09b7,
                                  0x4f463f669e5fea2d,
                                  0x7527bac7ebe5f17b,
                                  0x3d0739f78a5292ea,
                                  0x6bfb5fb11f8d5d08,
                                  0x56033046fc7b6bab};

__extension__ typedef unsigned __int128 wide;

static wide window(int first_bit)
{
    const uint64_t *word = digits + first_bit / 64;
    return word[0] << first_bit % 64 | word[1] >> 1 >> (63 - first_bit % 64);
}

__attribute__((noinline)) struct large_angle rootball_reduce_angle(double x)
{
    if (!isfinite(x))
        return (struct large_angle){x - x, 0};
    const uint64_t one = (uint64_t)1 << FRACTION_BITS, bits = (uint64_t)bits_of(ABS(x));
    uint64_t mantissa = bits % one + one;
    int first_bit = (int)(bits >> FRACTION_BITS) - BIAS - FRACTION_BITS - 2 + 64;
    wide turns = (mantissa * window(first_bit) << 64) + mantissa * window(first_bit + 64) +
                 (mantissa * window(first_bit + 128) >> 64);

    int quadrant = (int)(turns >> 126), sign = x < 0 ? -1 : 1;
    wide fraction = turns << 2;
    bool is_nearer_next = fraction >> 127;
    if (is_nearer_next)
        fraction = -fraction;
    /* No double is so near a multiple of pi / 2 that the high word is zero. */
    int zeros = __builtin_clzll((uint64_t)(fraction >> 64));
    uint64_t top = (uint64_t)(fraction << zeros >> 64);
    struct pair part = {(double)(top & ~(uint64_t)0x7ff), (double)(top & 0x7ff)};
    double rest = rounded(product(part, HALF_PI)) * two_to(-64 - zeros);
    return (struct large_angle){(is_nearer_next ? -rest : rest) * sign,
                                (quadrant + is_nearer_next) * sign};
}
