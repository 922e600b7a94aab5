// One kernel for each loop, launched with pointers that are apart, equal and overlapping.
// modes: sim multicore gpu
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 3000 };

#define TWICE(name, ...) \
    static void name(int *a, int *b, int n, int m) { _Pragma("acc kernels") { __VA_ARGS__ } } \
    static void name##_in_order(int *a, int *b, int n, int m) { __VA_ARGS__ }

TWICE(add, for (int i = 0; i < n; i++) a[i] += b[i] + 1;)
TWICE(reverse, for (int i = 0; i < n; i++) a[i] = b[n - 1 - i] + 1;)
TWICE(rows, for (int j = 0; j < n / 20; j++) for (int i = 0; i < 20; i++) a[j * m + i] = b[j * m + i] * 3 % 11 + j;)
TWICE(columns, for (int i = 0; i < 20; i++) for (int j = 0; j < n / 20; j++) a[j * m + i] += b[i] % 5;)
TWICE(gather, for (int i = 0; i < n; i++) a[i] = (b[b[i] % 50] + 1) % 50;)
TWICE(bound, for (int i = 0; i < b[0] + 300; i++) a[i] = i % 2;)
TWICE(triangle, for (int j = 0; j < 20; j++) for (int i = j + 1; i < 20; i++) a[j * m + i] = b[i * m + j] + 1;)
TWICE(pivot, for (int j = 0; j < n / 100; j++) { int first = b[j * 100]; for (int i = 0; i < 100; i++) a[j * 100 + i] += first; })
TWICE(few, for (int j = 0; j < 2; j++) { int sum = 0; for (int i = 1; i < n / 2; i++) sum += b[j * (n / 2) + i]; a[j * (n / 2)] = sum; })

#define BOTH(name) {#name, name, name##_in_order}
static const struct { const char *name; void (*kernel)(int *, int *, int, int), (*in_order)(int *, int *, int, int); } loops[] = {
    BOTH(add), BOTH(reverse), BOTH(rows), BOTH(columns), BOTH(gather), BOTH(bound), BOTH(triangle), BOTH(pivot), BOTH(few)};

int main(void)
{
    static const int shifts[] = {1500, 0, 1, -1, 20, -499}, widths[] = {20, 25, 19, 0};
    int *got = malloc(N * sizeof *got), want[N];
    for (size_t l = 0; l < sizeof loops / sizeof *loops; l++)
        for (int s = 0; s < 6; s++)
            for (int w = 0; w < 4; w++) {
                for (int i = 0; i < N; i++) got[i] = want[i] = i * 7 % 13;
                #pragma acc data copy(got[0:N])
                loops[l].kernel(got + 500, got + 500 + shifts[s], 500, widths[w]);
                loops[l].in_order(want + 500, want + 500 + shifts[s], 500, widths[w]);
                if (memcmp(got, want, sizeof want)) printf("%s, shift %d, width %d: differs\n", loops[l].name, shifts[s], widths[w]);
            }
    puts("done");
}
