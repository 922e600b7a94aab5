// A void * in which a kernel stores a device address comes back as that, for another library to use.
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>

struct field { double *u, *by_hand; void *handle; };

int main(void)
{
    struct field f = {calloc(4, sizeof(double)), calloc(4, sizeof(double)), NULL};
    #pragma acc data copy(f)
    #pragma acc data copy(f.by_hand[0:4])
    for (int i = 0; i < 2; i++) {
        #pragma acc serial
        { f.by_hand[i] = f.u[i]; f.handle = f.u + i; }
        #pragma acc update self(f)
        printf("%d\n", f.handle == acc_deviceptr(f.u + i) && f.handle != f.u + i);
    }
    struct field g = {calloc(4, sizeof(double)), NULL, NULL};
    #pragma acc data copy(g)
    {
        #pragma acc serial
        g.handle = g.u + 1;
        #pragma acc update self(g)
        acc_memcpy_to_device(g.handle, &(double){7}, sizeof(double));
    }
    printf("%g\n", g.u[1]);
    return 0;
}
