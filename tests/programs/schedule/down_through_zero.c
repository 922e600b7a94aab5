// An unsigned index counts down until it wraps round.
// modes: sim multicore gpu
#include <stdio.h>
int main(int argc, char **argv) {
    size_t n = 10, step = 1 + argc; int count = 0;
#pragma acc parallel loop reduction(+:count)
    for (size_t i = n - 1; i < n; i -= step) count++;
    printf("%d\n", count);
}
