/* The host's later write wins in a named member, also once a library has had its address. */
#include <stdio.h>
#include <stdlib.h>

enum { N = 8 };
struct field { long *u, *w; };

static void library(long *x)
{
#pragma acc parallel loop deviceptr(x)
    for (int i = 0; i < N; i++)
        x[i] += 5;
}

int main(void)
{
    struct field *f = malloc(sizeof *f);
    *f = (struct field){calloc(N, sizeof(long)), calloc(N, sizeof(long))};
    long *u = f->u;
#pragma acc enter data copyin(u[0:N])
#pragma acc enter data copyin(f[0:1])
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
        f->u[i] += f->w[i] + 1;
#pragma acc host_data use_device(u)
    library(u);
    for (int i = 0; i < N; i++)
        u[i] = 100;
#pragma acc update device(f[0:1])
#pragma acc exit data copyout(f[0:1])
#pragma acc exit data copyout(u[0:N])
    printf("%ld\n", u[0]);
    free(f->w);
    free(f);
    free(u);
}
