// The host overwrites what kernels stored, and then resets, reallocates or sends a part.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct matrix {
    double *data, **rows;
};
struct list {
    double *u;
    int n;
};
struct patch {
    double *cells;
};

static void reset_under_rows(void)
{
    struct matrix m = {calloc(16, sizeof(double)), malloc(4 * sizeof(double *))};
    double sum = 0;
    for (int k = 0; k < 4; k++)
        m.rows[k] = m.data + 4 * k;
#pragma acc data copy(m)
    for (int step = 0; step < 3; step++) {
        memset(m.data, 0, 16 * sizeof(double));
#pragma acc update device(m.data)
#pragma acc parallel loop reduction(+:sum)
        for (int k = 0; k < 4; k++)
            sum += m.rows[k][1] += 1 + m.data[4 * k];
    }
    printf("%g\n", sum);
}

static void write_then_grow(void)
{
    struct list list = {calloc(8, sizeof(double)), 8};
#pragma acc data copy(list)
    for (int step = 1; step < 4; step++) {
#pragma acc parallel loop
        for (int i = 0; i < list.n; i++)
            list.u[i] += 1;
        list.u[0] = -step;
        list.u = realloc(list.u, (size_t)(list.n + 1) * sizeof(double));
        list.u[list.n++] = 0;
#pragma acc update device(list)
    }
    printf("%g %g\n", list.u[0], list.u[1]);
}

static void one_patch_with_ghosts(void)
{
    double *pool = calloc(40, sizeof *pool);
    struct patch patches[2] = {{pool + 2}, {pool + 22}};
#pragma acc data copy(patches)
    for (int step = 0; step < 3; step++) {
#pragma acc parallel loop
        for (int k = 0; k < 2; k++)
            for (int i = -2; i < 18; i++)
                patches[k].cells[i] += 1;
        for (int i = -2; i < 18; i++)
            patches[0].cells[i] = 100 + step;
#pragma acc update device(patches[0])
    }
    printf("%g %g %g\n", pool[2], pool[19], pool[20]);
}

int main(void)
{
    reset_under_rows();
    write_then_grow();
    one_patch_with_ghosts();
}
