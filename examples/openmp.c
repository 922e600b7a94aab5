/* A sparse matrix with a pair of arrays for each row, multiplied by a vector in a target region.
 *     clang -fopenmp -fopenmp-targets=... openmp.c -lrootball */
#include <rootball.h>

#include <stdio.h>
#include <stdlib.h>

enum { N = 1000 };

struct row {
    int n;
    int *columns;
    double *values;
};

static ROOTBALL_SHAPE(row_shape, struct row, r)
{
    ROOTBALL_ARRAY(r->columns, r->n);
    ROOTBALL_ARRAY(r->values, r->n);
}

int main(void)
{
    static struct row matrix[N];
    static double x[N], y[N];
    for (int i = 0; i < N; i++) {
        int n = 1 + i % 9;
        matrix[i] = (struct row){n, malloc(sizeof(int[n])), malloc(sizeof(double[n]))};
        for (int k = 0; k < n; k++) {
            matrix[i].columns[k] = (i + 7 * k) % N;
            matrix[i].values[k] = k + 1;
        }
        x[i] = 2;
    }

    rootball_device *device = rootball_open("openmp");
    struct row *rows = rootball_copyin(device, matrix, N, row_shape);
    if (!rows)
        return 1;
#pragma omp target teams distribute parallel for is_device_ptr(rows) map(to : x) map(from : y)
    for (int i = 0; i < N; i++) {
        y[i] = 0;
        for (int k = 0; k < rows[i].n; k++)
            y[i] += rows[i].values[k] * x[rows[i].columns[k]];
    }
    rootball_delete(device, matrix);

    int right = 0;
    for (int i = 0; i < N; i++) {
        right += y[i] == matrix[i].n * (matrix[i].n + 1);
        free(matrix[i].columns);
        free(matrix[i].values);
    }
    printf("%d of %d rows are right, on %s\n", right, N, rootball_device_name(device));
    return right == N ? 0 : 1;
}
