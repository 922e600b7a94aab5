// Loops that look like reductions, and are not.
// flags: -w
#include <stdio.h>
#include <stdlib.h>

enum { N = 200 };

static void sums(int *total, int *y, const int *x, int n) {
#pragma acc kernels copy(total[0:3], y[0:n]) copyin(x[0:n])
    {
        for (int i = 0; i < n; i++) y[i] = total[0] += x[i];
        for (int i = 0; i < n; i++) total[1] += total[1] % 3 + x[i];
        for (int i = 0; i < n; i++) total[2] = x[i] - total[2];
        for (int i = 0; i < n; i++) y[n / 2] += y[i];
    }
}

int main(void) {
    int x[N], y[N] = {0}, total[3] = {1, 2, 3}, stores = 1, counts = 1, mixed = 1, count = 0, written = 0;
    for (int i = 0; i < N; i++) x[i] = i;
#pragma acc kernels
    {
        for (int i = 0; i < N; i++) stores = stores && (y[i] = 50 - x[i]);
        for (int i = 0; i < N; i++) counts = counts && (count++, x[i] != 70);
        for (int i = 0; i < N; i++) mixed = (mixed && x[i] != 10) || x[i] == 20;
    }
    for (int i = 0; i < N; i++) written += y[i] != 0;
    printf("%d %d %d %d %d\n", stores, written, counts, count, mixed);
    int *rows[N] = {0}, through_rows = 1, by_division = 1, past_end = 1, *few = malloc(3 * sizeof *few);
    for (int i = 0; i < 3; i++) rows[i] = &few[i], few[i] = 2 - i;
#pragma acc kernels copyin(few[0:3])
    {
        for (int i = 0; i < N; i++) through_rows = through_rows && rows[i][0];
        for (int i = 0; i < N; i++) by_division = by_division && 100 / (50 - i) < 50;
        for (long i = 0; i < 1L << 20; i++) past_end = past_end && few[i];
    }
    printf("%d %d %d\n", through_rows, by_division, past_end);
    free(few);
    sums(total, y, x, N);
    printf("%d %d %d %d %d\n", total[0], total[1], total[2], y[N / 2], y[N - 1]);
}
