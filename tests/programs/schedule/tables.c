// Loops over row tables, which only a launch can find independent. Some tables share rows.
// modes: sim multicore gpu
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 9, COLUMNS = 150 };
struct cell { int n; int *flux; };

#define TWICE(name, parameters, ...) \
    static void name parameters { _Pragma("acc kernels") __VA_ARGS__ } \
    static void name##_in_order parameters { __VA_ARGS__ }

TWICE(smooth, (long **to, long **from, int rows, int columns),
      for (int i = 1; i < rows; i++) for (int j = 1; j < columns; j++) to[i][j] = from[i - 1][j] + from[i][j - 1] + 1;)
TWICE(scale, (struct cell *cells, int count),
      for (int i = 0; i < count; i++) for (int j = 0; j < cells[i].n; j++) cells[i].flux[j] = cells[i].flux[j] * 3 + i;)

/* Row i starts `step` elements after the one before, so a short step makes them overlap. */
static long **table(long *slab, int step)
{
    long **rows = malloc(ROWS * sizeof *rows);
    for (int i = 0; i < ROWS; i++) rows[i] = slab + i * step;
    return rows;
}

static void try_smooth(const char *what, int to_at, int to_step, int from_at)
{
    enum { SIZE = 2 * ROWS * COLUMNS };
    long *got = malloc(SIZE * sizeof *got), want[SIZE];
    for (int i = 0; i < SIZE; i++) got[i] = want[i] = i % 7;
    long **to = table(got + to_at, to_step), **from = table(got + from_at, COLUMNS);
    #pragma acc data copy(got[0:SIZE]) copyin(to[0:ROWS], from[0:ROWS])
    for (int again = 0; again < 2; again++) smooth(to, from, ROWS, COLUMNS);
    for (int again = 0; again < 2; again++)
        smooth_in_order(table(want + to_at, to_step), table(want + from_at, COLUMNS), ROWS, COLUMNS);
    if (memcmp(got, want, sizeof want)) printf("%s: differs\n", what);
}

/* The table changes between launches, so an earlier verdict must not be used again. */
static void try_scale(int shares)
{
    int *got = calloc(ROWS * COLUMNS, sizeof *got), want[ROWS * COLUMNS] = {0};
    struct cell *cells = malloc(ROWS * sizeof *cells), plain[ROWS];
    for (int i = 0; i < ROWS; i++) {
        cells[i] = (struct cell){i % 3 * 70, i % 3 ? got + i * COLUMNS : NULL};
        plain[i] = (struct cell){i % 3 * 70, want + i * COLUMNS};
    }
    #pragma acc data copy(got[0:ROWS * COLUMNS]) copyin(cells[0:ROWS])
    for (int round = 0; round <= shares; round++) {
        for (int i = 2; round && i < ROWS; i++) cells[i].flux = cells[1].flux, plain[i].flux = plain[1].flux;
        #pragma acc update device(cells[0:ROWS]) if(round)
        scale(cells, ROWS);
        scale_in_order(plain, ROWS);
    }
    if (memcmp(got, want, sizeof want)) puts("scale: differs");
}

int main(int argc, char **argv)
{
    try_smooth("apart", 0, COLUMNS, ROWS * COLUMNS);
    try_scale(0);
    if (argc == 1) {
        try_smooth("in place", 0, COLUMNS, 0);
        try_smooth("shifted", 5, COLUMNS, 0);
        try_smooth("rows overlap", 0, 40, ROWS * COLUMNS);
        try_smooth("one row", 0, 0, ROWS * COLUMNS);
        try_scale(1);
    }
    puts("done");
}
