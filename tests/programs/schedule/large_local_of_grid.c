// The same, where the team is the whole grid.
// modes: sim multicore gpu
#include <stdio.h>
static long a[20000], b[20000];
int main(void) {
    int bad = 0;
    for (int k = 0; k < 20000; k++) a[k] = 1;
    for (int run = 0; run < 5; run++) {
#pragma acc kernels copyin(a) copyout(b)
        {
            long t[20000];
            t[0] = 0;
            for (int k = 1; k < 20000; k++) t[k] = t[k - 1] + a[k];
            for (int k = 1; k < 20000; k++) t[k] += t[k - 1];
            for (int i = 0; i < 20000; i++) b[i] = t[i];
        }
        bad += b[19999] != 19999L * 10000 || b[5000] != 5000L * 5001 / 2;
    }
    printf("%d runs wrong\n", bad);
}
