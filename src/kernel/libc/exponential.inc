/* Exponentials, logarithms, powers and roots, and the hyperbolic functions that follow from them.
 */

/* Up to this size of x, exp(x) is a normal number. Beyond FAR it is zero or infinite. */
#define NEAR BY_TYPE(86.0f, 707.0)
#define FAR BY_TYPE(110.0f, 760.0)

/* `value` * 2^count, where that is about exp(x) and `value` is near 1. */
INLINE real scaled_exponential(real value, int count, real x)
{
    if (UNLIKELY(!(ABS(x) < NEAR))) {
        if (!(ABS(x) < FAR))
            return x < 0 ? 0 : x + INF;
        return value * two_to(count / 2) * two_to(count - count / 2);
    }
    return from_bits(bits_of(value) + (real_bits)((uint64_t)count << FRACTION_BITS));
}

/* exp(x) * 2^shift, with so small an error before the last rounding that a result which the type
 * can hold, as that of pow(10, 2), is exact. `shift` is 0 or -1. */
INLINE real exp_of_pair(struct pair x, int shift)
{
    struct whole k = nearest_whole(x.high, LOG2_E.high);
    real high = FMA(k.value, -LOG_2.high, x.high), low = FMA(k.value, -LOG_2.low, x.low);
    real r = high + low;
    struct pair most = ordered_sum(1, high);
    real rest = FMA(r * r, POLYNOMIAL(exp_terms, r), low + most.low);
    return scaled_exponential(most.high + rest, k.count + shift, x.high);
}

real NAME(exp)(real x)
{
    struct whole k = nearest_whole(x, LOG2_E.high);
#ifdef SINGLE
    real value = gpu_exp2f(FMA(x, LOG2_E.low, FMA(x, LOG2_E.high, -k.value)));
#else
    real r = FMA(k.value, -LOG_2.low, FMA(k.value, -LOG_2.high, x));
    real value = FMA(FMA(POLYNOMIAL(exp_terms, r), r, 1), r, 1);
#endif
    return scaled_exponential(value, k.count, x);
}

real NAME(exp2)(real x)
{
    struct whole k = nearest_whole(x, 1);
#ifdef SINGLE
    real value = gpu_exp2f(x - k.value);
#else
    real r = (x - k.value) * LOG_2.high;
    real value = FMA(FMA(POLYNOMIAL(exp_terms, r), r, 1), r, 1);
#endif
    return scaled_exponential(value, k.count, x * LOG_2.high);
}

real NAME(exp10)(real x)
{
    return exp_of_pair(times(LOG_10, x), 0);
}

/* For |x| < NEAR. */
INLINE real near_expm1(real x)
{
    struct whole k = nearest_whole(x, LOG2_E.high);
    real r = FMA(k.value, -LOG_2.low, FMA(k.value, -LOG_2.high, x)), scale = two_to(k.count);
    return FMA(FMA(r * r, POLYNOMIAL(exp_terms, r), r), scale, scale - 1);
}

real NAME(expm1)(real x)
{
    if (UNLIKELY(!(ABS(x) < NEAR)))
        return NAME(exp)(x) - 1;
    return WITH_SIGN(near_expm1(x), x);
}

/* A positive x as 2^k m, with m within a factor of sqrt(2) of 1. With u = 2 (m - 1) / (m + 1),
 * log(m) = u + u^3 / 12 + ..., which has only odd powers. */
struct logarithm {
    real k;
    struct pair u;
};

INLINE struct logarithm split_logarithm(real x)
{
    int lift = 0;
    if (UNLIKELY(x < SMALLEST_NORMAL)) {
        lift = FRACTION_BITS;
        x *= two_to(FRACTION_BITS);
    }
    real_bits k = (bits_of(x) - bits_of(BY_TYPE(0x1.6a09e6p-1f, 0x1.6a09ep-1))) >> FRACTION_BITS;
    real m = from_bits(bits_of(x) - k * ((real_bits)1 << FRACTION_BITS));
    real f = m - 1, inverse = reciprocal(FMA(m, HALF, HALF)), u = f * inverse;
    return (struct logarithm){(real)((int)k - lift), {u, FMA(-HALF * u, f, f - u) * inverse}};
}

#define TWELFTH PAIR(1.0 / 12, -2.48352694e-09f, 4.625929269271485e-18)

/* log(x), with about 6 bits to spare. */
INLINE struct pair quick_log(real x)
{
    struct logarithm parts = split_logarithm(x);
    real u = parts.u.high, z = u * u;
    real rest = FMA(z * u, FMA(z, POLYNOMIAL(log_terms, z), TWELFTH.high), parts.u.low);
    real high = FMA(parts.k, LOG_2.high, u), lost = FMA(parts.k, LOG_2.high, -high) + u;
    return (struct pair){high, FMA(parts.k, LOG_2.low, rest + lost)};
}

/* With about 12, as pow needs: its exponent magnifies the error. */
INLINE struct pair careful_log(real x)
{
    struct logarithm parts = split_logarithm(x);
    struct pair u = parts.u, z = times((struct pair){u.high, 2 * u.low}, u.high);
    struct pair factor =
        ordered_sum(TWELFTH.high, FMA(z.high, POLYNOMIAL(log_terms, z.high), TWELFTH.low));
    struct pair cubic = product(product(z, u), factor), sum = ordered_sum(u.high, cubic.high);
    real high = FMA(parts.k, LOG_2.high, sum.high);
    real lost = FMA(parts.k, LOG_2.high, -high) + sum.high;
    return ordered_sum(high, FMA(parts.k, LOG_2.low, sum.low + (cubic.low + u.low) + lost));
}

/* `value`, unless x is outside the open domain of a logarithm. */
INLINE real checked_log(real value, real x)
{
    if (UNLIKELY(!(x > 0 && x < INF)))
        return x == 0 ? -INF : x < 0 ? NOT_A_NUMBER : x;
    return value;
}

real NAME(log)(real x)
{
    return checked_log(rounded(quick_log(x)), x);
}

INLINE real scaled_log(real x, struct pair scale)
{
    return checked_log(rounded(product(quick_log(x), scale)), x);
}

real NAME(log2)(real x)
{
    return scaled_log(x, LOG2_E);
}

real NAME(log10)(real x)
{
    return scaled_log(x, LOG10_E);
}

real NAME(log1p)(real x)
{
    if (UNLIKELY(ABS(x) < two_to(-FRACTION_BITS - 2)))
        return x;
    real sum = 1 + x, lost = x - (sum - 1);
    struct pair most = quick_log(sum);
    return checked_log(most.high + FMA(lost, reciprocal(MIN(sum, two_to(BIAS - 2))), most.low),
                       sum);
}

/* pow(x, y) for all but a positive, finite x and a finite y, given what |x| gives in that case. */
INLINE real edge_of_pow(real x, real y, real magnitude)
{
    if (y == 0 || x == 1 || (x == -1 && isinf(y)))
        return 1;
    if (isunordered(x, y))
        return x + y;
    if (x == 0 || isinf(x) || isinf(y))
        magnitude = (ABS(x) > 1) == (y > 0) ? INF : 0;
    else if (TRUNC(y) != y)
        return NOT_A_NUMBER;
    bool is_odd = TRUNC(y) == y && TRUNC(y * HALF) != y * HALF;
    return is_odd ? WITH_SIGN(magnitude, x) : magnitude;
}

real NAME(pow)(real x, real y)
{
    real magnitude = exp_of_pair(times(careful_log(ABS(x)), y), 0);
    return UNLIKELY(!(x > 0 && x < INF && isfinite(y))) ? edge_of_pow(x, y, magnitude) : magnitude;
}

/* __builtin_powi, in the order in which the host multiplies. */
real NAME(rootball_powi)(real x, int exponent)
{
    unsigned left = exponent < 0 ? -(unsigned)exponent : (unsigned)exponent;
    real result = left & 1 ? x : 1;
    while (left >>= 1) {
        x *= x;
        if (left & 1)
            result *= x;
    }
    return exponent < 0 ? 1 / result : result;
}

real NAME(cbrt)(real x)
{
    if (UNLIKELY(x == 0 || !isfinite(x)))
        return x;
    int third = exponent_of(x) / 3;
    real m = ABS(x) * two_to(-third) * two_to(-2 * third);
    real root = gpu_exp2f(gpu_log2f((float)m) * (1.0f / 3));
    /* Newton's steps, on an exact residue. */
    for (int step = 0; step < BY_TYPE(1, 2); step++) {
        struct pair square = times((struct pair){root, 0}, root);
        real residue = FMA(square.low, root, FMA(square.high, root, -m));
        root = FMA(-residue, reciprocal(3 * square.high), root);
    }
    return WITH_SIGN(root * two_to(third), x);
}

real NAME(hypot)(real x, real y)
{
    real large = MAX(ABS(x), ABS(y)), small = MIN(ABS(x), ABS(y));
    if (UNLIKELY(!isfinite(x) || !isfinite(y)))
        return large == INF ? INF : NOT_A_NUMBER;
    int shift = large > two_to(BIAS / 3)    ? -BIAS * 3 / 4
                : large < two_to(-BIAS / 3) ? BIAS * 3 / 4
                                            : 0;
    large *= two_to(shift);
    small *= two_to(shift);
    return SQRT(FMA(large, large, small * small)) * two_to(-shift);
}

/* Beyond this, exp(-x) is lost beside exp(x). */
#define ONE_SIDED BY_TYPE(10.0f, 20.0)

real NAME(sinh)(real x)
{
    if (UNLIKELY(!(ABS(x) < ONE_SIDED)))
        return WITH_SIGN(exp_of_pair((struct pair){ABS(x), 0}, -1), x);
    real t = near_expm1(ABS(x));
    return WITH_SIGN(HALF * (t + quotient(t, t + 1)), x);
}

real NAME(cosh)(real x)
{
    real half = exp_of_pair((struct pair){ABS(x), 0}, -1);
    return ABS(x) < ONE_SIDED ? FMA(HALF * HALF, reciprocal(half), half) : half;
}

real NAME(tanh)(real x)
{
    real t = near_expm1(2 * ABS(x));
    return WITH_SIGN(ABS(x) >= ONE_SIDED ? 1 : quotient(t, t + 2), x);
}

/* Beyond this, 1 is lost beside x^2. */
#define SQUARE_DOMINATES BY_TYPE(0x1p13f, 0x1p28)

real NAME(asinh)(real x)
{
    real a = ABS(x);
    if (UNLIKELY(!(a < SQUARE_DOMINATES)))
        return WITH_SIGN(NAME(log)(a) + LOG_2.high, x);
    return WITH_SIGN(NAME(log1p)(FMA(a, quotient(a, 1 + SQRT(FMA(a, a, 1))), a)), x);
}

real NAME(acosh)(real x)
{
    if (UNLIKELY(!(x >= 1 && x < SQUARE_DOMINATES)))
        return x < 1 ? NOT_A_NUMBER : NAME(log)(x) + LOG_2.high;
    real t = x - 1;
    return NAME(log1p)(t + SQRT(FMA(t, t, 2 * t)));
}

real NAME(atanh)(real x)
{
    return WITH_SIGN(HALF * NAME(log1p)(2 * ABS(x) / (1 - ABS(x))), x);
}
