// Buffers change hands on the host, between structs or with a named one, and no launch follows.
#include <stdio.h>
#include <stdlib.h>

struct vector { double *values; };
struct grid { double *u, *v; };

static struct vector zeros(void)
{
    return (struct vector){calloc(4, sizeof(double))};
}

static void step_and_swap(struct vector *a, struct vector *b)
{
    #pragma acc parallel loop
    for (int i = 0; i < 4; i++)
        b->values[i] = a->values[i] + 1;
    struct vector old = *a;
    *a = *b;
    *b = old;
}

static void between_structs(void)
{
    struct vector a = zeros(), b = zeros();
    #pragma acc enter data copyin(a, b)
    step_and_swap(&a, &b);
    #pragma acc update self(a)
    printf("%g\n", a.values[0]);
    #pragma acc exit data delete(a, b)

    #pragma acc enter data copyin(a, b)
    step_and_swap(&a, &b);
    #pragma acc exit data copyout(a)
    printf("%g\n", a.values[0]);
    #pragma acc exit data delete(b)

    #pragma acc enter data copyin(a, b)
    step_and_swap(&a, &b);
    #pragma acc exit data delete(b)
    free(b.values);
    #pragma acc exit data copyout(a)
    printf("%g\n", a.values[0]);
}

static void with_a_named_one(void)
{
    struct grid g = {zeros().values, zeros().values};
    #pragma acc data copy(g) copy(g.u[0:4])
    for (int step = 0; step < 4; step++) {
        #pragma acc parallel loop async
        for (int i = 0; i < 4; i++)
            g.v[i] = g.u[i] + 1;
        double *old = g.u;
        g.u = g.v;
        g.v = old;
        #pragma acc wait if(step == 3)
    }
    printf("%g\n", g.u[0]);
}

static void behind_pointers(void)
{
    struct vector a = zeros(), b = zeros();
    struct { struct vector *from, *to; } pair = {&a, &b};
    #pragma acc data copy(a, b)
    for (int step = 0; step < 3; step++) {
        #pragma acc parallel loop
        for (int i = 0; i < 4; i++)
            pair.to->values[i] = pair.from->values[i] + 1;
        struct vector old = a;
        a = b;
        b = old;
        #pragma acc update self(a)
        printf("%g\n", a.values[0]);
    }
}

static void with_a_spare_that_the_host_fills(void)
{
    struct vector input = zeros(), spare = zeros();
    double sum = 0;
    #pragma acc data copyin(input)
    for (int step = 1; step <= 4; step++) {
        spare.values[0] = step;
        struct vector old = input;
        input = spare;
        spare = old;
        #pragma acc serial copy(sum)
        sum = 10 * sum + input.values[0];
    }
    printf("%g\n", sum);
}

static void with_a_temporary_that_enters_again(void)
{
    struct vector a = zeros(), b = zeros();
    #pragma acc data copy(a)
    for (int step = 1; step <= 3; step++) {
        b.values[0] = step;
        #pragma acc data copy(b)
        {
            struct vector old = a;
            a = b;
            b = old;
            #pragma acc serial
            a.values[0] += 10 * b.values[0];
        }
    }
    printf("%g\n", a.values[0]);
}

static struct grid global;
static double *u, *v;

static void relax(int i)
{
    global.v[i] = global.u[i] + 1;
}

static void in_globals(void)
{
    global = (struct grid){zeros().values, zeros().values};
    u = zeros().values;
    v = zeros().values;
    #pragma acc data copy(global, u, v)
    for (int step = 0; step < 3; step++) {
        #pragma acc parallel loop
        for (int i = 0; i < 4; i++) {
            relax(i);
            v[i] = u[i] + 2;
        }
        double *old = u;
        u = v;
        v = old;
        global = (struct grid){global.v, global.u};
    }
    printf("%g %g\n", global.u[0], u[0]);
}

static void handed_over(void)
{
    struct vector a = zeros();
    #pragma acc data copy(a)
    for (int step = 0; step < 3; step++) {
        struct vector next = zeros();
        #pragma acc data copyin(next)
        {
            #pragma acc serial
            next.values[0] = a.values[0] + 1;
            free(a.values);
            a.values = next.values;
        }
    }
    printf("%g\n", a.values[0]);
}

static void add_five(double *values)
{
    #pragma acc parallel loop
    for (int i = 0; i < 4; i++)
        values[i] += 5;
}

static void let_go(void)
{
    struct grid a = {zeros().values, zeros().values}, b = {zeros().values, zeros().values};
    #pragma acc enter data copyin(a, b)
    double *old = a.u;
    a.u = b.v;
    b.v = a.v;
    a.v = old;
    #pragma acc exit data copyout(a)
    add_five(a.u);
    printf("%g\n", a.u[0]);

    old = b.u;
    b.u = zeros().values;
    #pragma acc serial
    b.u[0] = b.v[0];
    add_five(old);
    printf("%g\n", old[0]);
    #pragma acc exit data delete(b)
}

static void named_first(void)
{
    double *values = zeros().values;
    struct vector a = {values};
    #pragma acc data copy(values[0:4])
    {
        #pragma acc enter data copyin(a)
    }
    #pragma acc serial
    a.values[0] += 5;
    #pragma acc exit data copyout(a)
    printf("%g\n", values[0]);
}

static void in_a_ring_that_enters_one_by_one(void)
{
    struct block { double *values; struct block *next; } *a = malloc(sizeof *a), *b = malloc(sizeof *b);
    *a = (struct block){zeros().values, b};
    *b = (struct block){zeros().values, a};
    #pragma acc data copy(a[0:1])
    #pragma acc data copy(b[0:1])
    for (int step = 1; step <= 2; step++) {
        struct block *through = step == 1 ? b : a;
        b->values = zeros().values;
        b->values[0] = step;
        #pragma acc serial
        through->values[1] = through->values[0] + through->next->values[0];
    }
    printf("%g\n", a->values[1]);
}

static void with_a_created_spare(void)
{
    struct vector a = zeros(), b = zeros();
    double *spare = zeros().values;
    #pragma acc data copy(a) create(spare[0:4])
    for (int step = 0; step < 3; step++) {
        #pragma acc serial
        spare[0] = a.values[0] + 1;
        double *old = a.values;
        a.values = spare;
        spare = old;
    }
    printf("%g\n", a.values[0]);

    #pragma acc data copy(a, b)
    {
        step_and_swap(&a, &b);
        #pragma acc update self(a)
        #pragma acc update device(a)
        #pragma acc update self(b.values[0:4])
    }
    printf("%g %g\n", a.values[0], b.values[0]);
}

int main(void)
{
    between_structs();
    with_a_named_one();
    behind_pointers();
    in_globals();
    with_a_spare_that_the_host_fills();
    with_a_temporary_that_enters_again();
    handed_over();
    let_go();
    named_first();
    in_a_ring_that_enters_one_by_one();
    with_a_created_spare();
    return 0;
}
