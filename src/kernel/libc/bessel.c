/* Bessel functions of whole order. The error is small beside the height of their waves, but not
 * beside a value close to a zero. The forms for float work in double. */
#include "kernel/libc/real.h"

/* From here on, Hankel's series converge to full precision before they diverge. */
#define FAR 25.0

struct kinds {
    double j, y;
};

/* For order 0 or 1, and x >= FAR. */
static struct kinds hankel(int order, double x)
{
    if (isinf(x))
        return (struct kinds){0, 0};
    double p = 1, q = 0, term = 1;
    for (int k = 1; ABS(term) > 0x1p-56; k++) {
        term *= (4 * order - (2 * k - 1) * (2 * k - 1)) / (8 * k * x);
        *(k & 1 ? &q : &p) += k & 2 ? -term : term;
    }
    double s = sin(x), c = cos(x), height = M_2_SQRTPI / 2 / SQRT(x);
    double cosine = order ? s - c : s + c, sine = order ? -s - c : s - c;
    return (struct kinds){(p * cosine - q * sine) * height, (p * sine + q * cosine) * height};
}

/* Miller's method: the recurrence between orders, run downwards from any start, converges to a
 * multiple of J. The same pass sums Neumann's series for Y, of order 0 or 1. */
static struct kinds miller(int order, double x)
{
    double top = MAX(order, x), above = 0, here = 1, wanted = 0, norm = 0, series = 0;
    for (long k = (long)(top + 8 * SQRT(top)) + 12; k > 0; k--) {
        long half = k / 2;
        if (k == order)
            wanted = here;
        if (k % 2 == 0)
            norm += 2 * here;
        if (half > 0 && k % 2 == order) {
            double weight = order ? (double)k / (double)(half * (half + 1)) : 2 / (double)half;
            series += (half & 1 ? weight : -weight) * here;
        }
        double below = (double)(2 * k) / x * here - above;
        double scale = ABS(below) > 0x1p500 ? 0x1p-500 : 1;
        above = here * scale, here = below * scale;
        wanted *= scale, norm *= scale, series *= scale;
    }
    norm += here;
    const double euler_less_log_two = -0.11593151565841245;
    double logarithm = log(x) + euler_less_log_two;
    series += order ? (logarithm - 1) * above - here / x : logarithm * here;
    return (struct kinds){(order ? wanted : here) / norm, M_2_PI * (series / norm)};
}

/* Below this only the first term of a power series counts. */
#define TINY 0x1p-30

static struct kinds first_orders(int order, double x)
{
    if (x < TINY)
        return order ? (struct kinds){x / 2, -M_2_PI / x}
                     : (struct kinds){1, FMA(M_2_PI, log(x), -0.07380429510868723)};
    return x < FAR ? miller(order, x) : hankel(order, x);
}

/* The recurrence upwards, which is stable for Y, and for J while the order is less than x. */
static double upwards(int order, double x, double below, double here)
{
    for (int k = 1; k < order && isfinite(here); k++) {
        double above = 2.0 * k / x * here - below;
        below = here;
        here = above;
    }
    return here;
}

static double first_kind(int order, double x)
{
    if (order < 2 || isnan(x))
        return first_orders(order, x).j;
    if (x < TINY)
        return order > 40 ? 0 : pow(x / 2, order) / tgamma(order + 1);
    if (x < FAR || x < order)
        return miller(order, x).j;
    return upwards(order, x, hankel(0, x).j, hankel(1, x).j);
}

double jn(int n, double x)
{
    double value = first_kind(n < 0 ? -n : n, ABS(x));
    return n & 1 && (n < 0) == !signbit(x) ? -value : value;
}

double yn(int n, double x)
{
    if (x < 0)
        return NAN;
    int order = n < 0 ? -n : n;
    double value = first_orders(order > 0, ABS(x)).y;
    if (order > 1)
        value = upwards(order, x, first_orders(0, x).y, value);
    return n < 0 && n & 1 ? -value : value;
}

#define FORMS(kind)                                                                                \
    double kind##0(double x)                                                                       \
    {                                                                                              \
        return kind##n(0, x);                                                                      \
    }                                                                                              \
    double kind##1(double x)                                                                       \
    {                                                                                              \
        return kind##n(1, x);                                                                      \
    }                                                                                              \
    float kind##0f(float x)                                                                        \
    {                                                                                              \
        return (float)kind##n(0, x);                                                               \
    }                                                                                              \
    float kind##1f(float x)                                                                        \
    {                                                                                              \
        return (float)kind##n(1, x);                                                               \
    }                                                                                              \
    float kind##nf(int n, float x)                                                                 \
    {                                                                                              \
        return (float)kind##n(n, x);                                                               \
    }
FORMS(j)
FORMS(y)
