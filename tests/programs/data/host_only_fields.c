// A struct's fields that only the host uses keep their values when the struct comes back.
#include <stdio.h>
#include <stdlib.h>

enum { N = 8 };
struct run {
    double *u;
    int steps, overflows; // the second is the kernels'
    double time, sum;
};

int main(void)
{
    struct run run = {calloc(N, sizeof(double))};
#pragma acc data copy(run)
    for (int k = 0; k < 4; k++) {
        run.steps++;
#pragma acc parallel loop reduction(+ : run.sum)
        for (int i = 0; i < N; i++)
            run.sum += ++run.u[i];
#pragma acc serial
        run.overflows += run.u[0] > 1;
        run.time += 0.5;
        if (k == 1) {
#pragma acc update self(run)
            printf("%d %d %g %g\n", run.steps, run.overflows, run.time, run.sum);
        }
    }
    printf("%d %d %g %g\n", run.steps, run.overflows, run.time, run.sum);
}
