// Private variables of every kind, and loop indices that are declared outside.
#include "expect.h"
#include <stdlib.h>

struct work { double scale, *row; };
int global_index;

static void sections(int n)
{
    double *row = NULL, **grid = NULL, lengthy[n], out[40];
    struct work work = {-1, NULL};
#pragma acc parallel loop gang private(row[1:n], grid[0:3][2:n], lengthy, work.scale, work.row[0:n]) copyout(out)
    for (int i = 0; i < 40; i++) {
        L(work.scale) = i;
#pragma acc loop vector
        for (int k = 0; k < n; k++) {
            L(row[1 + k]) = L(lengthy[k]) = L(work.row[k]) = work.scale;
            for (int r = 0; r < 3; r++) L(grid[r][2 + k]) = r * i;
        }
        out[i] = row[n] + lengthy[0] + work.row[n / 2] + grid[1][2] + grid[2][n + 1] + sizeof lengthy;
    }
    for (int i = 0; i < 40; i++) EXPECT(out[i] == 6 * i + 8 * n);
    EXPECT(work.scale == -1 && !row);
}

static void indices(void)
{
    int i = -1, j = -1, t = -1, cells[30][20], found = 0;
#pragma acc kernels copyout(cells)
#pragma acc loop independent collapse(2) private(t)
    for (L(i) = 0; L(i) < 30; L(i)++) {
        for (L(j) = 19; L(j) >= 0; L(j)--) {
            L(t) = 100 * i;
            cells[i][j] = t + j;
        }
    }
    EXPECT(cells[29][0] == 2900 && cells[3][19] == 319 && t == -1);
#pragma acc parallel loop tile(4, *) copy(cells)
    for (global_index = 0; global_index != 30; ++global_index)
#pragma GCC unroll 2
        for (j = 0; j < 20; j += 2) cells[global_index][j] = -global_index;
    EXPECT(cells[29][18] == -29 && cells[29][19] == 2919);
#pragma acc parallel loop collapse(force:2) copy(cells)
    for (i = 0; i < 30; i++) {
        int first = 7 * i;
#pragma acc cache(readonly: cells[i][0:20])
        for (j = 0; j < 20; j++) cells[i][j] = first + j;
    }
    EXPECT(cells[29][19] == 222);
#pragma acc serial copyin(cells) copyout(found)
    {
#pragma acc loop seq
        for (i = 0; i < 30; i++)
            if (cells[i][0] == 70) break;
        found = i;
    }
    EXPECT(found == 10);
}

int main(void)
{
    sections(50);
    indices();
    puts("done");
}
