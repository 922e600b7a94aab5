// Pointers that lie a constant way before their arrays, in the middle of other data.
#include <stdio.h>
#include <stdlib.h>

struct years { int *before, *rain, *sun, *wind; };
struct vector { long n; double *v; };

static int winds[10];

static long first[16], second[16], third[16];

static void add_from(long *values, int lowest, int count)
{
    #pragma acc parallel loop
    for (int i = lowest; i < lowest + count; i++)
        values[i] += i;
}

static void as_bare_pointers(void)
{
    long *const arrays[] = {first, second, third};
    for (int k = 0; k < 6; k++) {
        #pragma acc data copy(first, second, third) if(k < 3)
        add_from(arrays[k % 3] - 1, 1, 16);
    }
    printf("%ld %ld %ld\n", first[15], second[15], third[15]);

    // The members land in the blocks before their own.
    long *before = calloc(64, sizeof(long)), *a = calloc(64, sizeof(long)), *b = calloc(64, sizeof(long));
    struct patch {
        long *u;
        #pragma acc shape(u[20:64])
    } patch = {a - 20};
    long *named = b - 20;
    #pragma acc enter data copyin(before[0:64], patch, named[20:64])
    add_from(patch.u, 20, 64);
    add_from(named, 20, 64);
    #pragma acc exit data copyout(before[0:64], patch, named[20:64])
    printf("%ld %ld %ld\n", before[63], a[63], b[63]);
}

int main(void)
{
    struct years s = {calloc(64, sizeof(int))};
    s.rain = (int *)calloc(10, sizeof(int)) - 40;
    s.sun = (int *)calloc(10, sizeof(int)) - 200;
    s.wind = winds - 30;
    #pragma acc parallel loop copy(s)
    for (int i = 0; i < 10; i++)
        s.before[i] = s.rain[40 + i] = s.sun[200 + i] = s.wind[30 + i] = i;
    printf("%d %d %d %d\n", s.before[9], s.rain[49], s.sun[209], winds[9]);

    // One block holds a struct and then its elements, which count from 1.
    struct vector *x = calloc(1, sizeof *x + 4 * sizeof(double));
    *x = (struct vector){4, (double *)(x + 1) - 1};
    #pragma acc parallel loop copy(x[0:1])
    for (int i = 1; i <= x->n; i++)
        x->v[i] = i;
    printf("%g %g\n", x->v[1], x->v[4]);
    as_bare_pointers();
    return 0;
}
