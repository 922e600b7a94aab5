// Data enters by name, and a struct comes to lead to it only after kernels have run.
#include <stdio.h>
#include <stdlib.h>

enum { N = 16 };
struct field {
    double *v;
};
struct model {
    struct field *field;
};

static double *zeros(int n) { return calloc((size_t)n, sizeof(double)); }

static void parent_enters_late(void)
{
    struct field field = {zeros(N)};
#pragma acc data copyin(field)
    {
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            field.v[i] += 1;
        for (int i = 0; i < N; i++)
            field.v[i] = 7;
        struct model model = {&field};
#pragma acc data copyin(model)
        {
#pragma acc update device(model)
#pragma acc parallel loop
            for (int i = 0; i < N; i++)
                model.field->v[i] += 1;
#pragma acc update self(model)
        }
    }
    printf("%g\n", field.v[3]);
}

static void swapped_in_and_changed(void)
{
    struct field field = {zeros(N)};
    double *next = zeros(N), *named = next;
#pragma acc data copy(field) copyin(named[0:N])
    {
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            named[i] = ++field.v[i] + 1;
        next = field.v;
        field.v = named;
        field.v[4] = 30;
#pragma acc update device(field)
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            field.v[i] += 1;
#pragma acc update self(field)
        printf("%g %g\n", field.v[3], field.v[4]);
    }
}

// The update of the struct must leave alone the host's new values in its neighbour.
static void neighbour_in_pool(void)
{
    double *work = zeros(2 * N), *force = work + N;
    struct field field = {work};
#pragma acc data copyin(force[0:N])
    {
#pragma acc parallel loop copy(field)
        for (int i = 0; i < N; i++)
            field.v[i] += force[i] + 1;
        for (int i = 0; i < N; i++)
            force[i] = 5;
#pragma acc data copyin(field)
        {
#pragma acc parallel loop
            for (int i = 0; i < N; i++)
                field.v[i] *= 2;
#pragma acc update self(field)
        }
    }
    printf("%g %g\n", field.v[3], force[3]);
}

int main(void)
{
    parent_enters_late();
    swapped_in_and_changed();
    neighbour_in_pool();
}
