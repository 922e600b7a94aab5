// That the program relies on inference shows only at a kernel with two structs, after an update.
#include <stdio.h>
#include <stdlib.h>

enum { N = 8 };
struct field {
    double *u;
};

int main(void)
{
    struct field a = {calloc(N, sizeof(double))}, b = {calloc(N, sizeof(double))};
#pragma acc enter data copyin(a, a.u[0:N], b)
    a.u[1] = 100;
    b.u[1] = 5;
#pragma acc update device(a, b)
    for (int step = 0; step < 2; step++) {
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            a.u[i] += b.u[i];
#pragma acc update self(a)
        printf("%g\n", a.u[1]);
    }
}
