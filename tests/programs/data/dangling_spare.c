// A cell that was taken off the end keeps its pointer, and a scratch array gets that address.
#include <stdio.h>
#include <stdlib.h>

struct cell { double *u; };
struct grid { int n; struct cell *cells; };

static double *numbers(double first)
{
    double *p = malloc(8 * sizeof *p);
    for (int i = 0; i < 8; i++) p[i] = first + i;
    return p;
}

static void print_from(const double *p, int first, int n)
{
    for (int i = first; i < n; i++) printf("%g%c", p[i], i + 1 < n ? ' ' : '\n');
}

static void print(const double *p, int n) { print_from(p, 0, n); }

int main(void)
{
    struct grid grid = {6, malloc(6 * sizeof(struct cell))};
    for (int k = 0; k < 6; k++) grid.cells[k].u = numbers(k);
    #pragma acc data copy(grid)
    for (int step = 0; step < 4; step++) {
        #pragma acc update self(grid)
        free(grid.cells[--grid.n].u);
        double *sums = numbers(0);
        #pragma acc update device(grid)
        #pragma acc parallel loop
        for (int k = 0; k < grid.n; k++) {
            sums[k] = 0;
            for (int i = 0; i < 8; i++) sums[k] += grid.cells[k].u[i]++;
        }
        print(sums, grid.n);
        free(sums);
    }
    print(grid.cells[1].u, 8);
}
