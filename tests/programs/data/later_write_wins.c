// Structures share an allocation, and the host overwrites what kernels stored with no fetch between.
// Whichever structure is updated, the later write wins.
// modes: sim gpu
#include <stdio.h>
#include <stdlib.h>

struct field { double *u; };

static void fill(double *u, int first, int end, double value)
{
    for (int i = first; i < end; i++) u[i] = value;
}

static void add(struct field *f, int first, int end)
{
    #pragma acc parallel loop present(f[0:1])
    for (int i = first; i < end; i++) f->u[i] += 1;
}

static void neighbour_is_fetched(int n)
{
    double *pool = calloc(2 * n, sizeof *pool);
    struct field a = {pool}, b = {pool + n};
    #pragma acc data copy(a, b)
    {
        add(&a, 0, n), add(&b, 0, n);
        fill(b.u, 1, n, -1), b.u[0] = 0;
        #pragma acc update self(a)
        #pragma acc update device(b)
    }
    printf("neighbour: %g %g %g\n", a.u[n - 1], b.u[0], b.u[n - 1]);
}

static void whole_around_a_view(int n)
{
    double *p = calloc(n + 4, sizeof *p);
    struct field all = {p}, inner = {p + 2};
    #pragma acc data copy(all, inner)
    for (int t = 0; t < 3; t++) {
        fill(all.u, 0, n + 4, 100 * t);
        #pragma acc update device(all)
        if (t < 2) add(&inner, 0, n);
        if (t == 1) {
            #pragma acc serial
            inner.u[n - 1] = inner.u[n / 2] + all.u[0];
            #pragma acc update self(inner.u[n - 1:1])
            printf("view: %g", inner.u[n - 1]);
        }
    }
    printf(" %g\n", p[n / 2]);
}

static void ghost_cells(void)
{
    double *pool = calloc(36, sizeof *pool);
    struct field a = {pool + 2}, b = {pool + 14}, c = {pool + 26};
    #pragma acc data copy(a, b, c)
    for (int t = 0; t < 2; t++) {
        fill(b.u, -2, 10, 100 * t);
        #pragma acc update device(b)
        add(&a, -2, 10), add(&b, -2, 10), add(&c, -2, 10);
    }
    printf("ghosts: %g %g %g %g\n", a.u[9], b.u[-2], b.u[9], c.u[-2]);
}

static void known_by_its_end(void)
{
    double *pool = calloc(24, sizeof *pool);
    struct field first = {pool}, next = {pool + 16};
    struct { double *end; } s = {pool + 16};
    #pragma acc data copy(first, s, next)
    for (int t = 0; t < 2; t++) {
        fill(s.end, -8, 0, 100 * t);
        #pragma acc update device(s)
        #pragma acc parallel loop
        for (int i = 1; i <= 8; i++) s.end[-i] += 1 + first.u[0];
        add(&next, 0, 8);
    }
    printf("end: %g %g\n", s.end[-1], next.u[0]);
}

static void refilled_before_its_delete(void)
{
    double *pool = calloc(16, sizeof *pool);
    struct field a = {pool}, b = {pool + 8};
    #pragma acc enter data copyin(a, b)
    add(&b, 0, 8);
    fill(b.u, 0, 8, 7);
    #pragma acc exit data delete(b)
    #pragma acc data copy(b)
    add(&b, 0, 8);
    #pragma acc exit data delete(a)
    printf("deleted: %g\n", b.u[3]);
}

static void written_while_named(void)
{
    double *pool = calloc(16, sizeof *pool), *u = pool + 8;
    struct field a = {pool}, b = {pool + 8};
    #pragma acc data copy(a, b)
    {
        add(&b, 0, 8);
        #pragma acc data copyin(u[0:8])
        {
            fill(u, 0, 8, 5);
            #pragma acc update device(u[0:8])
            add(&b, 0, 8);
        }
        #pragma acc update device(a)
    }
    printf("named: %g\n", u[3]);
}

struct counts {
    int n;
    double *u;
    #pragma acc shape(u[0:n])
};

static void declared_neighbour(void)
{
    double *pool = calloc(16, sizeof *pool);
    struct counts a = {2, pool};
    struct field b = {pool + 2};
    #pragma acc data copy(a, b)
    {
        #pragma acc serial
        a.u[1] = 3;
        #pragma acc update device(b)
    }
    printf("declared: %g\n", a.u[1]);
}

struct particle { double x; };

static void list_of_pairs(void)
{
    struct { struct particle *p; } s = {calloc(8, sizeof *s.p)};
    struct pair { struct particle *a, *b; } *list = calloc(4, sizeof *list);
    #pragma acc data copy(s) copyin(list[0:4])
    for (int t = 0; t < 3; t++) {
        for (int k = 0; k < 4; k++) list[k] = (struct pair){&s.p[2 * k], &s.p[(2 * (k + t) + 1) % 8]};
        if (t == 2) s.p[2].x = 50;
        #pragma acc update device(list[0:4])
        #pragma acc parallel loop
        for (int k = 0; k < 4; k++) list[k].a->x += 1, list[k].b->x -= 1;
        #pragma acc parallel loop
        for (int i = 0; i < 8; i++) s.p[i].x *= 2;
    }
    printf("pairs: %g %g %g\n", s.p[0].x, s.p[1].x, s.p[2].x);
}

int main(void)
{
    for (int n = 8; n < 100000; n *= 10000) neighbour_is_fetched(n), whole_around_a_view(n);
    ghost_cells();
    known_by_its_end();
    refilled_before_its_delete();
    written_while_named();
    declared_neighbour();
    list_of_pairs();
    return 0;
}
