// Only the other file's kernels use members.
#include <stdio.h>
#include <stdlib.h>

struct grid { double *direct, *called, *passed, *unused; };
void step(struct grid *grid, double *values);

double first(const struct grid *grid) { return grid->called[0]; }

int main(void)
{
    struct grid grid = {calloc(1, 8), calloc(1, 8), calloc(1, 8), calloc(1, 8)};
    int started;
    #pragma acc serial copyout(started)
    started = 1;
    #pragma acc data copy(grid) if(started)
    step(&grid, grid.passed);
    printf("%g %g\n", grid.direct[0], grid.passed[0]);
}
