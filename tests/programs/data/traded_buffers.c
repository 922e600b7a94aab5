/* Data that is on the device for one struct, while the program means it for another, or for none. */
#include <stdio.h>
#include <stdlib.h>

#define LOOP for (int i = 0; i < N; i++)

enum { N = 8 };
typedef struct { double *u; } field;
typedef struct { double *staged, *other; } staging;

static double *doubles(int n) { return calloc(n, sizeof(double)); }

static void trade(field *a, field *b)
{
    double *old = a->u;
    a->u = b->u;
    b->u = old;
}

static void overwritten_after_trade(int by_exit)
{
    field a = {doubles(N)}, b = {doubles(N)};
#pragma acc enter data copyin(a, b)
    trade(&a, &b);
#pragma acc parallel loop
    LOOP a.u[i] = 1, b.u[i] = 2;
    LOOP b.u[i] = 5;
#pragma acc update self(a) if(!by_exit)
#pragma acc exit data copyout(a) if(by_exit)
#pragma acc update device(b)
#pragma acc exit data copyout(a, b)
    printf("overwritten after a trade: %g %g\n", a.u[0], b.u[0]);
}

static void only_one_partner_updated(void)
{
    double *pool = doubles(3 * N);
    field a = {pool}, b = {pool + N}, absent = {pool + 2 * N};
#pragma acc data copy(a, b)
    {
        trade(&b, &absent);
#pragma acc update device(b)
#pragma acc parallel loop
        LOOP b.u[i] += a.u[i] + 1;
        trade(&a, &b);
        b.u[0] = 77;
#pragma acc update device(b)
    }
    printf("only one partner updated: %g %g\n", a.u[0], b.u[0]);
}

static void absent_sibling(void)
{
    double *pool = doubles(2 * N);
    field both[2] = {{pool}, {pool + N}}, *first = both, *second = both + 1;
#pragma acc data copy(first[0:1])
    {
#pragma acc parallel loop
        LOOP first->u[i] += 1;
        double *p = second->u;
#pragma acc parallel loop
        LOOP p[i] += 2;
        printf("absent sibling: %g\n", p[0]);
    }
}

static void fill(double *p)
{
#pragma acc data pcreate(p[0:N])
#pragma acc parallel loop
    LOOP p[i] = i + 1;
}

static void filled_under_create(void)
{
    staging s = {doubles(N), doubles(N)};
#pragma acc data copy(s)
    {
        fill(s.staged);
#pragma acc parallel loop
        LOOP s.other[i] = 2 * s.staged[i];
    }
    printf("filled under create: %g %g\n", s.staged[N - 1], s.other[N - 1]);
}

/* The clause in fill() leaves this member alone until a kernel needs it. */
static void traded_into_absent_member(void)
{
    staging a = {doubles(N), doubles(N)}, b = {doubles(N), doubles(N)};
#pragma acc enter data copyin(a)
    double *p = a.staged;
#pragma acc parallel loop
    LOOP p[i] = 4;
#pragma acc enter data copyin(b)
    a.staged = b.staged, b.staged = p;
#pragma acc update self(b)
    printf("traded into an absent member: %g\n", b.staged[0]);
#pragma acc exit data delete(a, b)
}

static void shared_child_regrown(void)
{
    field child = {doubles(N)};
    struct parent { field *child; } a = {&child}, b = {&child};
#pragma acc enter data copyin(a)
#pragma acc enter data copyin(b)
    child.u = doubles(N);
#pragma acc update device(child)
#pragma acc exit data copyout(b)
#pragma acc parallel loop
    LOOP a.child->u[i] = 6;
#pragma acc exit data copyout(a)
    printf("shared child regrown: %g\n", child.u[0]);
}

static void fill_halos(double **fields)
{
#pragma acc parallel loop copyin(fields[0:2])
    for (int k = 0; k < 2; k++)
        fields[k][0] = 8;
}

/* No kernel names the members. */
static void table_of_fields(void)
{
    struct { double *east, *west; } s = {doubles(N), doubles(N)};
#pragma acc data copy(s)
    fill_halos((double *[]){s.east, s.west});
    printf("table of fields: %g %g\n", s.east[0], s.west[0]);
}

static void unlinked_node(void)
{
    struct node { double *u; struct node *next; } *second = malloc(sizeof *second), head = {doubles(N), second};
    *second = (struct node){doubles(N), NULL};
#pragma acc data copy(head)
    {
#pragma acc parallel loop
        LOOP head.next->u[i] = 1;
#pragma acc update self(head)
        head.next = NULL;
        second->u[0] = -1;
#pragma acc update device(head.next)
#pragma acc parallel loop copy(second[0:1])
        LOOP second->u[i] *= 2;
        printf("unlinked node: %g %g\n", second->u[0], second->u[1]);
    }
}

static void stored_pointers_outlast_targets(void)
{
    field mesh = {doubles(N)}, probe = {NULL}, input = {doubles(N)}, gathered = {NULL};
    input.u[1] = 3;
#pragma acc enter data copyin(mesh, probe, gathered)
#pragma acc serial copyin(input)
    gathered = input;
#pragma acc serial
    probe.u = mesh.u + (int)gathered.u[1];
#pragma acc exit data delete(mesh)
#pragma acc exit data copyout(probe, gathered)
    printf("stored pointers: %d %d\n", probe.u == mesh.u + 3, gathered.u == input.u);
}

static void owner_that_no_kernel_uses(void)
{
    double *buffer = doubles(N);
    struct { double *storage; } owner = {buffer};
    field solver = {buffer};
#pragma acc data copyin(solver) copy(owner)
    for (int step = 0; step < 2; step++) {
#pragma acc update self(owner)
        buffer[0] += 1;
#pragma acc update device(owner)
#pragma acc parallel loop
        LOOP solver.u[i] *= 3;
    }
    printf("owner that no kernel uses: %g\n", buffer[0]);
}

static void one_plane_of_three(void)
{
    double *cells = doubles(6), **rows = malloc(6 * sizeof *rows);
    struct { double ***planes; } box = {malloc(3 * sizeof *box.planes)};
    for (int k = 0; k < 6; k++)
        rows[k] = cells + k, box.planes[k / 2] = rows + k / 2 * 2;
#pragma acc data copy(box)
    {
#pragma acc parallel loop
        for (int k = 0; k < 6; k++)
            box.planes[k / 2][k % 2][0] = 9;
        cells[0] = cells[1] = 1;
#pragma acc update device(box.planes[0:1])
    }
    printf("one plane of three: %g %g %g\n", cells[1], cells[2], cells[5]);
}

static void first_of_anothers_array(void)
{
    struct { field *all; } mesh = {malloc(2 * sizeof(field))};
    struct { field *one; double gain; } probe = {mesh.all, 1};
    mesh.all[0].u = doubles(N), mesh.all[1].u = doubles(N);
#pragma acc data copy(mesh, probe)
    {
#pragma acc parallel loop
        LOOP mesh.all[1].u[i] = probe.gain + probe.one->u[i];
        probe.gain = 2;
#pragma acc update device(probe)
    }
    printf("first of another's array: %g\n", mesh.all[1].u[0]);
}

int main(void)
{
    overwritten_after_trade(0);
    overwritten_after_trade(1);
    only_one_partner_updated();
    absent_sibling();
    filled_under_create();
    traded_into_absent_member();
    shared_child_regrown();
    table_of_fields();
    unlinked_node();
    one_plane_of_three();
    first_of_anothers_array();
    owner_that_no_kernel_uses();
    stored_pointers_outlast_targets();
}
