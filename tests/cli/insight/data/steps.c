// A time loop that sends the same table in every step.
#include <stdio.h>
#include <stdlib.h>

struct cell { int n; double *flux; int **rows; };

int main(void)
{
    int count = 20000, size = 1 << 18;
    struct cell *cells = malloc(count * sizeof *cells);
    double *table = calloc(size, sizeof *table), source[1], scratch[2] = {0};
    for (int i = 0; i < count; i++) {
        cells[i] = (struct cell){16, calloc(16, sizeof(double)), malloc(4 * sizeof(int *))};
        for (int r = 0; r < 4; r++)
            cells[i].rows[r] = calloc(16, sizeof(int));
    }
    #pragma acc data copy(cells[0:count])
    for (int step = 0; step < 50; step++) {
        source[0] = step;
        #pragma acc parallel loop copyin(table[0:size], source)
        for (int i = 0; i < count; i++)
            cells[i].flux[0] += table[i] + cells[i].rows[1][2] + source[0];
        #pragma acc parallel loop async(1)
        for (int i = 0; i < count; i++)
            cells[i].flux[1] += 1;
        #pragma acc wait(1)
        #pragma acc serial copyin(scratch)
        scratch[step % 2] += 1;
    }
    printf("%g\n", cells[0].flux[0]);
}
