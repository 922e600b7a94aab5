/* The update cannot tell whether the declared array is a view of the first one, or follows it. */
#include <stdlib.h>

struct inferred { double *u; };
struct declared {
    double *v;
#pragma acc shape(v[0:8])
};

int main(void)
{
    double *pool = calloc(16, sizeof *pool);
    struct inferred a = {pool};
    struct declared b = {pool + 8};
#pragma acc data copy(a, b)
    {
#pragma acc parallel loop
        for (int i = 0; i < 8; i++)
            a.u[i] = b.v[i] = 9;
        for (int i = 0; i < 8; i++)
            a.u[i] = 3;
#pragma acc update device(a)
    }
}
