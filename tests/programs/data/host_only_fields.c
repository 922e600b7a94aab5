// A struct's fields that only the host uses keep their values when the struct comes back.
#include <stdio.h>
#include <stdlib.h>

enum { N = 8 };
struct run {
    double *u;
    int steps, overflows; // the second is the kernels'
    double time, sum;
};

struct runs {
    struct run *list;
};

static void carried_struct(void)
{
    struct runs runs = {calloc(2, sizeof(struct run))};
    struct run *run = &runs.list[1];
    run->u = calloc(N, sizeof(double));
#pragma acc data copy(runs)
    {
#pragma acc serial
        runs.list[1].overflows = ++runs.list[1].u[0];
        run->steps++;
#pragma acc update self(run[0:1])
        printf("%d %d %g\n", run->steps, run->overflows, run->u[0]);
    }
}

int main(void)
{
    carried_struct();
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
