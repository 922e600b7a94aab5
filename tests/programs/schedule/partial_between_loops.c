// A partial result is updated between two loops, which must then not be shared out as one.
// modes: sim multicore gpu
#include <stdio.h>
int main(void) {
    static int a[10][100];
    long h[50] = {0};
#pragma acc parallel loop gang reduction(+:h) copy(a)
    for (int i = 0; i < 10; i++) {
        long t = h[i % 2];
        h[i % 2] = t + 1;
#pragma acc loop vector
        for (int j = 0; j < 100; j++) a[i][j]++;
    }
    printf("%ld %ld\n", h[0], h[1]);
}
