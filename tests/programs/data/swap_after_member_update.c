/* An update of single members cuts a struct's record in the table. Its swaps are still followed. */
#include <stdio.h>
#include <stdlib.h>

struct field { int n; long *u, *w; };

int main(void)
{
    struct field *f = malloc(sizeof *f), **table = malloc(sizeof *table);
    *f = (struct field){4, calloc(4, sizeof(long)), calloc(4, sizeof(long))};
#pragma acc enter data copyin(f[0:1])
#pragma acc parallel loop
    for (int i = 0; i < f->n; i++)
        f->u[i] += f->w[i] + 1;
#pragma acc update self(f->u, f->w)
    long *old = f->u;
    f->u = f->w;
    f->w = old;
    table[0] = f;
#pragma acc parallel loop copy(table[0:1])
    for (int i = 0; i < 4; i++)
        table[0]->w[i] += 10;
#pragma acc exit data copyout(f[0:1])
    printf("%ld %ld\n", f->u[0], f->w[0]);
    free(f->u);
    free(f->w);
    free(f);
    free(table);
}
