// Inside a struct's deep copy, routines name its data as if it were present already.
// modes: sim gpu
#include <stdio.h>
#include <stdlib.h>

enum { N = 8 };
struct grid { double *u, *v; };
struct model { struct grid *grid; };

static void bump_entered(double *u)
{
    #pragma acc enter data copyin(u[0:N])
    #pragma acc parallel loop
    for (int i = 0; i < N; i++) u[i] += 1;
    #pragma acc exit data delete(u[0:N])
}

static void bump_fetched(double *u)
{
    #pragma acc data copyin(u[0:N])
    {
        #pragma acc parallel loop
        for (int i = 0; i < N; i++) u[i] += 1;
        #pragma acc update self(u[0:N])
        u[0] = -1;
    }
}

static void bump_copied_in(double *u)
{
    #pragma acc parallel loop copyin(u[0:N])
    for (int i = 0; i < N; i++) u[i] += 1;
}

static void bump_created(double *u)
{
    #pragma acc parallel loop create(u[0:N])
    for (int i = 0; i < N; i++) u[i] += 1;
}

static void set_interior(double *u)
{
    #pragma acc data copyout(u[0:N])
    #pragma acc parallel loop
    for (int i = 1; i < N - 1; i++) u[i] = 9;
}

static void sum(struct grid *g)
{
    #pragma acc parallel loop
    for (int i = 0; i < N; i++) g->v[i] += g->u[i];
}

static struct grid make(void)
{
    struct grid g = {calloc(N, sizeof *g.u), calloc(N, sizeof *g.v)};
    for (int i = 0; i < N; i++) g.u[i] = 3;
    return g;
}

#define TRY(steps) { \
    struct grid g = make(); \
    _Pragma("acc data copy(g)") { steps; } \
    printf("%s: %g %g %g\n", #steps, g.u[0], g.u[3], g.v[3]); }

static void bump_struct(struct grid *p)
{
    #pragma acc parallel loop copyin(p[0:1])
    for (int i = 0; i < N; i++) p->u[i] += 1;
}

static void behind_a_member(void)
{
    struct grid g = make();
    struct model m = {&g};
    #pragma acc data copy(m)
    {
        bump_struct(m.grid);
        #pragma acc parallel loop
        for (int i = 0; i < N; i++) m.grid->v[i] = m.grid->u[i];
    }
    printf("struct: %g %g\n", g.u[3], g.v[3]);
}

int main(void)
{
    TRY(sum(&g); bump_entered(g.u); sum(&g))
    TRY(sum(&g); bump_entered(g.u); bump_entered(g.u))
    TRY(sum(&g); bump_fetched(g.u))
    TRY(bump_copied_in(g.u); bump_created(g.u); sum(&g))
    TRY(set_interior(g.u); sum(&g))
    behind_a_member();
    return 0;
}
