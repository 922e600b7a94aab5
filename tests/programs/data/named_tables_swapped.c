/* Both tables are named, and only the weights are left to inference. */
#include <stdio.h>
#include <stdlib.h>

enum { N = 8 };
typedef struct { double **cur, **next, *weights; } grid;

static double **table(void)
{
    double **rows = malloc(N * sizeof *rows);
    for (int i = 0; i < N; i++)
        rows[i] = calloc(N, sizeof **rows);
    return rows;
}

int main(void)
{
    for (int steps = 1; steps <= 3; steps++) {
        grid g = {table(), table(), calloc(N, sizeof(double))};
        #pragma acc data copy(g, g.cur[0:N][0:N]) create(g.next[0:N][0:N])
        for (int step = 0; step < steps; step++) {
            #pragma acc parallel loop collapse(2)
            for (int i = 0; i < N; i++)
                for (int j = 0; j < N; j++)
                    g.next[i][j] = g.cur[j][i] + j + g.weights[j];
            double **old = g.cur;
            g.cur = g.next;
            g.next = old;
        }
        printf("%g\n", g.cur[2][3]);
    }
}
