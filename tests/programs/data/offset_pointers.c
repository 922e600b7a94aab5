// Pointers that lie a constant way before their blocks, in the middle of other blocks.
#include <stdio.h>
#include <stdlib.h>

struct years { int *before, *rain, *sun; };

int main(void)
{
    struct years s = {calloc(64, sizeof(int))};
    s.rain = (int *)calloc(10, sizeof(int)) - 40;
    s.sun = (int *)calloc(10, sizeof(int)) - 200;
    #pragma acc parallel loop copy(s)
    for (int i = 0; i < 10; i++)
        s.before[i] = s.rain[40 + i] = s.sun[200 + i] = i;
    printf("%d %d %d\n", s.before[9], s.rain[49], s.sun[209]);
    return 0;
}
