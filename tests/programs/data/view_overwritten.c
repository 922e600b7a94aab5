// The host overwrites a view. What kernels stored after its end may be the view's, or the array's.
// modes: sim gpu
#include <stdio.h>
#include <stdlib.h>

struct field { double *u; };

int main(void)
{
    double *p = calloc(12, sizeof *p);
    struct field all = {p}, inner = {p + 2};
    #pragma acc data copy(all, inner)
    {
        #pragma acc serial
        for (int i = 0; i < 12; i++) all.u[i] = 1 + inner.u[0];
        for (int i = 0; i < 8; i++) inner.u[i] = 5;
        #pragma acc update device(inner)
    }
    printf("%g %g\n", p[9], p[10]);
    return 0;
}
