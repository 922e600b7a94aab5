// Only a kernel's stores in b show that the program relies on inference, so that a's swap is followed.
// modes: sim gpu
#include <stdio.h>
#include <stdlib.h>

enum { N = 8 };
struct field {
    double *u, *v;
};

static void step(struct field *f)
{
#pragma acc parallel loop present(f[0:1])
    for (int i = 0; i < N; i++)
        f->v[i] = f->u[i] + 1;
}

static void swap(struct field *f)
{
    double *old = f->u;
    f->u = f->v;
    f->v = old;
}

int main(void)
{
    struct field a = {calloc(N, sizeof(double)), calloc(N, sizeof(double))};
    struct field b = {calloc(N, sizeof(double)), calloc(N, sizeof(double))};
#pragma acc data copy(a)
#pragma acc data copy(a.u[0:N], a.v[0:N])
#pragma acc data copy(b)
    {
        step(&a);
        step(&b);
        swap(&a);
        step(&a);
        swap(&a);
    }
    printf("%g %g\n", a.u[0], b.v[0]);
}
