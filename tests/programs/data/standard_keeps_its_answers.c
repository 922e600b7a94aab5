/* Standard programs, whose answers differ from those of their sequential builds. */
// modes: sim gpu
#include <stdio.h>
#include <stdlib.h>

#define LOOP for (int i = 0; i < 4; i++)

typedef struct { double *u, *v; } grid;

static double *doubles(void) { return calloc(4, sizeof(double)); }

static void updates_and_swaps(void)
{
    grid g = {doubles(), doubles()};
#pragma acc data copyin(g, g.u[0:4], g.v[0:4])
    for (int step = 0; step < 3; step++) {
#pragma acc parallel loop present(g)
        LOOP g.v[i] = g.u[i] + 1;
        double *old = g.u;
        g.u = g.v;
        g.v = old;
#pragma acc update self(g)
        printf("%g ", g.u[0]);
#pragma acc update self(g.u[0:4])
        printf("%g\n", g.u[0]);
    }
}

static void trial_step_thrown_away(void)
{
    grid kept = {doubles()}, trial = {doubles()};
    double *p = trial.u;
#pragma acc enter data copyin(kept, p[0:4])
#pragma acc parallel loop copyin(trial, trial.u[0:4])
    LOOP trial.u[i] = 99;
    trial.u = kept.u;
    kept.u = p;
#pragma acc exit data delete(p[0:4])
    printf("%g\n", p[0]);
}

int main(void)
{
    updates_and_swaps();
    trial_step_thrown_away();
}
