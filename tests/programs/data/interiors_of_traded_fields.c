// Two structs trade their arrays, and later kernels store again in most of what the first one did.
#include <stdio.h>
#include <stdlib.h>

enum { N = 24 };
struct field {
    double *u;
};

int main(void)
{
    struct field a = {calloc(N, sizeof(double))}, b = {calloc(N, sizeof(double))};
#pragma acc data copy(a, b)
    {
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            a.u[i] = 1, b.u[i] = 2;
        for (int step = 0; step < 3; step++) {
#pragma acc parallel loop
            for (int i = 1; i < N - 1; i++)
                b.u[i] = a.u[i] + 10;
            double *old = b.u;
            b.u = a.u;
            a.u = old;
        }
    }
    printf("%g %g %g %g\n", a.u[0], a.u[1], b.u[0], b.u[1]);
}
