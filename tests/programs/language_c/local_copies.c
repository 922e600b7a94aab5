// Kernels that see members only through local copies, getters and parameters, in this file and in
// another. The data region names the struct alone.
#include <stdio.h>
#include <stdlib.h>

struct mesh { int n; double *x, *y, *z, *w; char *title; };

void scale(double *values, int n, double by);

static double *heights(struct mesh *m) { return m->z; }

static void axpy(int n, const double *restrict x, double *restrict y)
{
#pragma acc parallel loop present(x[0:n], y[0:n])
    for (int i = 0; i < n; i++)
        y[i] += 2 * x[i];
}

int main(void)
{
    int n = 7;
    struct mesh m = {n, calloc(n, 8), calloc(n, 8), calloc(n, 8), calloc(n, 8), calloc(9, 1)};
    for (int i = 0; i < n; i++)
        m.x[i] = m.w[i] = i;
#pragma acc data copy(m)
    {
        axpy(n, m.x, m.y);
        double *top, *tail = &m.y[2];
        top = heights(&m);
#pragma acc parallel loop default(present)
        for (int i = 0; i < n - 2; i++)
            top[i] = tail[i] + 1;
        scale(m.w, n, 3);
        m.title[0] = 'k';
    }
    printf("%s %g %g %g\n", m.title, m.y[6], m.z[4], m.w[5]);
    return 0;
}
