// Iterations read a flag that another sets. The lanes of one must all see the same.
// modes: sim multicore gpu
#include <stdio.h>
int main(void) {
    static int a[64][200]; int done = 0;
#pragma acc parallel loop gang copy(a, done)
    for (int i = 0; i < 64; i++) {
        if (done) continue;
        int s = 0;
#pragma acc loop vector reduction(+:s)
        for (int j = 0; j < 200; j++) s += a[i][j] + 1;
        if (i == 5 && s) {
#pragma acc atomic write
            done = 1;
        }
    }
    printf("%d\n", done);
}
