// The style of a Fortran port: everything global, some of it in declare, set up in one function
// and used in others.
#include <stdio.h>
#include <stdlib.h>

int n = 6;
double **u, *rhs, gain = 2;
double table[4] = {1, 2, 3, 4};
float *history;
struct { int steps; double *dt; } control;
#pragma acc declare create(gain, history) copyin(table)

#pragma acc routine seq
static double source(int i) { return gain * table[i % 4] + history[i]; }

static void setup(void)
{
    u = malloc(n * sizeof *u);
    rhs = calloc(n, sizeof *rhs);
    history = calloc(n, sizeof *history);
    control.dt = calloc(control.steps = 2, sizeof(double));
    for (int i = 0; i < n; i++) {
        u[i] = calloc(n, sizeof **u);
        history[i] = i;
        control.dt[i % 2] = 0.5;
    }
    gain = 3;
#pragma acc update device(gain)
#pragma acc enter data copyin(u[0:n][0:n], history[0:n], control) create(rhs[0:n])
}

static void step(int t)
{
    double work[6];
#pragma acc declare create(work)
#pragma acc parallel loop present(rhs) async(1)
    for (int i = 0; i < n; i++)
        work[i] = rhs[i] = source(i);
#pragma acc kernels loop independent present(u) wait(1) async(2)
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            u[i][j] += control.dt[t] * (rhs[j] + work[i]);
#pragma acc wait
}

int main(void)
{
    setup();
    for (int t = 0; t < control.steps; t++)
        step(t);
#pragma acc update host(u[n - 1][0:n])
    printf("%g %g\n", u[n - 1][0], u[n - 1][n - 1]);
#pragma acc exit data delete(u[0:n][0:n], rhs, control, history[0:n])
    return 0;
}
