/* A helper's clause names the source, but the kernel gets it by inference. So this is no standard
 * program, and its update is deep. */
#include <stdio.h>
#include <stdlib.h>

enum { N = 8 };
struct field { double *u, *source; };

static double norm(const double *x)
{
    double sum = 0;
#pragma acc parallel loop copyin(x[0:N]) reduction(+:sum)
    for (int i = 0; i < N; i++)
        sum += x[i] * x[i];
    return sum;
}

int main(void)
{
    struct field f = {calloc(N, sizeof(double)), calloc(N, sizeof(double))};
    for (int i = 0; i < N; i++)
        f.source[i] = i;
    printf("%g\n", norm(f.source));
#pragma acc data copy(f, f.u[0:N])
    for (int step = 0; step < 3; step++) {
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            f.u[i] += f.source[i];
#pragma acc update self(f)
        printf("%g\n", f.u[1]);
    }
    free(f.u);
    free(f.source);
}
