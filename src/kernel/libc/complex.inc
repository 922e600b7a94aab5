/* <complex.h>, and the products and quotients that the compiler leaves to a library. The inverse
 * functions follow Kahan's "Branch cuts for complex elementary functions". */

#define COMPLEX(re, im) __builtin_complex((real)(re), (real)(im))
#define RE(z) (__real__(z))
#define IM(z) (__imag__(z))

real NAME(creal)(complex_real z)
{
    return RE(z);
}

real NAME(cimag)(complex_real z)
{
    return IM(z);
}

complex_real NAME(conj)(complex_real z)
{
    return COMPLEX(RE(z), -IM(z));
}

INLINE bool is_infinite(complex_real z)
{
    return isinf(RE(z)) || isinf(IM(z));
}

complex_real NAME(cproj)(complex_real z)
{
    return is_infinite(z) ? COMPLEX(INF, WITH_SIGN(0, IM(z))) : z;
}

real NAME(cabs)(complex_real z)
{
    return NAME(hypot)(RE(z), IM(z));
}

real NAME(carg)(complex_real z)
{
    return NAME(atan2)(IM(z), RE(z));
}

INLINE complex_real plain_product(complex_real a, complex_real b)
{
    return COMPLEX(RE(a) * RE(b) - IM(a) * IM(b), RE(a) * IM(b) + IM(a) * RE(b));
}

INLINE complex_real stretched(complex_real z, real factor)
{
    return COMPLEX(RE(z) * factor, IM(z) * factor);
}

INLINE real direction_part(real x, bool of_infinity)
{
    return of_infinity || isnan(x) ? WITH_SIGN(isinf(x) ? 1 : 0, x) : x;
}

/* A finite number that points the same way. By C's Annex G, an infinity stays one whatever its
 * other part is. */
INLINE complex_real direction(complex_real z)
{
    return COMPLEX(direction_part(RE(z), is_infinite(z)), direction_part(IM(z), is_infinite(z)));
}

complex_real BY_TYPE(__mulsc3, __muldc3)(real a, real b, real c, real d)
{
    complex_real x = COMPLEX(a, b), y = COMPLEX(c, d), z = plain_product(x, y);
    bool overflowed = isinf(a * c) || isinf(b * d) || isinf(a * d) || isinf(b * c);
    if (isnan(RE(z)) && isnan(IM(z)) && (is_infinite(x) || is_infinite(y) || overflowed))
        return stretched(plain_product(direction(x), direction(y)), INF);
    return z;
}

/* Floats are divided as doubles, and doubles by Smith's method, as GCC's library does. */
INLINE complex_real finite_quotient(double a, double b, double c, double d)
{
#ifdef SINGLE
    double norm = c * c + d * d;
    return COMPLEX((a * c + b * d) / norm, (b * c - a * d) / norm);
#else
    double largest = MAX(MAX(ABS(a), ABS(b)), MAX(ABS(c), ABS(d)));
    double scale = largest > 0x1p1022 ? 0.5 : largest < 0x1p-500 ? 0x1p500 : 1;
    a *= scale, b *= scale, c *= scale, d *= scale;
    if (ABS(c) < ABS(d)) {
        double ratio = c / d, divisor = c * ratio + d;
        return COMPLEX((a * ratio + b) / divisor, (b * ratio - a) / divisor);
    }
    double ratio = d / c, divisor = d * ratio + c;
    return COMPLEX((b * ratio + a) / divisor, (b - a * ratio) / divisor);
#endif
}

complex_real BY_TYPE(__divsc3, __divdc3)(real a, real b, real c, real d)
{
    complex_real x = COMPLEX(a, b), y = COMPLEX(c, -d), z = finite_quotient(a, b, c, d);
    if (UNLIKELY(isnan(RE(z)) && isnan(IM(z)))) {
        if (c == 0 && d == 0)
            return stretched(x, WITH_SIGN(INF, c));
        if (is_infinite(x) && isfinite(c) && isfinite(d))
            return stretched(plain_product(direction(x), y), INF);
        if (is_infinite(y) && isfinite(a) && isfinite(b))
            return stretched(plain_product(x, direction(y)), 0);
    }
    return z;
}

/* scale * exp(x) * (a + bi), where the factor alone might overflow, and zero stays zero. */
INLINE complex_real grown(real scale, real x, real a, real b)
{
    int steps = UNLIKELY(x > NEAR) ? 4 : 1;
    real factor = NAME(exp)(steps == 1 ? x : x / 4);
    complex_real z = stretched(COMPLEX(a, b), scale * factor);
    while (--steps)
        z = stretched(z, factor);
    return COMPLEX(RE(z), b == 0 ? b : IM(z));
}

complex_real NAME(cexp)(complex_real z)
{
    if (UNLIKELY(isinf(RE(z)) && !isfinite(IM(z))))
        return RE(z) < 0 ? COMPLEX(0, 0) : COMPLEX(INF, NOT_A_NUMBER);
    struct turn turn = turn_of(IM(z));
    return grown(1, RE(z), sine_after(turn, 1), sine_after(turn, 0));
}

/* log|z|. Near the unit circle it comes from |z|^2 - 1, before that is rounded. */
INLINE real log_of_modulus(complex_real z)
{
    real large = MAX(ABS(RE(z)), ABS(IM(z))), small = MIN(ABS(RE(z)), ABS(IM(z)));
    if (large > HALF && large < 2 && !isunordered(RE(z), IM(z))) {
        struct pair square = times((struct pair){large, 0}, large);
        struct pair less_one = ordered_sum(-1, square.high);
        return HALF * NAME(log1p)(FMA(small, small, less_one.high) + (square.low + less_one.low));
    }
    int shift = large > two_to(BIAS - 1) ? -1 : large < SMALLEST_NORMAL ? FRACTION_BITS : 0;
    return FMA((real)-shift, LOG_2.high, NAME(log)(NAME(cabs)(stretched(z, two_to(shift)))));
}

complex_real NAME(clog)(complex_real z)
{
    return COMPLEX(log_of_modulus(z), NAME(carg)(z));
}

complex_real NAME(clog10)(complex_real z)
{
    return stretched(NAME(clog)(z), LOG10_E.high);
}

complex_real NAME(cpow)(complex_real z, complex_real w)
{
    complex_real logarithm = NAME(clog)(z);
    return NAME(cexp)(BY_TYPE(__mulsc3, __muldc3)(RE(w), IM(w), RE(logarithm), IM(logarithm)));
}

complex_real NAME(csqrt)(complex_real z)
{
    if (isinf(IM(z)) || (RE(z) == 0 && IM(z) == 0))
        return COMPLEX(ABS(IM(z)), IM(z));
    real large = MAX(ABS(RE(z)), ABS(IM(z)));
    int shift = large > two_to(BIAS - 2) ? -1 : large < two_to(4 - BIAS) ? FRACTION_BITS : 0;
    complex_real w = stretched(z, two_to(2 * shift));
    real root = SQRT(HALF * (ABS(RE(w)) + NAME(cabs)(w))) * two_to(-shift);
    real other = ABS(IM(z)) / (2 * root);
    return RE(z) < 0 ? COMPLEX(other, WITH_SIGN(root, IM(z)))
                     : COMPLEX(root, WITH_SIGN(other, IM(z)));
}

/* cosh(z), or with `is_odd` sinh(z). */
INLINE complex_real hyperbolic(complex_real z, bool is_odd)
{
    real x = RE(z), sine, cosine;
    NAME(sincos)(IM(z), &sine, &cosine);
    if (UNLIKELY(!isfinite(IM(z)) && (x == 0 || isinf(x))))
        return is_odd || x != 0 ? COMPLEX(ABS(x), sine) : COMPLEX(sine, 0);
    if (UNLIKELY(!(ABS(x) < NEAR))) {
        real sign = WITH_SIGN(1, x);
        return grown(HALF, ABS(x), is_odd ? cosine * sign : cosine, is_odd ? sine : sine * sign);
    }
    real odd = NAME(sinh)(x), even = NAME(cosh)(x);
    return is_odd ? COMPLEX(odd * cosine, even * sine) : COMPLEX(even * cosine, odd * sine);
}

complex_real NAME(csinh)(complex_real z)
{
    return hyperbolic(z, true);
}

complex_real NAME(ccosh)(complex_real z)
{
    return hyperbolic(z, false);
}

complex_real NAME(ctanh)(complex_real z)
{
    real x = RE(z), y = IM(z), sine, cosine;
    NAME(sincos)(isinf(x) && !isfinite(y) ? 0 : y, &sine, &cosine);
    if (ABS(x) > ONE_SIDED && !isnan(sine))
        return COMPLEX(WITH_SIGN(1, x), 4 * sine * cosine * NAME(exp)(-2 * ABS(x)));
    real odd = NAME(sinh)(x), divisor = FMA(odd, odd, cosine * cosine);
    return COMPLEX(x == 0 ? x : odd * NAME(cosh)(x) / divisor,
                   y == 0 ? y : sine * cosine / divisor);
}

/* Where Kahan's products might overflow, 1 is lost beside z, and the inverses follow from log 2z.
 */
INLINE bool is_far(complex_real z)
{
    return MAX(ABS(RE(z)), ABS(IM(z))) > SQUARE_DOMINATES;
}

complex_real NAME(casin)(complex_real z)
{
    if (is_far(z))
        return COMPLEX(NAME(atan2)(RE(z), ABS(IM(z))),
                       WITH_SIGN(log_of_modulus(z) + LOG_2.high, IM(z)));
    complex_real below = NAME(csqrt)(COMPLEX(1 - RE(z), -IM(z)));
    complex_real above = NAME(csqrt)(COMPLEX(1 + RE(z), IM(z)));
    return COMPLEX(RE(z) == 0 ? RE(z) : NAME(atan2)(RE(z), RE(plain_product(below, above))),
                   NAME(asinh)(IM(plain_product(NAME(conj)(below), above))));
}

complex_real NAME(cacos)(complex_real z)
{
    real height = -IM(NAME(casin)(z));
    if (is_far(z))
        return COMPLEX(NAME(atan2)(ABS(IM(z)), RE(z)), height);
    real below = RE(NAME(csqrt)(COMPLEX(1 - RE(z), -IM(z))));
    real above = RE(NAME(csqrt)(COMPLEX(1 + RE(z), IM(z))));
    return COMPLEX(RE(z) == 0 ? HALF_PI.high : 2 * NAME(atan2)(below, above), height);
}

complex_real NAME(cacosh)(complex_real z)
{
    complex_real arc = NAME(cacos)(z);
    return COMPLEX(ABS(IM(arc)), WITH_SIGN(RE(arc), IM(z)));
}

complex_real NAME(catanh)(complex_real z)
{
    real x = ABS(RE(z)), y = IM(z), re, im;
    if (MAX(x, ABS(y)) > SQUARE_DOMINATES * SQUARE_DOMINATES) {
        real half = NAME(cabs)(stretched(z, HALF));
        re = is_infinite(z) ? 0 : x * HALF / half * HALF / half;
        im = isunordered(x, y) && !isinf(y) ? NOT_A_NUMBER : WITH_SIGN(HALF_PI.high, y);
    } else {
        real gap = FMA(1 - x, 1 - x, y * y);
        re = gap < SMALLEST_NORMAL ? HALF * (LOG_2.high - NAME(log)(ABS(y)))
                                   : HALF * HALF * NAME(log1p)(4 * x / gap);
        im = HALF * NAME(atan2)(2 * y, FMA(-y, y, (1 - x) * (1 + x)));
    }
    return COMPLEX(WITH_SIGN(x == 0 ? 0 : re, RE(z)), im);
}

/* Each of these is its twin, seen through a right angle. */
#define TURNED(name, twin)                                                                         \
    complex_real NAME(name)(complex_real z)                                                        \
    {                                                                                              \
        complex_real w = NAME(twin)(COMPLEX(-IM(z), RE(z)));                                       \
        return COMPLEX(IM(w), -RE(w));                                                             \
    }
TURNED(csin, csinh)
TURNED(ctan, ctanh)
TURNED(catan, catanh)
TURNED(casinh, casin)

complex_real NAME(ccos)(complex_real z)
{
    return NAME(ccosh)(COMPLEX(-IM(z), RE(z)));
}
