// These programs are standard, so their updates of a struct pass over its named arrays.
// modes: sim gpu
#include <stdio.h>
#include <stdlib.h>

enum { N = 8 };
struct block {
    struct block *left;
    double dt, *u;
};

// The kernel only tests a member for null.
static void null_test(void)
{
    struct block blocks[2] = {{NULL, 1, NULL}, {blocks, 1, calloc(N, sizeof(double))}};
    struct block *p = &blocks[1];
#pragma acc data copyin(p[0:1]) copyin(p->u[0:N])
    for (int step = 0; step < 2; step++) {
#pragma acc parallel loop present(p[0:1])
        for (int i = 0; i < N; i++)
            p->u[i] += i == 0 && !p->left ? 0 : p->dt;
#pragma acc update self(p->u[0:N])
        p->u[1] *= 1000;
        printf("%g\n", p->u[1]);
#pragma acc update device(p[0:1])
    }
}

// The first kernel uses the member of another struct, before this one's is attached.
static void attached_late(void)
{
    struct block a = {NULL, 1, calloc(N, sizeof(double))}, b = {NULL, 1, calloc(N, sizeof(double))};
#pragma acc enter data copyin(a, b)
#pragma acc enter data copyin(a.u[0:N])
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
        a.u[i] += a.dt;
#pragma acc enter data copyin(b.u[0:N])
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
        b.u[i] += a.u[i] + b.dt;
    b.u[1] = b.dt = 7;
#pragma acc update device(b)
#pragma acc exit data copyout(b.u[0:N]) delete(a.u[0:N], a, b)
    printf("%g\n", b.u[1]);
}

int main(void)
{
    null_test();
    attached_late();
}
