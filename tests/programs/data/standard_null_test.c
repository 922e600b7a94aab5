// A kernel only tests a member for null. The program is standard, so its update passes over u.
// modes: sim gpu
#include <stdio.h>
#include <stdlib.h>

enum { N = 8 };
struct block {
    struct block *left;
    double dt, *u;
};

int main(void)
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
