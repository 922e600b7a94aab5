// Tiles that do not divide their loops: every iteration runs once.
#include <stdio.h>

enum { ROWS = 21, COLUMNS = 13 };

#pragma acc routine gang
static void add_hundred(int a[][COLUMNS], int rows)
{
    #pragma acc loop gang tile(4, 4)
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < COLUMNS; j++)
            a[i][j] += 100;
}

int main(void)
{
    int a[ROWS][COLUMNS] = {{0}}, rows = ROWS, sum = 0, right = 0;
    #pragma acc parallel loop tile(2, 2) reduction(+:sum)
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < COLUMNS; j++)
            sum += ++a[i][j];
    #pragma acc parallel
    {
        #pragma acc loop gang vector tile(*, 8)
        for (int i = 0; i < rows; i++)
            for (int j = 0; j < COLUMNS; j++)
                a[i][j] += 10;
    }
    #pragma acc parallel num_gangs(3)
    add_hundred(a, rows);
    #pragma acc kernels loop independent tile(8, 8)
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            a[i][j] += 1000;
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            right += a[i][j] == 1111;
    printf("%d %d\n", sum, right);
    return 0;
}
