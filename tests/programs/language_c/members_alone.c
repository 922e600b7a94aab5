// Clauses that name only members, with the struct itself in none; and host_data on a member and
// on an array.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _OPENACC
#include <openacc.h>
#else
#define acc_memcpy_from_device memcpy
#endif

struct csr { int rows; int *start; double *value; double norm[2]; };

static void show(const double *values, int n)
{
#pragma acc update self(values[0:n])
    printf("%g\n", values[n - 1]);
}

int main(void)
{
    struct csr a = {3, calloc(4, sizeof(int)), calloc(6, sizeof(double)), {0, 0}}, *p = &a;
    double copy[6], edge[2] = {1, 2}, seen[2];
    for (int i = 0; i < 4; i++)
        a.start[i] = 2 * i;
#pragma acc data copyin(p->start[0:4], edge) create(p->value[0:6])
    {
#pragma acc parallel loop
        for (int r = 0; r < p->rows; r++)
            for (int k = p->start[r]; k < p->start[r + 1]; k++)
                p->value[k] = r + k * edge[1];
#pragma acc serial copy(a.norm[0:2])
        edge[0] = a.norm[1] = a.value[5] + a.rows;
#pragma acc host_data use_device(p->value, edge)
        {
            acc_memcpy_from_device(copy, p->value, p->start[3] * sizeof *p->value);
            acc_memcpy_from_device(seen, edge, sizeof edge);
        }
        show(a.value, 6);
    }
    printf("%g %g %g %g\n", copy[4], seen[0], seen[1], a.norm[1]);
    return 0;
}
