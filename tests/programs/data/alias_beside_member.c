/* A standard program. Kernels use one field by its member and the other by a plain pointer, so an
 * update of that struct brings its norm, and leaves the host's array as it is. */
// modes: sim gpu
#include <stdio.h>
#include <stdlib.h>

enum { N = 64 };
typedef struct { double norm, *u; } field;

int main(void)
{
    field source = {0, calloc(N, sizeof(double))}, state = {0, calloc(N, sizeof(double))};
    double *u = state.u;
    #pragma acc data copyin(u[0:N], state, source, source.u[0:N])
    {
        #pragma acc parallel loop
        for (int i = 0; i < N; i++)
            u[i] += source.u[i] + 1;
        #pragma acc serial
        for (int i = 0; i < N; i++)
            state.norm += u[i];
        #pragma acc update self(state)
    }
    printf("norm %g, initial value %g\n", state.norm, state.u[0]);
}
