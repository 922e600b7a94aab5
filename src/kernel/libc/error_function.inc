/* The error function and its complement. */

/* erfc(x) for x >= 0. Without its factors exp(-x^2) and 1 / (1 + 2x) it is nearly flat. */
INLINE real upper_tail(real x)
{
    if (UNLIKELY(x > 28))
        return 0;
    real flat = POLYNOMIAL(erfc_terms, FMA(2, quotient(x, x + 4), -1));
    real decay = exp_of_pair(times((struct pair){-x, 0}, x), 0);
    return quotient(1 + flat, FMA(2, x, 1)) * decay;
}

real NAME(erf)(real x)
{
    if (ABS(x) < 1)
        return FMA(POLYNOMIAL(erf_terms, x * x), x, x);
    return WITH_SIGN(1 - upper_tail(ABS(x)), x);
}

real NAME(erfc)(real x)
{
    real tail = upper_tail(ABS(x));
    return x == 0 ? 1 : x < 0 ? 2 - tail : tail;
}
