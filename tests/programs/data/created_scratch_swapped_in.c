/* A struct's buffer changes places with scratch that a clause only created. The program has no update
 * of a struct, so the results must come back by the exits alone. */
#include <stdio.h>
#include <stdlib.h>

enum { N = 8 };
typedef struct { double *u; } field;
typedef struct { double *cur, *next; } pair;
typedef struct { double **rows, **spare, *weights; } grid;

static double *zeros(void) { return calloc(N, sizeof(double)); }

static double **table(void)
{
    double **rows = malloc(N * sizeof *rows);
    for (int i = 0; i < N; i++)
        rows[i] = zeros();
    return rows;
}

static void advance(field *f, double **scratch, int steps)
{
    for (int step = 0; step < steps; step++) {
        double *next = *scratch;
        #pragma acc parallel loop present(f[0:1], next[0:N])
        for (int i = 0; i < N; i++)
            next[i] = f->u[N - 1 - i] + i;
        *scratch = f->u;
        f->u = next;
    }
}

static void by_exit_data(int steps)
{
    field f = {zeros()};
    double *scratch = zeros();
    #pragma acc enter data copyin(f) create(scratch[0:N])
    advance(&f, &scratch, steps);
    #pragma acc exit data copyout(f) delete(scratch[0:N])
    printf("exit data %g\n", f.u[2]);
}

/* What the host writes between the two exits stays. */
static void scratch_outlives_struct(int steps)
{
    field f = {zeros()};
    double *scratch = zeros();
    #pragma acc data create(scratch[0:N])
    {
        #pragma acc data copy(f)
        advance(&f, &scratch, steps);
        f.u[2] += 100;
    }
    printf("outer scratch %g\n", f.u[2]);
}

static void fetched_by_name(int steps)
{
    field f = {zeros()};
    double *scratch = zeros();
    #pragma acc data copy(f) create(scratch[0:N])
    {
        advance(&f, &scratch, steps);
        double *results = f.u;
        #pragma acc update self(results[0:N])
        results[2] += 100;
    }
    printf("updated %g\n", f.u[2]);
}

static void member_as_scratch(int steps)
{
    pair p = {zeros(), zeros()};
    #pragma acc enter data copyin(p)
    #pragma acc enter data create(p.next[0:N])
    for (int step = 0; step < steps; step++) {
        #pragma acc parallel loop
        for (int i = 0; i < N; i++)
            p.next[i] = p.cur[N - 1 - i] + i;
        double *old = p.cur;
        p.cur = p.next;
        p.next = old;
    }
    #pragma acc exit data delete(p.next[0:N])
    #pragma acc exit data copyout(p)
    printf("member %g\n", p.cur[2]);
}

static void table_as_scratch(int steps)
{
    grid g = {table(), NULL, zeros()};
    double **next = table();
    #pragma acc data copy(g) create(next[0:N][0:N])
    for (int step = 0; step < steps; step++) {
        #pragma acc parallel loop collapse(2)
        for (int i = 0; i < N; i++)
            for (int j = 0; j < N; j++)
                next[i][j] = g.rows[j][i] + j + g.weights[j];
        double **old = g.rows;
        g.rows = next;
        next = old;
    }
    printf("table %g\n", g.rows[2][3]);
}

int main(void)
{
    for (int steps = 1; steps <= 4; steps++) {
        by_exit_data(steps);
        scratch_outlives_struct(steps);
        fetched_by_name(steps);
        member_as_scratch(steps);
        table_as_scratch(steps);
    }
}
