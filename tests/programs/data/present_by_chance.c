// Data is on the device only because a dangling pointer or a neighbour brought it.
#include <stdio.h>
#include <stdlib.h>

static double *zeros(void)
{
    double *block = calloc(16, sizeof *block);
    return block;
}

static void behind_a_removed_element(void)
{
    struct { int n; struct { double *u; } *patches; } s = {3, malloc(3 * sizeof(double *))};
    for (int k = 0; k < 3; k++)
        s.patches[k].u = zeros();
    free(s.patches[--s.n].u);
    double *work = zeros();
    #pragma acc data copy(s)
    {
        work[1] = 10;
        #pragma acc parallel loop
        for (int i = 0; i < 16; i++)
            work[i] += s.patches[0].u[i] + 1;
        printf("%g\n", work[1]);
    }
}

static void beside_a_member(void)
{
    struct { double tolerance, residual; } options = {1, 0};
    struct { double *tolerance; } s = {&options.tolerance};
    #pragma acc data copyin(s)
    {
        #pragma acc parallel loop reduction(+:options.residual)
        for (int i = 0; i < 4; i++)
            options.residual += *s.tolerance;
        printf("%g\n", options.residual);
    }
}

// On sim these blocks lie in the host's heap, and yet an update must not copy them.
static void allocated_by_a_kernel(void)
{
    struct { double *p; } cells[4] = {0};
    double sum = 0;
    #pragma acc data copy(cells)
    {
        #pragma acc parallel loop
        for (int k = 0; k < 4; k++) {
            cells[k].p = malloc(sizeof(double));
            *cells[k].p = k;
        }
        #pragma acc update self(cells)
        #pragma acc update device(cells)
        #pragma acc parallel loop reduction(+:sum)
        for (int k = 0; k < 4; k++) {
            sum += *cells[k].p;
            free(cells[k].p);
            cells[k].p = NULL;
        }
    }
    printf("%g\n", sum);
}

// An update finds a new pointer into a pool that only another struct has brought.
static void in_anothers_pool(void)
{
    struct field { double *u; } a = {zeros()}, b = {zeros()};
    #pragma acc data copy(a, b)
    {
        #pragma acc serial
        a.u[0] = 7;
        b.u = a.u + 8;
        b.u[0] = 2;
        #pragma acc update device(b)
        #pragma acc serial
        a.u[1] = a.u[0] * b.u[0];
    }
    printf("%g\n", a.u[1]);
}

int main(void)
{
    behind_a_removed_element();
    beside_a_member();
    in_anothers_pool();
    allocated_by_a_kernel();
    return 0;
}
