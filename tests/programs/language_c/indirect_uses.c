/* Members that reach a kernel through an out-parameter, a function pointer or their neighbour, in
 * a struct that two functions enter and exit by a bare parameter; then a firstprivate copy of it. */
#include <stdio.h>
#include <stdlib.h>

struct state { double *handed_out; int n; double *called; int m; double *x, *y, *z; };

static void get(struct state *s, double **out) { *out = s->handed_out; }

static void twice(double *v)
{
#pragma acc serial present(v[0:1])
    v[0] *= 2;
}

static void enter(struct state *s)
{
#pragma acc enter data copyin(s)
}

static void leave(int unused, struct state *s)
{
    (void)unused;
#pragma acc exit data copyout(s)
}

static double *one(double value)
{
    double *p = malloc(sizeof *p);
    *p = value;
    return p;
}

static void (*steps[])(double *) = {twice};

int main(void)
{
    struct state *s = malloc(sizeof *s);
    *s = (struct state){one(1), 1, one(2), 1, one(3), one(4), one(5)};
    enter(s);
    double *p;
    get(s, &p);
    steps[0](s->called);
#pragma acc parallel loop default(present)
    for (int d = 0; d < 3; d++)
        (&s->x)[d][0] += p[0];
    leave(0, s);
    struct state copy = *s;
#pragma acc serial firstprivate(copy)
    copy.z[0] += copy.n++;
    printf("%g %g\n", *s->called, *s->z);
}
