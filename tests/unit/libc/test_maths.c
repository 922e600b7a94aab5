/* Compares the GPU's maths with glibc's in long double, on edge cases and seeded numbers. Errors
 * are in units of the last place (ulp). An argument multiplies the number of trials, and prints the
 * greatest errors. */
#include "both.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static int effort = 1;
enum { TRIALS = 6000 };

static const double edges[] = {0,
                               1,
                               2,
                               3,
                               0.5,
                               1.5,
                               2.5,
                               10,
                               1000,
                               M_PI,
                               M_PI_2,
                               88.7,
                               103,
                               709.7,
                               745,
                               171.6,
                               0x1p23,
                               0x1p52,
                               FLT_MIN,
                               FLT_MAX,
                               FLT_TRUE_MIN,
                               DBL_MIN,
                               DBL_MAX,
                               DBL_TRUE_MIN,
                               0x1.fffffffffffffp-2,
                               0x1.6ac5b262ca1ffp+849,
                               INFINITY,
                               NAN};
enum { EDGES = 2 * sizeof edges / sizeof *edges };

static double random_number(void)
{
    double x = (double)(int64_t)random_bits() * 0x1p-63;
    switch (random_bits() % 8) {
    case 0:
        return ldexp(x, (int)(random_bits() % 2100) - 1075);
    case 1:
        return ldexp(x, (int)(random_bits() % 280) - 150);
    case 2:
        return 1 + ldexp(x, -(int)(random_bits() % 50));
    case 3:
        return rint(x * 64) / 2;
    default:
        return ldexp(x, (int)(random_bits() % 14) - 3);
    }
}

/* The first trials are all pairs of edges. */
static double operand(int trial, int which, bool is_single)
{
    int edge = which ? trial / EDGES : trial % EDGES;
    double x = trial < EDGES * EDGES ? (edge % 2 ? -1 : 1) * edges[edge / 2] : random_number();
    return is_single ? (float)x : x;
}

/* Measured in the last place of `scale`, where that is greater than `right`. */
static double error_of(double got, long double right, long double scale, bool is_single)
{
    double nearest = is_single ? (float)right : (double)right;
    if (isnan(got) || isnan(nearest) || isinf(got) || isinf(nearest) || (right == 0 && scale == 0))
        return (isnan(got) && isnan(nearest)) ||
                       (got == nearest && !signbit(got) == !signbit(right))
                   ? 0
                   : INFINITY;
    long double size = fmaxl(fmaxl(fabsl(right), scale), is_single ? FLT_MIN : DBL_MIN);
    return (double)ldexpl(fabsl(got - right), (is_single ? 23 : 52) - ilogbl(size));
}

struct function {
    const char *name;
    enum { OF_ONE, OF_TWO, OF_ORDER, OF_COMPLEX } form;
    double limit;
    any_function *ours, *glibcs;
    bool is_single;
};

#define CALL(f, type, ...) ((type(*)(__VA_ARGS__))(f))

/* Near the zeros of these, the error is only small beside the values around. */
static long double scale_of(const struct function *f, double x)
{
    if (!strcmp(f->name, "lgamma"))
        return x < 0 ? 8 : 0;
    return strchr("jy", f->name[0]) && fabs(x) > 0.25 ? 1 / sqrtl(fabs(x) + 1) : 0;
}

static double complex_error(const struct function *f, double x, double y)
{
    long double complex right =
        CALL(f->glibcs, long double complex, long double complex)(CMPLXL(x, y));
    double complex got = f->is_single ? CALL(f->ours, float complex, float complex)(CMPLXF(x, y))
                                      : CALL(f->ours, double complex, double complex)(CMPLX(x, y));
    /* C leaves many signs open where an operand is not finite. */
    if (!isfinite(x) || !isfinite(y)) {
        right = CMPLXL(fabsl(creall(right)), fabsl(cimagl(right)));
        got = CMPLX(fabs(creal(got)), fabs(cimag(got)));
    }
    long double scale = fminl(cabsl(right), f->is_single ? FLT_MAX : DBL_MAX);
    return fmax(error_of(creal(got), creall(right), scale, f->is_single),
                error_of(cimag(got), cimagl(right), scale, f->is_single));
}

static double error_at(const struct function *f, double x, double y)
{
    double got;
    long double right;
    int order = (int)(random_bits() % 41) - 10;
    switch (f->form) {
    case OF_ONE:
        got =
            f->is_single ? CALL(f->ours, float, float)((float)x) : CALL(f->ours, double, double)(x);
        right = CALL(f->glibcs, long double, long double)(x);
        break;
    case OF_TWO:
        got = f->is_single ? CALL(f->ours, float, float, float)((float)x, (float)y)
                           : CALL(f->ours, double, double, double)(x, y);
        right = CALL(f->glibcs, long double, long double, long double)(x, y);
        break;
    case OF_ORDER:
        got = f->is_single ? CALL(f->ours, float, int, float)(order, (float)x)
                           : CALL(f->ours, double, int, double)(order, x);
        right = CALL(f->glibcs, long double, int, long double)(order, x);
        return got == right ? 0 : error_of(got, right, scale_of(f, x), f->is_single);
    default:
        return complex_error(f, x, y);
    }
    return error_of(got, right, scale_of(f, x), f->is_single);
}

static bool is_within_limit(struct function f, bool is_single)
{
    char name[32];
    snprintf(name, sizeof name, "%sl", f.name);
    f.glibcs = found_in("libm.so.6", name);
    snprintf(name, sizeof name, "%s%s", f.name, is_single ? "f" : "");
    f.ours = found_in(KERNEL_LIBC, name);
    f.is_single = is_single;

    double worst = 0, worst_x = 0, worst_y = 0;
    for (int trial = 0; trial < EDGES * EDGES + TRIALS * effort; trial++) {
        double x = operand(trial, 0, is_single), y = operand(trial, 1, is_single);
        double error = error_at(&f, x, y);
        if (error > worst)
            worst = error, worst_x = x, worst_y = y;
    }
    if (worst > f.limit || effort > 1)
        printf("%-10s %5.2f ulp, of %g allowed, at %.17g, %.17g\n", name, worst, f.limit, worst_x,
               worst_y);
    return worst <= f.limit;
}

static void check_all(const char *names, int form, double limit)
{
    char *copy = strdup(names);
    int failures = 0;
    for (char *name = strtok(copy, " "); name; name = strtok(NULL, " ")) {
        struct function f = {.name = name, .form = form, .limit = limit};
        failures += !is_within_limit(f, false) + !is_within_limit(f, true);
    }
    free(copy);
    assert_int_equal(failures, 0);
}

static void exact_functions_are_exact(void **state)
{
    (void)state;
    check_all("round logb", OF_ONE, 0);
    check_all("fmod remainder", OF_TWO, 0);
    check_all("fdim", OF_TWO, 0.5);
}

static void real_functions_are_close(void **state)
{
    (void)state;
    check_all("log log2 log10 log1p exp10 cbrt", OF_ONE, 1);
    check_all("pow", OF_TWO, 1);
    check_all("exp exp2 sin cos acos cosh erf", OF_ONE, 2);
    check_all("atan2 hypot", OF_TWO, 2);
    check_all("expm1 tan asin atan sinh tanh asinh acosh atanh tgamma", OF_ONE, 4);
    check_all("erfc lgamma", OF_ONE, 6);
    check_all("j0 j1 y0 y1", OF_ONE, 16);
    check_all("jn yn", OF_ORDER, 64);
}

static void complex_functions_are_close(void **state)
{
    (void)state;
    check_all("conj cproj", OF_COMPLEX, 0);
    check_all("cexp clog clog10 csqrt csin ccos ctan csinh ccosh ctanh casin cacos catan casinh "
              "cacosh catanh",
              OF_COMPLEX, 8);
}

/* Programs convert these to integers. */
static void results_that_a_type_can_hold_are_exact(void **state)
{
    (void)state;
    __auto_type power = OURS(pow);
    __auto_type powerf = OURS(powf);
    for (int base = 2; base < 3000; base++) {
        double right = 1;
        for (int n = 0; right < 0x1p53; right *= base, n++) {
            assert_true(power(base, n) == right);
            assert_true(right > 0x1p24 || powerf((float)base, (float)n) == right);
        }
        assert_true(power(base * base, 0.5) == base);
        assert_true(OURS(cbrt)((double)base * base * base) == base);
    }
    for (int n = 0; n <= 22; n++) {
        assert_true(OURS(log10)(pow(10, n)) == n && OURS(exp10)(n) == pow(10, n));
        assert_true(n > 10 || OURS(log10f)(powf(10, (float)n)) == (float)n);
        assert_true(OURS(tgamma)(n + 1) == (double)tgammal(n + 1));
    }
    for (int n = -1074; n < 1024; n++)
        assert_true(OURS(log2)(ldexp(1, n)) == n && OURS(exp2)(n) == ldexp(1, n) &&
                    power(2, n) == ldexp(1, n));
}

#define SAME(name, ...)                                                                            \
    do {                                                                                           \
        static __typeof__(name) *ours;                                                             \
        ours = ours ? ours : OURS(name);                                                           \
        long double got = ours(__VA_ARGS__), right = name(__VA_ARGS__);                            \
        if (got != right && !(isnan(got) && isnan(right)))                                         \
            fail_msg(#name " gives %Lg, not %Lg, for %a, %a and %d", got, right, x, y, n);         \
    } while (0)

static void parts_of_numbers_are_glibcs(void **state)
{
    (void)state;
    __auto_type split = OURS(frexp);
    __auto_type divide = OURS(remquo);
    for (int trial = 0; trial < EDGES * EDGES + TRIALS; trial++) {
        double x = operand(trial, 0, false), y = operand(trial, 1, false), whole;
        int n = (int)(random_bits() % 4400) - 2200, ours = 0, glibcs = 0;
        SAME(ldexp, x, n);
        SAME(ldexpf, (float)x, n / 7);
        SAME(ilogb, x);
        SAME(ilogbf, (float)x);
        SAME(nextafter, x, y);
        SAME(nextafterf, (float)x, (float)y);
        SAME(modf, x, &whole);
        SAME(lround, fmax(fmod(x, 1e18), -1e18));
        assert_true(split(x, &ours) == frexp(x, &glibcs) || isnan(x));
        assert_int_equal(ours, glibcs);
        if (divide(x, y, &ours) == remquo(x, y, &glibcs))
            assert_int_equal(ours % 8, glibcs % 8);
    }
}

int main(int argc, char **argv)
{
    effort = argc > 1 ? atoi(argv[1]) : 1;
    const struct CMUnitTest tests[] = {cmocka_unit_test(exact_functions_are_exact),
                                       cmocka_unit_test(real_functions_are_close),
                                       cmocka_unit_test(complex_functions_are_close),
                                       cmocka_unit_test(results_that_a_type_can_hold_are_exact),
                                       cmocka_unit_test(parts_of_numbers_are_glibcs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
