/* The host points a member that a clause attached at other data, and updates the struct. */
#include <stdio.h>
#include <stdlib.h>

enum { N = 8 };
typedef struct { double *cur, *next; } pair;
typedef struct { double *u, *forcing; } model;

static double *filled(double value)
{
    double *values = malloc(N * sizeof *values);
    for (int i = 0; i < N; i++)
        values[i] = value;
    return values;
}

static void swapped(int steps)
{
    pair p = {filled(0), filled(0)};
    #pragma acc data copy(p) create(p.next[0:N])
    for (int step = 0; step < steps; step++) {
        #pragma acc parallel loop
        for (int i = 0; i < N; i++)
            p.next[i] = p.cur[N - 1 - i] + 1;
        #pragma acc update self(p)
        double *old = p.cur;
        p.cur = p.next;
        p.next = old;
        #pragma acc update device(p)
        #pragma acc parallel loop
        for (int i = 0; i < N; i++)
            p.cur[i] *= 2;
    }
    printf("swapped %g\n", p.cur[3]);
}

static void replaced(void)
{
    model m = {filled(0), filled(1)};
    #pragma acc data copy(m) copyin(m.forcing[0:N])
    for (int step = 1; step <= 3; step++) {
        #pragma acc parallel loop
        for (int i = 0; i < N; i++)
            m.u[i] += m.forcing[i];
        #pragma acc update self(m)
        m.forcing = filled(10 * step);
        #pragma acc update device(m)
    }
    printf("replaced %g\n", m.u[3]);
}

int main(void)
{
    for (int steps = 1; steps <= 4; steps++)
        swapped(steps);
    replaced();
}
