#include <stdio.h>
struct cell {
    int n;
    double *flux, *guessed, *cursor, *buffer, *table;
    int **rows;
    char *label;
    FILE *log;
#pragma rootball shape(flux[0 : n]) alias(cursor) deviceptr(buffer) exclude(log) input(table)
};

static double twice(double x) { return 2 * x; }

void step(struct cell *cells, int count, double *out)
{
#pragma acc parallel loop gang copy(cells[0 : count])
    for (int i = 0; i < count; i++) {
#pragma acc loop vector
        for (int j = 0; j < cells[i].n; j++)
            cells[i].flux[j] = twice(cells[i].guessed[j]) + cells[i].rows[0][j] + out[i];
    }
}
