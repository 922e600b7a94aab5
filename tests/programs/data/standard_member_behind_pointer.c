// A standard program attaches a member behind a pointer, and leaves the same member of the root alone.
// modes: sim gpu
#include <stdio.h>
#include <stdlib.h>

enum { N = 8 };
struct field {
    double *u;
};
struct model {
    struct field unused, *used;
};

int main(void)
{
    struct field input = {calloc(N, sizeof(double))}, scratch = {calloc(N, sizeof(double))};
    struct model model = {{calloc(N, sizeof(double))}, &scratch};
#pragma acc enter data copyin(model)
#pragma acc enter data copyin(model.used[0:1], input, input.u[0:N])
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
        input.u[i] += 1;
#pragma acc enter data copyin(model.used->u[0:N])
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
        model.used->u[i] += input.u[i];
#pragma acc exit data delete(model.used->u[0:N])
    printf("%g\n", scratch.u[3]);
}
