// A member leads into a small named section of a large array. It means all of that, unless the
// program steps through tiles, or no more fits.
// modes: sim
// flags: -lrootball
// env: ROOTBALL_SIM_MEMORY=32M
#include <rootball.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 2 << 20, TILE = 1 << 10 };
struct view { double *u; };

static void add(double *u, int n, int step)
{
    struct view view = {u};
    #pragma acc data copy(u[0:TILE])
    #pragma acc parallel loop
    for (int i = 0; i < n; i += step) view.u[i] += 1;
}

static long sent(void) { return (long)rootball_stat(ROOTBALL_DEFAULT, ROOTBALL_STAT_BYTES_SENT); }

int main(void)
{
    double *p = calloc(N, sizeof *p), *huge = calloc(4 * N, sizeof *huge);
    add(p, N, TILE);
    printf("%g %g\n", p[0], p[N - TILE]);
    const long before = sent();
    for (int tile = 1; tile < 9; tile++) add(p + tile * TILE, TILE, 1);
    printf("%g %d\n", p[8 * TILE], sent() - before < N);
    add(huge, TILE, 1);
    printf("%g\n", huge[TILE - 1]);
    return 0;
}
