// Each step's coefficients reach a queued kernel in a struct that is gone before the kernel runs.
#include <stdio.h>

struct coefficients { double offset, factor; };

__attribute__((noinline)) static void stage(double *u, struct coefficients c)
{
    #pragma acc parallel loop present(u[0:8]) async(1)
    for (int i = 0; i < 8; i++) u[i] = u[i] * c.factor + c.offset;
}

int main(void)
{
    double u[8] = {0};
    #pragma acc data copy(u)
    {
        for (int t = 0; t < 4; t++) stage(u, (struct coefficients){t, 2});
        #pragma acc wait
    }
    printf("%g\n", u[3]);
    return 0;
}
