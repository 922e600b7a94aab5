// A loop ends at whichever of its two conditions fails first, and one of them may never fail.
// modes: sim multicore gpu
#include <stdint.h>
#include <stdio.h>
int main(int argc, char **argv) {
    size_t n = 100, limit = argc > 1 ? 10 : SIZE_MAX;
    long stop = -argc; int odd = 4 + argc, s = 0, t = 0, u = 0;
#pragma acc kernels
    for (size_t i = 0; i < n && i < limit; i++) s++;
#pragma acc kernels
    for (long i = 0; i < 100 && i != stop; i++) t++;
#pragma acc kernels
    for (int i = 0; i < 100 && i != odd; i += 2) u++;
    printf("%d %d %d\n", s, t, u);
}
