// A buffer that was swapped out of a present struct is filled by the host, and sent by a clause.
#include <stdio.h>
#include <stdlib.h>

enum { N = 8 };
struct field {
    double *u;
};

int main(void)
{
    struct field field = {calloc(N, sizeof(double))};
    double *spare = calloc(N, sizeof *spare);
#pragma acc data copy(field)
    for (int step = 1; step <= 4; step++) {
        for (int i = 0; i < N; i++)
            spare[i] = step * (i + 1);
#pragma acc parallel loop copyin(spare[0:N])
        for (int i = 0; i < N; i++)
            field.u[i] += spare[i];
#pragma acc parallel loop copyout(spare[0:N])
        for (int i = 0; i < N; i++)
            spare[i] = 2 * field.u[N - 1 - i];
        double *old = field.u;
        field.u = spare;
        spare = old;
    }
    printf("%g %g\n", field.u[0], field.u[N - 1]);
}
