/* The maths functions are written once, in the .inc files, for a type `real`. float.c and double.c
 * each give it a meaning.
 *
 * A GPU has a fast fused multiply-add, but is slow to divide and to read a table at an index that
 * differs between lanes. So they are polynomials, with one rarely taken branch for the edges. None
 * sets errno or an exception flag, and all round to nearest. */
#ifndef ROOTBALL_KERNEL_LIBC_REAL_H
#define ROOTBALL_KERNEL_LIBC_REAL_H

#include "kernel/libc/gpu.h"

#include <complex.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef SINGLE
typedef float real;
typedef int32_t real_bits;
typedef float _Complex complex_real;
#define NAME(name) name##f
#define BY_TYPE(single, twice) (single)
#else
typedef double real;
typedef int64_t real_bits;
typedef double _Complex complex_real;
#define NAME(name) name
#define BY_TYPE(single, twice) (twice)
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(condition, 0)

/* One instruction each. */
#define FMA NAME(__builtin_fma)
#define ABS NAME(__builtin_fabs)
#define SQRT NAME(__builtin_sqrt)
#define TRUNC NAME(__builtin_trunc)
#define RINT NAME(__builtin_rint)
#define MAX NAME(__builtin_fmax)
#define MIN NAME(__builtin_fmin)
#define WITH_SIGN NAME(__builtin_copysign)

enum { FRACTION_BITS = BY_TYPE(23, 52), BIAS = BY_TYPE(127, 1023) };
#define SMALLEST_NORMAL BY_TYPE(0x1p-126f, 0x1p-1022)
#define HALF ((real)0.5)
#define INF ((real)INFINITY)
#define NOT_A_NUMBER ((real)NAN)

/* A number of twice the precision: `low` is what rounding to `high` lost. */
struct pair {
    real high, low;
};

#define PAIR(value, single_low, double_low)                                                        \
    ((struct pair){(real)(value), BY_TYPE(single_low, double_low)})
#define LOG_2 PAIR(M_LN2, -1.90465421e-09f, 2.3190468138462996e-17)
#define LOG_10 PAIR(M_LN10, -3.19754356e-08f, -2.1707562233822494e-16)
#define LOG2_E PAIR(M_LOG2E, 1.92596303e-08f, 2.0355273740931033e-17)
#define LOG10_E PAIR(M_LOG10E, -1.010305e-08f, 1.098319650216765e-17)
#define HALF_PI PAIR(M_PI_2, -4.37113883e-08f, 6.123233995736766e-17)

/* Exactly a + b, if a is zero or has the greater exponent. */
INLINE struct pair ordered_sum(real a, real b)
{
    real sum = a + b;
    return (struct pair){sum, (a - sum) + b};
}

INLINE struct pair times(struct pair a, real b)
{
    real high = a.high * b;
    return (struct pair){high, FMA(a.low, b, FMA(a.high, b, -high))};
}

INLINE struct pair product(struct pair a, struct pair b)
{
    struct pair most = times(a, b.high);
    return (struct pair){most.high, FMA(a.high, b.low, most.low)};
}

INLINE real rounded(struct pair a)
{
    return a.high + a.low;
}

union representation {
    real value;
    real_bits bits;
};

INLINE real_bits bits_of(real x)
{
    return (union representation){.value = x}.bits;
}

INLINE real from_bits(real_bits bits)
{
    return (union representation){.bits = bits}.value;
}

/* For the exponents of normal numbers. */
INLINE real two_to(int exponent)
{
    return from_bits((real_bits)(exponent + BIAS) << FRACTION_BITS);
}

/* The integer nearest to a * b, in both forms. Adding a large number drops the fraction, and leaves
 * the integer in the low bits, sooner than a conversion does. */
struct whole {
    real value;
    int count;
};

INLINE struct whole nearest_whole(real a, real b)
{
    const real large = BY_TYPE(0x1.8p23f, 0x1.8p52);
    real sum = FMA(a, b, large);
    return (struct whole){sum - large, (int)((unsigned)bits_of(sum) - (unsigned)bits_of(large))};
}

/* These two are for numbers far from overflow and underflow, and may be wrong in the last bit. */
INLINE real reciprocal(real x)
{
#ifdef SINGLE
    return gpu_reciprocalf(x);
#else
    real guess = gpu_reciprocal(x), error = FMA(-x, guess, 1);
    return FMA(FMA(error, error, error), guess, guess);
#endif
}

INLINE real quotient(real a, real b)
{
    real inverse = reciprocal(b), guess = a * inverse;
    return FMA(FMA(-b, guess, a), inverse, guess);
}

INLINE real horner(const real *terms, size_t count, real x)
{
    real sum = terms[0];
#pragma GCC unroll 32
    for (size_t i = 1; i < count; i++)
        sum = FMA(sum, x, terms[i]);
    return sum;
}

#define POLYNOMIAL(terms, x) horner(terms, sizeof(terms) / sizeof *(terms), x)

#endif
