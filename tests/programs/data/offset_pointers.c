// Pointers that lie a constant way before their arrays, in the middle of other data.
#include <stdio.h>
#include <stdlib.h>

struct years { int *before, *rain, *sun, *wind; };
struct vector { long n; double *v; };

static int winds[10];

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
    return 0;
}
