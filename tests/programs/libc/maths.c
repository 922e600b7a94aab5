// Every function of <math.h>, in a kernel and on the host. unit/libc measures the errors closely;
// this shows that each one links, and has the host's ABI and edge cases.
#define _GNU_SOURCE
#include <float.h>
#include <math.h>
#include <stdio.h>

// F(ulps allowed, name, arguments)
#define FUNCTIONS(F) \
    F(0, sqrt, x) F(0, fabs, x) F(0, floor, x) F(0, ceil, x) F(0, trunc, x) F(0, round, x) F(0, rint, x) \
    F(0, nearbyint, x) F(0, roundeven, x) F(0, fmax, x, y) F(0, fmin, x, y) F(0, fdim, x, y) F(0, fma, x, y, x) \
    F(0, copysign, x, y) F(0, fmod, x, y) F(0, remainder, x, y) F(0, remquo, x, y, &count) F(0, nextafter, x, y) \
    F(0, ldexp, x, n * 40) F(0, scalbn, x, n) F(0, scalbln, x, n) F(0, frexp, x, &count) F(0, modf, x, &part) \
    F(0, ilogb, x) F(0, logb, x) F(0, lround, small) F(0, llround, small) F(0, lrint, small) F(0, llrint, small) \
    F(0, __builtin_powi, x, n) F(0, __builtin_frexp, x, &count) \
    F(3, exp, x) F(3, exp2, x) F(3, exp10, x) F(3, expm1, x) F(1, log, x) F(2, log2, x) F(2, log10, x) F(2, log1p, x) \
    F(1, pow, x, y) F(1, pow, x, n) F(4, cbrt, x) F(2, hypot, x, y) \
    F(2, sin, x) F(2, cos, x) F(4, tan, x) F(3, asin, x) F(2, acos, x) F(3, atan, x) F(3, atan2, x, y) \
    F(4, sinh, x) F(3, cosh, x) F(4, tanh, x) F(4, asinh, x) F(4, acosh, x) F(4, atanh, x) \
    F(2, erf, x) F(8, erfc, x) F(10, tgamma, x) F(10, lgamma, positive) \
    F(-32, j0, x) F(-32, j1, x) F(-64, jn, n, x) F(-32, y0, x) F(-32, y1, x) F(-64, yn, n, positive)

#define ROW(ulps, name, ...) {#name, ulps},
static const struct { const char *name; int ulps; } rows[] = {FUNCTIONS(ROW)};
enum { ROWS = sizeof rows / sizeof *rows, EDGES = 16, TRIALS = 3000 };

#define EVALUATE(function, type, CALL) \
    static void function(double *out, type x, type y, int n) \
    { \
        int count; \
        type part, small = fabs(x) < 1e15 ? x : 0, positive = fabs(x); \
        FUNCTIONS(CALL) \
    }
#define OF_DOUBLES(ulps, name, ...) *out++ = name(__VA_ARGS__);
#define OF_FLOATS(ulps, name, ...) *out++ = name##f(__VA_ARGS__);
EVALUATE(doubles, double, OF_DOUBLES)
EVALUATE(floats, float, OF_FLOATS)

// A negative allowance is measured beside 1, for functions that have many zeros.
static int agrees(double got, double right, int ulps, double epsilon, double tiniest)
{
    double unit = fmax(epsilon * fmax(fabs(right), ulps < 0), tiniest);
    return got == right || (isnan(got) && isnan(right)) || (isfinite(right) && fabs(got - right) <= fabs(1.0 * ulps) * unit);
}

static double xs[TRIALS], ys[TRIALS], got[TRIALS][2][ROWS];

int main(void)
{
    const double edges[EDGES] = {0, -0.0, 1, -1, 0.5, -2.5, 3, 100, -720, 1e-40, 1e-310, 1e22, 1e300, INFINITY, -INFINITY, NAN};
    for (int i = 0; i < TRIALS; i++) {
        xs[i] = i < EDGES * EDGES ? edges[i % EDGES] : ldexp(sin(i), i % 11 - 3);
        ys[i] = i < EDGES * EDGES ? edges[i / EDGES] : ldexp(cos(3 * i), i % 7 - 2);
    }
#pragma acc parallel loop copyin(xs, ys) copyout(got)
    for (int i = 0; i < TRIALS; i++) {
        doubles(got[i][0], xs[i], ys[i], i % 13 - 4);
        floats(got[i][1], xs[i], ys[i], i % 13 - 4);
    }

    int told[2][ROWS] = {0};
    for (int i = 0; i < TRIALS; i++) {
        double right[2][ROWS];
        doubles(right[0], xs[i], ys[i], i % 13 - 4);
        floats(right[1], xs[i], ys[i], i % 13 - 4);
        for (int single = 0; single < 2; single++)
            for (int r = 0; r < ROWS; r++)
                if (!agrees(got[i][single][r], right[single][r], rows[r].ulps, single ? FLT_EPSILON : DBL_EPSILON,
                            single ? FLT_TRUE_MIN : DBL_TRUE_MIN) && !told[single][r]++)
                    printf("%s%s(%.17g, %.17g, %d) is %.17g, not %.17g\n", rows[r].name, single ? "f" : "", xs[i], ys[i],
                           i % 13 - 4, got[i][single][r], right[single][r]);
    }
    puts("done");
}
