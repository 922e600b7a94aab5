// memcmp finds two pointers equal, though the kernel names only one of them.
// modes: sim
#include <stdio.h>
#include <string.h>

struct used { double *values; };
struct unused { struct { double *values; } inner; };

int main(void)
{
    double values[1] = {1};
    struct used a = {values};
    struct unused b = {{values}};
    #pragma acc serial
    a.values[0] += !memcmp(&a, &b, sizeof a);
    printf("%g\n", values[0]);
}
