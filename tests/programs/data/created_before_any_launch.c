/* A routine's clause names an array that an update has only just brought, so no launch has yet
 * given it marks. Its stores are the struct's all the same. */
#include <stdio.h>
#include <stdlib.h>

enum { N = 8 };
typedef struct { double *u, *weights; } field;

static void fill(double *values, double value)
{
    #pragma acc parallel loop create(values[0:N])
    for (int i = 0; i < N; i++)
        values[i] = value;
}

int main(void)
{
    field f = {calloc(N, sizeof(double)), calloc(N, sizeof(double))};
    #pragma acc data copy(f)
    {
        #pragma acc parallel loop
        for (int i = 0; i < N; i++)
            f.u[i] = f.weights[i] += 1;
        #pragma acc update self(f)
        free(f.u);
        f.u = calloc(N, sizeof(double));
        #pragma acc update device(f)
        fill(f.u, 9);
    }
    printf("%g\n", f.u[3]);
}
