// An end pointer lies at the start of the next array, and yet leads into its own.
#include <stdio.h>
enum { N = 1 << 19 };
static long before[N], a[N], after[N];
__attribute__((noinline)) void f(long *begin, long *end, int n) {
#pragma acc kernels present(begin[0:n])
    for (int i = 0; i < n; i++) end[-1 - i] = begin[i] + 1;
}
int main(void) {
    int bad = 0;
#pragma acc data copy(before, a, after)
    f(a, a + N, N);
    for (int i = 0; i < N; i++) bad += a[i] != (i < N / 2 ? 2 : 1);
    printf("%d wrong\n", bad);
}
