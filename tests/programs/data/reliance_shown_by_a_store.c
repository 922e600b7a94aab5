/* Clauses name every member somewhere. Only a store through one that nothing attached shows that the
 * program relies on inference, and so means its updates to be deep. */
#include <stdio.h>
#include <stdlib.h>

enum { N = 8 };
typedef struct { double *u; } field;

int main(void)
{
    field named = {calloc(N, sizeof(double))}, inferred = {calloc(N, sizeof(double))};
    #pragma acc data copy(named, inferred)
    #pragma acc data copy(named.u[0:N])
    {
        #pragma acc parallel loop
        for (int i = 0; i < N; i++) {
            named.u[i] += 1;
            inferred.u[i] += 2;
        }
        #pragma acc update self(named)
        printf("%g\n", named.u[3]);
    }
    printf("%g\n", inferred.u[3]);
}
