// A standard program enters a table, and names one of its rows through another pointer.
// modes: sim gpu
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    double **table = malloc(2 * sizeof *table), sum = 0;
    for (int k = 0; k < 2; k++)
        table[k] = calloc(8, sizeof **table);
    double *row = table[1];
#pragma acc enter data copyin(table[0:2])
#pragma acc parallel loop copyin(row[0:8]) reduction(+:sum)
    for (int i = 0; i < 8; i++)
        sum += row[i] += i;
#pragma acc exit data delete(table[0:2])
    printf("%g %g\n", sum, row[7]);
}
