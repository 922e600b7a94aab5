/* The program's only update names bare members, one of which leads to a named array. */
#include <stdio.h>
#include <stdlib.h>

struct field { int n; long *u, *w; };

static void show(struct field *f)
{
#pragma acc update self(f->u, f->w)
    printf("%ld %ld\n", f->u[0], f->w[0]);
}

int main(void)
{
    struct field *f = malloc(sizeof *f);
    *f = (struct field){4, calloc(4, sizeof(long)), calloc(4, sizeof(long))};
#pragma acc enter data copyin(f[0:1])
#pragma acc enter data copyin(f->u[0:4])
#pragma acc parallel loop
    for (int i = 0; i < f->n; i++)
        f->u[i] = f->w[i] + 1;
    show(f);
#pragma acc exit data delete(f->u[0:4])
#pragma acc exit data delete(f[0:1])
    free(f->u);
    free(f->w);
    free(f);
}
