// Faults that no member explains: an index, and a pointer with no clause.
#include <stdlib.h>

int main(int argc, char **argv)
{
    long n = 100, stride = 1L << 36;
    double *x = calloc(n, sizeof *x);
    if (argc > 1) {
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            x[i] = 1;
    } else {
        #pragma acc parallel loop copy(x[0:n])
        for (int i = 0; i < n; i++)
            x[i * stride] = 1;
    }
}
