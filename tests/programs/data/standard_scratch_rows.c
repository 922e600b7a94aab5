// A standard program sends its rows or members one at a time, and uses them as scratch space.
// modes: sim gpu
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 4, N = 8 };
struct block {
    double *u;
};

static double *ramp(double first)
{
    double *values = malloc(N * sizeof *values);
    for (int i = 0; i < N; i++)
        values[i] = first + i;
    return values;
}

int main(void)
{
    double **table = malloc(ROWS * sizeof *table), sum = 0;
    struct block blocks[ROWS];
    for (int k = 0; k < ROWS; k++)
        table[k] = ramp(k), blocks[k].u = ramp(10 * k);
#pragma acc data copyin(table[0:ROWS])
    for (int k = 0; k < ROWS; k++) {
#pragma acc parallel loop copyin(table[k][0:N]) reduction(+:sum)
        for (int i = 0; i < N; i++)
            sum += table[k][i] *= 2;
    }
#pragma acc data copyin(blocks)
    for (int pass = 0; pass < 2 * ROWS; pass++) {
        const int k = pass % ROWS;
#pragma acc enter data copyin(blocks[k].u[0:N])
#pragma acc parallel loop reduction(+:sum)
        for (int i = 0; i < N; i++)
            sum += blocks[k].u[i] *= 2;
#pragma acc exit data delete(blocks[k].u[0:N])
    }
    printf("%g\n", sum);
    for (int k = 0; k < ROWS; k++)
        printf("%g %g\n", table[k][1], blocks[k].u[1]);
}
