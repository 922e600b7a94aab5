/* Pointers into a present pool that no member has: a view that only the host reads, and a block
 * from an allocator that also hands out old ones. */
#include <stdio.h>
#include <stdlib.h>

enum { N = 4 };
struct field { double *u; };
struct view { double *first; int n; };

static double *pool, *spare;
static int used;

static double *take(void)
{
    double *old = spare;
    spare = NULL;
    if (old)
        return old;
    return pool + N * used++;
}

static void show(struct view view)
{
#pragma acc data copyin(view)
    {
#pragma acc update self(view)
        for (int i = 0; i < view.n; i++)
            printf("%g%c", view.first[i], i + 1 < view.n ? ' ' : '\n');
    }
}

static void advance(struct field *f)
{
    double *next = take();
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
        next[i] = f->u[i] + i;
#pragma acc update self(f[0:1])
    spare = f->u;
    f->u = next;
#pragma acc update device(f[0:1])
}

int main(void)
{
    pool = calloc(4 * N, sizeof *pool);
    struct field a = {take()}, b;
    b.u = take();
#pragma acc data copy(a, b)
    {
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            a.u[i] = b.u[i] = i + 1;
        show((struct view){b.u + 1, 2});
        for (int step = 0; step < 3; step++)
            advance(&a);
    }
    printf("%g %g\n", a.u[3], b.u[3]);
    free(pool);
}
