// The host rewrites the right half of each row, and updates the view of those halves.
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 8, COLUMNS = 20000, HALF = COLUMNS / 2 };
struct tile {
    double *first;
};

static void add_one(struct tile *tile)
{
#pragma acc parallel loop collapse(2)
    for (int j = 0; j < ROWS; j++)
        for (int i = 0; i < HALF; i++)
            tile->first[j * COLUMNS + i] += 1;
}

int main(void)
{
    double *matrix = calloc(ROWS * COLUMNS, sizeof *matrix);
    struct tile left = {matrix}, right = {matrix + HALF};
#pragma acc data copy(left, right)
    {
        add_one(&left);
        add_one(&right);
        for (int j = 0; j < ROWS; j++)
            for (int i = 0; i < HALF; i++)
                right.first[j * COLUMNS + i] = 7;
#pragma acc update device(right)
    }
    printf("%g %g\n", matrix[3 * COLUMNS], matrix[3 * COLUMNS + HALF]);
}
