// A standard program has members that no kernel which runs goes through. Its updates stay shallow.
// modes: sim gpu
#include <stdio.h>
#include <stdlib.h>

enum { N = 8 };
struct grid {
    double *u, *source, *spare, dt;
};

void never_called(struct grid *grid)
{
#pragma acc parallel loop present(grid[0:1])
    for (int i = 0; i < N; i++)
        grid->spare[i] = 0;
}

int main(void)
{
    struct grid grid = {calloc(N, sizeof(double)), calloc(N, sizeof(double)), calloc(N, sizeof(double)), 1};
#pragma acc data copyin(grid) copy(grid.u[0:N])
    for (int step = 0; step < 3; step++) {
#pragma acc parallel loop present(grid)
        for (int i = 0; i < N; i++)
            if (grid.source)
                grid.u[i] += grid.dt;
        for (int i = 0; i < N; i++)
            grid.u[i] = -1; // the host's copy is scratch space
        grid.dt /= 2;
#pragma acc update device(grid)
    }
    printf("%g\n", grid.u[3]);
}
