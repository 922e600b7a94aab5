// A kernel with no clause moves only the row that it can reach, and all if that cannot be told.
// flags: -lrootball
#include <rootball.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROW = 16, ROWS = 1000 };

static void add(double *row, int first, int end)
{
    #pragma acc parallel loop
    for (int i = first; i < end; i++)
        row[i]++;
}

static void add_below(double *row)
{
    #pragma acc parallel loop
    for (int i = 0; i < ROW; i++)
        row[i] += row[i + ROW];
}

static void copy(double *to, const double *from)
{
    #pragma acc parallel loop
    for (int i = 0; i < ROW; i++)
        to[i] = from[i];
}

static void skip_ahead(double *row, int end)
{
    #pragma acc serial
    for (int i = 0; i < end; i++) {
        row[i] += 100;
        end += i == 0 ? ROW : 0;
    }
}

int main(void)
{
    double *matrix = calloc(ROWS * ROW, sizeof *matrix), *row = matrix + 500 * ROW;
    add(row, 0, ROW);
    add(row + ROW, 2, 4);
    add(matrix, 0, 1);
    printf("%lu bytes\n", (unsigned long)rootball_stat(ROOTBALL_DEFAULT, ROOTBALL_STAT_BYTES_SENT));
    add(row, -ROW, 0);
    add_below(row);
    copy(row + ROW / 2 + 2 * ROW, row);
    skip_ahead(row, 1);
    printf("%g %g %g %g %g\n", matrix[0], row[-1], row[2], row[ROW], row[2 * ROW + ROW / 2 + 2]);

    /* What it reaches is absent, or half so, though its pointer leads to a present section. */
    double *work = calloc(ROWS, sizeof *work);
    #pragma acc data copy(work[ROW:ROW])
    {
        add(work, 0, ROW);
        add(work, ROW / 2, ROW + 1);
        add(work + ROW, 0, 2 * ROW);
    }
    printf("%g %g %g %g\n", work[0], work[ROW - 1], work[ROW], work[2 * ROW]);

    /* One kernel uses two sections. */
    double line[4 * ROW] = {1};
    #pragma acc data copyin(line[0:ROW]) copy(line[3 * ROW:ROW])
    #pragma acc serial
    line[3 * ROW] = line[0] + 1;
    #pragma acc enter data copyin(work[0:ROW])
    #pragma acc enter data copyin(work[3 * ROW:ROW])
    #pragma acc serial present(work[0:ROW], work[3 * ROW:ROW])
    work[3 * ROW] = work[0] + 2;
    #pragma acc exit data copyout(work[0:ROW], work[3 * ROW:ROW])
    printf("%g %g\n", line[3 * ROW], work[3 * ROW]);
    return 0;
}
