/* The gamma function and its logarithm. Both step their argument to near 2, by
 * gamma(x + 1) = x gamma(x). The forms for float work in double. */
#include "kernel/libc/real.h"

/* log(gamma(2 + t)) for |t| <= 1/2, from the Chebyshev interpolant of its quotient by t. */
static double near_two(double t)
{
    static const double terms[] = {
        2.7475390051909663e-07,  -5.811277768921246e-07,  9.242852225162277e-07,
        -1.9743106888421067e-06, 4.3828545383846665e-06,  -9.45628851510172e-06,
        2.050601970174762e-05,   -4.4923727564247656e-05, 9.945761692157133e-05,
        -0.00022315497746292723, 0.0005096695196526673,   -0.0011927539009983087,
        0.002890510330865901,    -0.007385551028935545,   0.02058080842778338,
        -0.06735230105319563,    0.3224670334241132,      0.42278433509846713};
    return t * POLYNOMIAL(terms, t);
}

static bool is_pole(double x)
{
    return x <= 0 && x == TRUNC(x);
}

double tgamma(double x)
{
    if (is_pole(x))
        return x == 0 ? 1 / x : NAN;
    if (!(x < 172))
        return x * INF;
    if (x < -190)
        return fmod(__builtin_floor(x), 2) == 0 ? 0.0 : -0.0;
    /* The steps' product is kept as a pair, so that factorials are exact, and scaled to fit. */
    double whole = RINT(x), t = x - whole, scale = ABS(x) > 100 ? 0x1p-300 : 1;
    struct pair steps = {scale, 0};
    for (int k = whole < 2 ? (int)whole : 2; k < (whole < 2 ? 2 : (int)whole); k++)
        steps = product(steps, ordered_sum(k, t));
    double value = exp(near_two(t));
    return whole < 2 ? value / rounded(steps) * scale : rounded(times(steps, value)) / scale;
}

static double positive_lgamma(double x)
{
    static const double stirling[] = {1.0 / 156,  -691.0 / 360360, 1.0 / 1188, -1.0 / 1680,
                                      1.0 / 1260, -1.0 / 360,      1.0 / 12};
    if (x < 0.5)
        return near_two(x) - log1p(x) - log(x);
    if (x < 1.5)
        return near_two(x - 1) - log(x);
    if (x < 10) {
        double steps = 1;
        while (x > 2.5)
            steps *= --x;
        return near_two(x - 2) + log(steps);
    }
    const double half_log_two_pi_less_half = 0.41893853320467274;
    return FMA(x - 0.5, log(x) - 1,
               half_log_two_pi_less_half + POLYNOMIAL(stirling, 1 / (x * x)) / x);
}

double lgamma_r(double x, int *sign)
{
    bool is_negative = signbit(x) && (x == 0 || (!is_pole(x) && fmod(TRUNC(x), 2) == 0));
    *sign = is_negative ? -1 : 1;
    if (is_pole(x))
        return INF;
    if (x > -0x1p-60)
        return positive_lgamma(ABS(x));
    return log(M_PI / ABS(x * sin(M_PI * (x - RINT(x))))) - positive_lgamma(-x);
}

double lgamma(double x)
{
    int sign;
    return lgamma_r(x, &sign);
}

float tgammaf(float x)
{
    return (float)tgamma((double)x);
}

float lgammaf(float x)
{
    return (float)lgamma((double)x);
}

float lgammaf_r(float x, int *sign)
{
    return (float)lgamma_r(x, sign);
}
