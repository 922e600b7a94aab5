// A helper's copyout of a member's array, of which it writes the interior. Its caller has copied the
// struct, so the edges must stay as they are.
#include <stdio.h>
#include <stdlib.h>

enum { N = 8 };
struct grid { double *u, *v; };
struct model { int steps; struct grid *grid; };

static void smooth(const double *u, double *v)
{
    #pragma acc parallel loop copyin(u[0:N]) copyout(v[0:N])
    for (int i = 1; i < N - 1; i++) v[i] = u[i - 1] + u[i + 1];
}

static void smooth_members(struct model *m)
{
    #pragma acc parallel loop copyout(m->grid->v[0:N])
    for (int i = 1; i < N - 1; i++) m->grid->v[i] = 3 * m->grid->u[i];
}

// Its copy back is still on the queue when the next kernel needs the member.
static void bump_queued(double *u)
{
    #pragma acc parallel loop copy(u[0:N]) async(1)
    for (int i = 0; i < N; i++) u[i] += 1;
}

int main(void)
{
    struct grid g = {malloc(N * sizeof(double)), malloc(N * sizeof(double))};
    struct model m = {1, &g};
    for (int i = 0; i < N; i++) g.u[i] = 1, g.v[i] = 7;
    #pragma acc data copy(g)
    smooth(g.u, g.v);
    printf("%g %g\n", g.v[0], g.v[3]);
    #pragma acc enter data copyin(m)
    smooth_members(&m);
    #pragma acc exit data copyout(m)
    printf("%g %g\n", g.v[N - 1], g.v[3]);
    #pragma acc data copy(g)
    {
        bump_queued(g.u);
        #pragma acc parallel loop async(1)
        for (int i = 0; i < N; i++) g.v[i] = g.u[i];
        #pragma acc wait
    }
    printf("%g\n", g.v[3]);
    return 0;
}
