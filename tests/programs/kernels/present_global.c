// A present global that a construct shares with a helper starts from the device's value.
// modes: sim
#include <stdio.h>

static double now = 1;
static double source(void) { return now; }

int main(void)
{
    double b[8];
    #pragma acc enter data copyin(now)
    #pragma acc kernels
    now = 4;
    #pragma acc parallel
    {
        now *= 2;
        #pragma acc loop
        for (int i = 0; i < 8; i++) b[i] = source();
    }
    #pragma acc exit data copyout(now)
    printf("%g %g\n", b[3], now);
}
