// What a launch may choose for speed alone: groups of blocks for a few long rows.
// modes: sim check gpu
#include <stdio.h>
enum { ROWS = 3 };
#ifndef LENGTH
#define LENGTH 300
#endif
static long a[ROWS * LENGTH], b[ROWS * LENGTH], sums[ROWS];

static void show_rows(const char *name) {
    long weighted = 0;
    for (int i = 0; i < ROWS * LENGTH; i++) weighted += a[i] * (i % 7);
    printf("%s %ld %ld %ld %ld\n", name, sums[0], sums[1], sums[2], weighted);
}

static void few_rows(long *a, const long *b, long *sums, int rows, int n) {
#pragma acc parallel loop copyout(a[0:rows * n], sums[0:rows]) copyin(b[0:rows * n])
    for (int r = 0; r < rows; r++) {
        long sum = 0, top = 0;
        for (int i = 0; i < n; i++) sum += a[r * n + i] = b[r * n + i] + r;
        for (int i = 0; i < n; i++) top = top > a[r * n + n - 1 - i] - i ? top : a[r * n + n - 1 - i] - i;
        sums[r] = sum * 100 + top;
    }
    show_rows("independent");
    // Each row needs the one before it, which only the launch finds out.
    long *next = a + n;
#pragma acc data copy(a[0:rows * n], sums[0:rows])
#pragma acc kernels present(next[0:n])
    for (int r = 0; r < rows - 1; r++) {
        long sum = 0;
        for (int i = 0; i < n; i++) sum += next[r * n + i] += a[r * n + i];
        sums[r] = sum;
    }
    show_rows("in order");
}

int main(int argc, char **argv) {
    for (int i = 0; i < ROWS * LENGTH; i++) b[i] = i * 7 % 11;
    few_rows(a, b, sums, ROWS + argc - 1, LENGTH + argc - 1);
}
