// A local array too large for the stack is filled by one thread and read by lanes.
// modes: sim multicore gpu
#include <stdio.h>
static long a[800], b[800];
void f(long *a, long *b, int n, int m) {
#pragma acc parallel loop copy(a[0:800], b[0:800])
    for (int i = 0; i < n; i++) {
        long t[3001];
        t[0] = i;
        for (int j = 0; j < m; j++) t[j + 1] = t[j] + a[j];
        for (int j = 0; j < m; j++) b[i * m + j] = t[m - j];
    }
}
int main(void) {
    int bad = 0, n = 8, m = 100;
    for (int j = 0; j < m; j++) a[j] = 1;
    f(a, b, n, m);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            if (b[i*m+j] != i + m - j && bad++ < 3) printf("b[%d][%d] = %ld, not %d\n", i, j, b[i*m+j], i + m - j);
    printf("%d wrong\n", bad);
}
