// A bare pointer into a pool stands for its own part. What kernels stored in the others stays.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct cell { double *u; };
struct grid { double **rows; struct cell *cells; };

static void send(double *p)
{
    #pragma acc update device(p)
}

int main(void)
{
    double *table = calloc(16, sizeof(double)), *pool = calloc(20, sizeof(double));
    struct grid g = {malloc(4 * sizeof(double *)), malloc(4 * sizeof(struct cell))};
    for (int k = 0; k < 4; k++) g.rows[k] = table + 4 * k, g.cells[k].u = pool + 4 * k;
    #pragma acc data copy(g)
    for (int step = 0; step < 4; step++) {
        #pragma acc parallel loop
        for (int k = 0; k < 4; k++)
            for (int i = 0; i < 4; i++) g.rows[k][i] += 100, g.cells[k].u[i] += 10 + k;
        for (int i = 0; i < 4; i++) g.rows[step][i] = i, g.cells[3 - step].u[i] = step;
        #pragma acc update device(g.rows[step])
        if (step == 1) {
            send(g.cells[2].u);
        } else {
            if (step == 3) g.cells[0].u = memcpy(pool + 16, g.cells[0].u, 4 * sizeof *pool);
            #pragma acc update device(g.cells[3 - step].u)
        }
    }
    for (int i = 0; i < 16; i++) printf("%g %g\n", table[i], g.cells[i / 4].u[i % 4]);
}
