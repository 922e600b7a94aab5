/* Functions whose results are exact or correctly rounded, so that they have the host's bits. */

real NAME(fdim)(real x, real y)
{
    return x <= y ? 0 : x - y;
}

/* With a whole half, the number just below a half would be rounded up by the addition. */
real NAME(round)(real x)
{
    return TRUNC(x + WITH_SIGN(from_bits(bits_of(HALF) - 1), x));
}

#define TO_INTEGER(result, name, rounding)                                                         \
    result NAME(name)(real x)                                                                      \
    {                                                                                              \
        return (result)rounding(x);                                                                \
    }
TO_INTEGER(long, lrint, RINT)
TO_INTEGER(long long, llrint, RINT)
TO_INTEGER(long, lround, NAME(round))
TO_INTEGER(long long, llround, NAME(round))

real NAME(nan)(const char *payload)
{
    (void)payload;
    return NOT_A_NUMBER;
}

real NAME(modf)(real x, real *whole)
{
    *whole = TRUNC(x);
    return WITH_SIGN(isinf(x) ? 0 : x - *whole, x);
}

/* The exponent of a finite number that is not zero. */
INLINE int exponent_of(real x)
{
    int lift = ABS(x) < SMALLEST_NORMAL ? FRACTION_BITS : 0;
    return (int)(bits_of(ABS(x) * two_to(lift)) >> FRACTION_BITS) - BIAS - lift;
}

/* On the way down only the last step may reach the subnormal numbers, or they would round twice. */
real NAME(scalbln)(real x, long exponent)
{
    const int down = BIAS - FRACTION_BITS - 2;
    for (int step = 0; step < 2; step++) {
        int part = exponent > BIAS ? BIAS : exponent <= -BIAS ? -down : 0;
        x *= two_to(part);
        exponent -= part;
    }
    return x * two_to(exponent > BIAS ? BIAS : exponent <= -BIAS ? 1 - BIAS : (int)exponent);
}

real NAME(scalbn)(real x, int exponent)
{
    return NAME(scalbln)(x, exponent);
}

real NAME(ldexp)(real x, int exponent)
{
    return NAME(scalbln)(x, exponent);
}

real NAME(frexp)(real x, int *exponent)
{
    *exponent = x != 0 && isfinite(x) ? exponent_of(x) + 1 : 0;
    return NAME(ldexp)(x, -*exponent);
}

int NAME(ilogb)(real x)
{
    if (isnan(x))
        return FP_ILOGBNAN;
    return x == 0 ? FP_ILOGB0 : isinf(x) ? INT_MAX : exponent_of(x);
}

real NAME(logb)(real x)
{
    return x == 0 ? -INF : isfinite(x) ? (real)exponent_of(x) : ABS(x);
}

real NAME(nextafter)(real x, real y)
{
    if (isunordered(x, y))
        return x + y;
    if (x == y)
        return y;
    if (x == 0)
        return WITH_SIGN(from_bits(1), y);
    return from_bits(bits_of(x) + ((x < y) == (x > 0) ? 1 : -1));
}

/* Long division of x >= 0 by y > 0, in digits small enough that each remainder is exact. Leaves the
 * low bits of the quotient in `count`. */
INLINE real divided(real x, real y, unsigned *count)
{
    const int digit_bits = BY_TYPE(20, 30);
    *count = 0;
    while (x >= y) {
        int shift = 0;
        real part = y;
        if (UNLIKELY(x > y * two_to(digit_bits + 1))) {
            shift = exponent_of(x) - exponent_of(y) - digit_bits;
            part = NAME(ldexp)(y, shift);
        }
        real digit = TRUNC(x / part);
        if (FMA(-digit, part, x) < 0)
            digit--;
        x = FMA(-digit, part, x);
        *count += shift < 32 ? (unsigned)digit << shift : 0;
    }
    return x;
}

real NAME(fmod)(real x, real y)
{
    unsigned count;
    if (UNLIKELY(!isfinite(x) || !(ABS(y) > 0)))
        return NOT_A_NUMBER;
    return WITH_SIGN(divided(ABS(x), ABS(y), &count), x);
}

real NAME(remquo)(real x, real y, int *low_bits)
{
    unsigned count;
    if (UNLIKELY(!isfinite(x) || !(ABS(y) > 0)))
        return NOT_A_NUMBER;
    real rest = divided(ABS(x), ABS(y), &count), beyond = ABS(y) - rest;
    count &= 7;
    if (rest > beyond || (rest == beyond && count & 1)) {
        rest = -beyond;
        count++;
    }
    *low_bits = !signbit(x) == !signbit(y) ? (int)count : -(int)count;
    return signbit(x) ? -rest : rest;
}

real NAME(remainder)(real x, real y)
{
    int low_bits;
    return NAME(remquo)(x, y, &low_bits);
}

/* What glibc's macros may call. */
int NAME(__fpclassify)(real x)
{
    return __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x);
}

#define CLASSIFIER(name, answer)                                                                   \
    int(NAME(name))(real x)                                                                        \
    {                                                                                              \
        return answer;                                                                             \
    }
CLASSIFIER(__isnan, __builtin_isnan(x))
CLASSIFIER(__isinf, __builtin_isinf_sign(x))
CLASSIFIER(__finite, __builtin_isfinite(x))
CLASSIFIER(finite, __builtin_isfinite(x))
CLASSIFIER(__signbit, bits_of(x) < 0)

/* Conversions from and to 128-bit integers, for which NVPTX has no code. */
__extension__ typedef unsigned __int128 wide;

real NAME(rootball_from_unsigned)(const wide *x)
{
    uint64_t high = (uint64_t)(*x >> 64);
    int shift = high ? 64 - __builtin_clzll(high) : 0;
    wide top = *x >> shift;
    /* One bit stands for all that were shifted out, so that there is a single rounding. */
    return (real)((uint64_t)top | (top << shift != *x)) * two_to(shift);
}

real NAME(rootball_from_signed)(const wide *x)
{
    wide size = *x >> 127 ? -*x : *x;
    return NAME(rootball_from_unsigned)(&size) * (*x >> 127 ? -1 : 1);
}

void NAME(rootball_to_wide)(real x, wide *result)
{
    real high = TRUNC(ABS(x) * two_to(-64));
    wide size = (wide)(uint64_t)high << 64 | (uint64_t)FMA(-high, two_to(64), ABS(x));
    *result = x < 0 ? -size : size;
}
