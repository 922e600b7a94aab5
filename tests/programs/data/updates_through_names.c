/* A program that relies on inference updates a struct, and expects that to reach arrays which have
 * clauses of their own. Where it manages those by name, nothing newer may be lost. */
#include <stdio.h>
#include <stdlib.h>

#define LOOP(n) for (int i = 0; i < (n); i++)

enum { N = 20001 };
typedef struct { int n; double dt, *u, *table; } field;
typedef struct { int n; float *cur, *nxt; int *steps; } pair;
typedef struct { double energy, *cells; } patch;
typedef struct { int n; patch *patches; } mesh;
typedef struct { field *field; double gain; } solver;
typedef struct { int n; int **rows; int *calls; } matrix;
typedef struct tile { struct tile *east; double *cells; } tile;

static double *doubles(int n) { return calloc(n, sizeof(double)); }

static void shared_table(void)
{
    double *table = doubles(N);
    field f = {N, 1, doubles(N), table};
#pragma acc enter data copyin(table[0:N])
#pragma acc enter data copyin(f)
    for (int step = 0; step < 3; step++) {
#pragma acc parallel loop present(table[0:N])
        LOOP(N) table[i] += 1;
#pragma acc parallel loop present(f)
        LOOP(f.n) f.u[i] += f.table[i];
#pragma acc update self(f)
        f.table[N / 2] += 100;
#pragma acc update device(f)
    }
    printf("shared table: %g %g %g\n", f.u[0], f.u[N / 2], table[N - 1]);
#pragma acc exit data delete(f, table[0:N])
}

/* The struct is sent for its step alone, while the host's table is stale; and it is fetched while
 * the host has a newer table. */
static void managed_by_name(void)
{
    double *table = doubles(N);
    field f = {N, 1, doubles(N), table};
#pragma acc data copy(table[0:N], f)
    for (int step = 0; step < 4; step++) {
#pragma acc parallel loop
        LOOP(f.n) f.table[i] += f.dt + f.u[i];
        if (step == 1) {
            LOOP(N) table[i] = 50;
#pragma acc update self(f)
#pragma acc update device(table[0:N])
        }
        f.dt *= 2;
#pragma acc update device(f)
    }
    printf("managed by name: %g %g\n", table[0], table[N - 1]);
}

static void grown_on_device(void)
{
    pair p = {3, calloc(3, sizeof(float)), NULL, calloc(1, sizeof(int))};
    *p.steps = 2;
#pragma acc enter data copyin(p)
    for (int step = 0; step < 4; step++) {
#pragma acc parallel loop present(p)
        LOOP(p.n) p.cur[i] += i * *p.steps;
        const int n = p.n;
        float *old = p.cur, *grown = malloc(2 * n * sizeof *grown);
#pragma acc enter data create(grown[0:2 * n])
#pragma acc parallel loop present(grown[0:2 * n], old[0:n])
        LOOP(2 * n) grown[i] = old[i / 2];
#pragma acc exit data delete(old[0:n])
        free(old);
        p.cur = grown, p.n = 2 * n;
#pragma acc update device(p.n)
#pragma acc enter data attach(p.cur)
    }
#pragma acc update self(p)
    double sum = 0;
    LOOP(p.n) sum += p.cur[i];
    printf("grown on the device: %g\n", sum);
#pragma acc exit data delete(p.cur[0:p.n], p)
}

static void named_middle(void)
{
    mesh m = {3, calloc(3, sizeof(patch))};
    LOOP(m.n) m.patches[i].cells = doubles(4);
#pragma acc data copy(m, m.patches[0:m.n])
    for (int step = 0; step < 3; step++) {
#pragma acc parallel loop present(m)
        LOOP(m.n) m.patches[i].energy += m.patches[i].cells[3] += 1;
#pragma acc update self(m)
        m.patches[0].cells[3] *= 3;
        m.patches[1].energy = -1;
        if (step == 1)
            m.patches[2].cells = doubles(8);
#pragma acc update device(m)
    }
    printf("named middle: %g %g %g\n", m.patches[0].energy, m.patches[1].energy,
           m.patches[2].cells[3]);
}

/* The host starts again with no fetch. */
static void named_struct(void)
{
    field f = {N, 1, doubles(N), NULL};
    solver s = {&f, 2};
#pragma acc data copy(f, s)
    for (int run = 0; run < 3; run++) {
        LOOP(N) f.u[i] = 10 * run + 1;
        f.dt = run + 1;
#pragma acc update device(s)
#pragma acc parallel loop
        LOOP(s.field->n) s.field->u[i] += s.gain * s.field->dt;
    }
    printf("named struct: %g %g\n", f.u[0], f.u[N - 1]);
}

static void named_rows(void)
{
    matrix a = {3, malloc(3 * sizeof(int *)), calloc(3, sizeof(int))};
    LOOP(a.n) a.rows[i] = calloc(3, sizeof(int));
#pragma acc data copyin(a, a.rows[0:3][0:3])
    for (int step = 0; step < 3; step++) {
#pragma acc parallel loop
        LOOP(a.n) a.rows[i][1] += a.rows[i][0] + ++a.calls[i];
        a.rows[2][0] += 10;
#pragma acc update device(a.n)
#pragma acc update self(a)
#pragma acc update device(a)
    }
    printf("named rows: %d %d\n", a.rows[0][1], a.rows[2][1]);
}

static void swapped_names(void)
{
    pair p = {4, calloc(4, sizeof(float)), calloc(4, sizeof(float)), calloc(4, sizeof(int))};
#pragma acc data copy(p, p.cur[0:4]) create(p.nxt[0:4])
    for (int step = 0; step < 5; step++) {
#pragma acc parallel loop present(p)
        LOOP(p.n) p.nxt[i] = p.cur[i] + ++p.steps[i];
        float *old = p.cur;
        p.cur = p.nxt;
        p.nxt = old;
    }
    printf("swapped names: %g\n", p.cur[0]);
}

/* Each is updated while its neighbour has newer values on the device. */
static void neighbours(void)
{
    tile *tiles[3];
    LOOP(3) (tiles[i] = malloc(sizeof(tile)))->cells = doubles(2);
    LOOP(3) tiles[i]->east = tiles[(i + 1) % 3];
    LOOP(3) {
#pragma acc enter data copyin(tiles[i][0:1])
    }
    for (int k = 0; k < 9; k++) {
        tile *t = tiles[k % 3];
#pragma acc update self(t[0:1])
        t->cells[1] += k;
#pragma acc update device(t[0:1])
#pragma acc serial present(t[0:1])
        t->east->cells[0] += t->cells[0] + t->cells[1];
    }
#pragma acc update self(tiles[0][0:1])
    tile *first = tiles[0];
    first->east->cells[0] = -1;
#pragma acc update device(first[0:1])
#pragma acc serial present(first[0:1])
    first->east->cells[0] *= 2;
#pragma acc update self(first[0:1])
    printf("neighbours: %g %g %g\n", tiles[0]->cells[0], tiles[1]->cells[0], tiles[2]->cells[0]);
}

/* Code that marks nothing stores in the table. */
static void handed_out(void)
{
    double *table = doubles(N);
    field f = {N, 1, doubles(N), table};
#pragma acc data copyin(table[0:N], f)
    for (int step = 0; step < 2; step++) {
#pragma acc host_data use_device(table)
        {
            double *raw = table;
#pragma acc parallel loop deviceptr(raw)
            LOOP(N) raw[i] += 3;
        }
#pragma acc update self(f)
        table[1] *= 2;
#pragma acc update device(f)
    }
    printf("handed out: %g %g\n", table[0], table[1]);
}

static void pivots(void)
{
    enum { ROWS = 40 };
    matrix a = {ROWS, malloc(ROWS * sizeof(int *)), calloc(2, sizeof(int))};
    LOOP(ROWS) a.rows[i] = calloc(2, sizeof(int));
#pragma acc data copy(a, a.rows[0:ROWS][0:2])
    for (int k = ROWS - 3; k < ROWS; k++) {
        int *old = a.rows[k];
        a.rows[k] = a.rows[ROWS - 1];
        a.rows[ROWS - 1] = old;
#pragma acc parallel loop
        LOOP(2) a.rows[k][i] += ++a.calls[i];
    }
    printf("pivots: %d %d %d\n", a.rows[ROWS - 3][0], a.rows[ROWS - 2][0], a.rows[ROWS - 1][0]);
}

static double declared[4];
#pragma acc declare create(declared)

static void declared_global(void)
{
    field f = {4, 1, doubles(4), declared};
#pragma acc data copy(f)
    for (int step = 0; step < 2; step++) {
        LOOP(4) declared[i] += i;
#pragma acc update device(f)
#pragma acc parallel loop
        LOOP(f.n) f.table[i] *= 2 + f.u[i];
#pragma acc update self(f)
    }
    printf("declared global: %g\n", declared[3]);
}

int main(void)
{
    shared_table();
    managed_by_name();
    grown_on_device();
    named_middle();
    named_struct();
    named_rows();
    swapped_names();
    neighbours();
    handed_out();
    pivots();
    declared_global();
}
