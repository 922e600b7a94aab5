// The host swaps a followed pointer with one that is left to the program, and then a kernel moves
// whole structs. Both pointers must come back.
#include <stdio.h>
#include <stdlib.h>

typedef struct { long *u, *v; } cell;

static void add_scaled(cell *c)
{
    long *p = c->v;
    #pragma acc parallel loop copy(p[0:4])
    for (int i = 0; i < 4; i++) p[i] *= 2;
    #pragma acc parallel loop
    for (int i = 0; i < 4; i++) c->v[i] += c->u[i];
}

static void exchange(int n)
{
    cell *c = malloc(n * sizeof *c);
    for (int k = 0; k < n; k++) {
        c[k] = (cell){calloc(4, sizeof(long)), calloc(4, sizeof(long))};
        c[k].u[0] = k;
        c[k].v[0] = 10000 + k;
    }
    #pragma acc data copy(c[0:n])
    {
        #pragma acc serial
        c[0].u[1]++;
        long *old = c[n - 1].u;
        c[n - 1].u = c[n - 1].v;
        c[n - 1].v = old;
        #pragma acc serial
        { cell first = c[0]; c[0] = c[n - 1]; c[n - 1] = first; }
    }
    add_scaled(c);
    printf("%ld %ld %ld\n", c[0].u[0], c[0].v[0], c[n - 1].u[1]);
}

int main(void)
{
    exchange(2);
    exchange(3000);
    return 0;
}
