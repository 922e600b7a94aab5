// The host refills buffers that it has swapped, or gives a shared mesh a new one.
#include <stdio.h>
#include <stdlib.h>

enum { N = 16 };
struct field {
    double *u, *v;
};
struct solver {
    struct field *on;
};

static double *filled(double *values, double value)
{
    for (int i = 0; i < N; i++)
        values[i] = value;
    return values;
}

static double *buffer(double value)
{
    return filled(malloc(N * sizeof(double)), value);
}

static void step(struct field *to, struct field *from)
{
#pragma acc parallel loop present(to[0:1], from[0:1])
    for (int i = 0; i < N; i++)
        to->v[i] = from->u[i] + 1;
}

static void swap(double **one, double **other)
{
    double *old = *one;
    *one = *other;
    *other = old;
}

int main(void)
{
    struct field a = {buffer(0), buffer(0)}, b = {buffer(0), buffer(0)};
#pragma acc enter data copyin(a)
    step(&a, &a);
    swap(&a.u, &a.v);
    filled(a.u, 7);
#pragma acc exit data delete(a)
    printf("%g\n", a.u[3]);

#pragma acc enter data copyin(a, b)
    step(&a, &b);
    swap(&a.v, &b.u);
    filled(b.u, 20);
#pragma acc update device(a)
#pragma acc update device(b)
    step(&a, &b);
#pragma acc exit data copyout(a, b)
    printf("%g %g\n", a.v[3], b.u[3]);

    struct solver first = {&a}, second = {&a};
#pragma acc data copyin(first, second)
    {
        a.v = buffer(10);
#pragma acc update device(second)
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            second.on->v[i] += 1;
#pragma acc update self(first)
        printf("%g\n", a.v[3]);
    }
}
