// A routine fetches an array only if it is on the device, where inference has put it.
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 8 };
struct field {
    double *u;
};

static double last_of(double *values)
{
    if (acc_is_present(values, N * sizeof *values)) {
#pragma acc update self(values[0:N])
    }
    return values[N - 1];
}

int main(void)
{
    double *pool = calloc(2 * N, sizeof *pool);
    struct field field = {pool};
#pragma acc data copyin(field)
    {
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            field.u[i] = i;
        printf("%g\n", last_of(field.u));
        // This came along by chance.
        printf("%d\n", acc_is_present(pool + N, N * sizeof *pool));
    }
    printf("%d\n", acc_is_present(pool, N * sizeof *pool));
}
