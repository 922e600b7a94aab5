// A time loop that swaps pointers inside a data region, with other pragmas between
// directive and loop, a device pointer under host_data, and a struct passed by value.
#include <stdio.h>
#include <stdlib.h>

typedef double vec3[3];
typedef struct { int n, m; double **restrict u, **restrict next; vec3 *wind; } plane;
typedef struct walk { plane *levels[2]; const int *order; } site;

static const int order[2] = {1, 0};

static double **table(int n, int m)
{
    double **rows = malloc(n * sizeof *rows), *block = calloc(n * m, sizeof *block);
    for (int i = 0; i < n; i++)
        rows[i] = block + i * m;
    return rows;
}

static inline void never_called(plane *p)
{
#pragma acc update device(p->u[0:p->n][0:p->m])
    (void)p;
}

static double probe(plane p, const int *which)
{
    double value;
#pragma acc data copy(which[0:2])
#pragma acc kernels
    value = p.u[which[0]][1];
    return value;
}

static int relax(plane *p, int steps)
{
    double **u = p->u, **next = p->next, **swap;
    int i, j;
#pragma acc data copy(p[0:1])
    {
        for (int t = 0; t < steps; t++) {
#pragma acc kernels loop independent private(j)
            for (i = 1; i < p->n - 1; i++) {
#pragma GCC unroll 2
                for (j = 1; j < p->m - 1; j++)
                    next[i][j] = (u[i - 1][j] + u[i][j - 1]) / 2 + p->wind[i][2];
            }
            swap = u, u = next, next = swap;
        }
        double *row = u[1];
#pragma acc host_data use_device(row)
        {
#pragma acc parallel loop deviceptr(row)
            for (j = 0; j < 2; j++)
                row[j] += 10;
        }
    }
    return steps;
}

int main(void)
{
    plane p = {4, 5, table(4, 5), table(4, 5), calloc(4, sizeof(vec3))};
    site s = {{&p, NULL}, order};
    p.wind[1][2] = 8;
    relax(s.levels[0], 4);
#pragma acc parallel loop
    for (int k = 0; k < 2; k++)
        if (s.levels[s.order[k]])
            s.levels[s.order[k]]->u[2][2] += 100;
    printf("%g %g\n", p.u[2][2], probe(p, order));
    return 0;
}
