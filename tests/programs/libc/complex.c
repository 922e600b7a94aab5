// Every function of <complex.h>, and its operators, in a kernel and on the host.
#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

#define FUNCTIONS(F) \
    F(cabs, z) F(carg, z) F(conj, z) F(cproj, z) F(creal, z) F(cimag, z) F(cexp, z) F(clog, z) F(csqrt, z) F(cpow, z, w) \
    F(csin, z) F(ccos, z) F(ctan, z) F(csinh, z) F(ccosh, z) F(ctanh, z) \
    F(casin, z) F(cacos, z) F(catan, z) F(casinh, z) F(cacosh, z) F(catanh, z)
#define NAME(name, ...) #name,
static const char *const names[] = {FUNCTIONS(NAME) "product", "quotient", "infinite product", "quotient by zero", "large quotient"};
enum { ROWS = sizeof names / sizeof *names, TRIALS = 500 };

#define EVALUATE(function, type, CALL, largest) \
    static void function(double complex *out, type complex z, type complex w) \
    { \
        FUNCTIONS(CALL) \
        *out++ = z * w; \
        *out++ = z / w; \
        type complex endless = __builtin_complex((type)INFINITY, (type)NAN) * w; \
        *out++ = isinf(creal(endless)) || isinf(cimag(endless)); \
        *out++ = isinf(creal(z / (w - w))) != 0; \
        *out++ = (z * (largest / 16)) / (w * (largest / 16)); \
    }
#define OF_DOUBLES(name, ...) *out++ = name(__VA_ARGS__);
#define OF_FLOATS(name, ...) *out++ = name##f(__VA_ARGS__);
EVALUATE(doubles, double, OF_DOUBLES, DBL_MAX)
EVALUATE(floats, float, OF_FLOATS, FLT_MAX)

static double complex zs[TRIALS + 1], got[TRIALS][2][ROWS];

int main(void)
{
    for (int i = 0; i <= TRIALS; i++)
        zs[i] = CMPLX(3 * sin(i + 1), i % 10 ? 2 * cos(7 * i) : i % 20 ? 0.0 : -0.0);
#pragma acc parallel loop copyin(zs) copyout(got)
    for (int i = 0; i < TRIALS; i++) {
        doubles(got[i][0], zs[i], zs[i + 1]);
        floats(got[i][1], zs[i], zs[i + 1]);
    }

    for (int i = 0; i < TRIALS; i++) {
        double complex right[2][ROWS];
        doubles(right[0], zs[i], zs[i + 1]);
        floats(right[1], zs[i], zs[i + 1]);
        for (int single = 0; single < 2; single++)
            for (int r = 0; r < ROWS; r++)
                if (!(cabs(got[i][single][r] - right[single][r]) <= 32 * (single ? FLT_EPSILON : DBL_EPSILON) * cabs(right[single][r])))
                    printf("%s%s differs in trial %d\n", names[r], single ? " of floats" : "", i);
    }
    puts("done");
}
