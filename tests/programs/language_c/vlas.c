// Variable-length and multi-dimensional arrays, pointers to rows, and array parameters.
#include <stdio.h>
#include <stdlib.h>

enum { N = 5, M = 4 };
static double fixed[N][M];
extern int later[];

static void relax(int n, int m, double a[n][m], const double b[restrict n][m], double w[])
{
#pragma acc parallel loop collapse(2) copy(a[0:n][0:m]) copyin(b[:n][:m], w[0:m])
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            a[i][j] += b[i][j] * w[j] + sizeof a[0];
}

static double total(int n, int m, double (*a)[m])
{
    double sum = 0;
#pragma acc parallel loop reduction(+:sum)
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            sum += a[i][j] + later[j];
    return sum;
}

int main(void)
{
    int n = N, m = M;
    double(*heap)[m] = calloc(n, sizeof *heap), stack[n][m], weight[m], scratch[3];
#pragma acc kernels copyout(stack, weight[:])
    for (int j = 0; j < m; j++) {
        weight[j] = j + 1;
        for (int i = 0; i < n; i++)
            stack[i][j] = i * j;
    }
    relax(n, m, heap, stack, weight);
    relax(n, m, fixed, heap, weight);
#pragma acc data copy(fixed[1:3][:], weight[2:])
    {
#pragma acc parallel
        {
#pragma acc loop private(scratch)
            for (int i = 1; i < 4; i++) {
                scratch[0] = weight[2];
                scratch[1] = weight[3];
                fixed[i][0] = scratch[0] * scratch[1] + i;
            }
        }
    }
    printf("%g %g %g\n", total(n, m, heap), total(n, m, fixed), total(n, m, stack));
    free(heap);
    return 0;
}

int later[M] = {1, 2, 3, 4};
