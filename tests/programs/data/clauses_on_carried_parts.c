/* A solver has entered with all that it points at. Clauses on its parts work as if they were absent. */
#include <stdio.h>
#include <stdlib.h>

enum { N = 8 };
typedef struct { double *u; } field;
typedef struct { field *state; double *weights; } solver;

static void fill(double *values, double value)
{
    for (int i = 0; i < N; i++)
        values[i] = value;
}

static double advance(solver *s)
{
    double sum = 0;
    #pragma acc parallel loop present(s[0:1]) reduction(+:sum)
    for (int i = 0; i < N; i++)
        sum += s->state->u[i] += s->weights[i] += 1;
    return sum;
}

int main(void)
{
    field f = {calloc(N, sizeof(double))};
    solver s = {&f, calloc(N, sizeof(double))};
    #pragma acc enter data copyin(s)
    advance(&s);
    #pragma acc exit data copyout(f)
    printf("copyout alone %g\n", f.u[3]);

    for (int run = 0; run < 3; run++) {
        fill(f.u, 5);
        #pragma acc data copyin(f)
        printf("same start %g\n", advance(&s));
    }
    for (int run = 0; run < 2; run++) {
        fill(f.u, 10 * run);
        #pragma acc parallel loop copy(f)
        for (int i = 0; i < N; i++)
            f.u[i] += 1;
        printf("on a kernel %g\n", f.u[3]);
    }

    #pragma acc enter data copyin(f)
    advance(&s);
    fill(f.u, 100);
    #pragma acc exit data delete(f)
    #pragma acc enter data copyin(f)
    printf("filled before its exit %g\n", advance(&s));
    #pragma acc exit data copyout(f)

    double *weights = s.weights;
    #pragma acc exit data delete(weights[0:N])
    fill(weights, 0);
    #pragma acc enter data copyin(weights[0:N])
    printf("fresh weights %g\n", advance(&s));
    #pragma acc exit data delete(weights[0:N])

    /* The solver still holds them, so a delete with no entry loses nothing. */
    advance(&s);
    #pragma acc exit data delete(weights[0:N])
    #pragma acc exit data copyout(s)
    printf("kept %g\n", weights[3]);
}
