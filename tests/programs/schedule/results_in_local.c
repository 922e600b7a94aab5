// One loop leaves results in a local of the construct for the next.
// modes: sim multicore gpu
#include <stdio.h>
int main(int argc, char **argv) {
    int m = 99 + argc, b[100], bad = 0;
#pragma acc parallel copyout(b)
    {
        int t[100];
#pragma acc loop
        for (int j = 0; j < m; j++) t[(j + 1) % m] = j + 1;
#pragma acc loop
        for (int j = 0; j < m; j++) b[j] = t[j];
    }
    for (int j = 1; j < m; j++) bad += b[j] != j;
    printf("%d wrong\n", bad);
}
