/* The host swaps inferred buffers that the kernel reaches only through something else: a pointer that
 * a clause attached, a chain of those, a table, a global, a cast or a member struct; or while
 * kernels are on other queues. */
#include <stdio.h>
#include <stdlib.h>

enum { N = 70, CELLS = 4, STEPS = 5 };
typedef struct { double *cur, *nxt; } patch;
typedef struct { int n; patch *patches; } mesh;
typedef struct level { struct level *finer; mesh *mesh; } level;

patch *plain_global, *declared_global;
#pragma acc declare create(declared_global)

static patch *make_patches(void)
{
    patch *patches = calloc(N, sizeof *patches);
    for (int k = 0; k < N; k++)
        patches[k] = (patch){calloc(CELLS, sizeof(double)), calloc(CELLS, sizeof(double))};
    return patches;
}

/* Only the last few, which no sample meets. */
static void swap_last(patch *patches)
{
    for (int k = N - 3; k < N; k++) {
        double *old = patches[k].cur;
        patches[k].cur = patches[k].nxt;
        patches[k].nxt = old;
    }
}

#pragma acc routine seq
static void advance(patch *p)
{
    for (int i = 0; i < CELLS; i++)
        p->nxt[i] = p->cur[i] + 1;
}

#pragma acc routine seq
static void advance_globals(int k)
{
    advance(&plain_global[k]);
    advance(&declared_global[k]);
}

static void by_globals(void)
{
    plain_global = make_patches(), declared_global = make_patches();
    #pragma acc enter data copyin(plain_global[0:N], declared_global[0:N])
    for (int step = 0; step < STEPS; step++) {
        #pragma acc parallel loop
        for (int k = 0; k < N; k++)
            advance_globals(k);
        swap_last(plain_global), swap_last(declared_global);
    }
    #pragma acc exit data copyout(plain_global[0:N], declared_global[0:N])
    printf("globals %g %g\n", plain_global[N - 1].cur[0], declared_global[N - 1].cur[0]);
}

static void by_member_clause(void)
{
    mesh m = {N, make_patches()};
    #pragma acc data copy(m.patches[0:N])
    for (int step = 0; step < STEPS; step++) {
        #pragma acc parallel loop
        for (int k = 0; k < N; k++)
            advance(&m.patches[k]);
        swap_last(m.patches);
    }
    printf("member %g\n", m.patches[N - 1].cur[0]);
}

static void by_chain(int depth)
{
    mesh m = {N, make_patches()};
    level *top = calloc(1, sizeof *top), *at = top;
    #pragma acc enter data copyin(top[0:1])
    for (int d = 0; d < depth; d++, at = at->finer) {
        at->finer = calloc(1, sizeof *at);
        #pragma acc enter data copyin(at->finer[0:1])
    }
    at->mesh = &m;
    #pragma acc enter data copyin(at->mesh[0:1])
    #pragma acc enter data copyin(m.patches[0:N])
    for (int step = 0; step < STEPS; step++) {
        #pragma acc parallel loop present(top[0:1])
        for (int k = 0; k < N; k++) {
            level *finest = top;
            while (finest->finer)
                finest = finest->finer;
            advance(&finest->mesh->patches[k]);
        }
        swap_last(m.patches);
    }
    #pragma acc exit data copyout(m.patches[0:N])
    printf("chain %g\n", m.patches[N - 1].cur[0]);
    #pragma acc exit data delete(m)
}

static void by_table(void)
{
    patch **table = malloc(N * sizeof *table), *patches = make_patches();
    for (int k = 0; k < N; k++)
        *(table[k] = malloc(sizeof(patch))) = patches[k];
    #pragma acc enter data copyin(table[0:N][0:1])
    for (int step = 0; step < STEPS; step++) {
        #pragma acc parallel loop present(table[0:N][0:1])
        for (int k = 0; k < N; k++)
            advance(table[k]);
        double *old = table[N - 1]->cur;
        table[N - 1]->cur = table[N - 1]->nxt;
        table[N - 1]->nxt = old;
    }
    #pragma acc exit data copyout(table[0:N][0:1])
    printf("table %g\n", table[N - 1]->cur[0]);
}

static void by_cast(void)
{
    struct base { int n; };
    struct derived { struct base base; double *now, *next; } *whole = malloc(sizeof *whole);
    *whole = (struct derived){{CELLS}, calloc(CELLS, sizeof(double)), calloc(CELLS, sizeof(double))};
    struct base *base = &whole->base;
    void *context = whole;
    #pragma acc data copy(whole[0:1])
    for (int step = 0; step < 2 * STEPS + 1; step++) {
        if (step % 3) {
            #pragma acc parallel loop
            for (int i = 0; i < base->n; i++)
                ((struct derived *)base)->next[i] = ((struct derived *)base)->now[i] + 1;
        } else {
            #pragma acc parallel loop
            for (int i = 0; i < CELLS; i++)
                ((struct derived *)context)->next[i] = ((struct derived *)context)->now[i] + 1;
        }
        double *old = whole->now;
        whole->now = whole->next;
        whole->next = old;
    }
    printf("cast %g\n", whole->now[0]);
}

static void by_member_struct(void)
{
    enum { MANY = 1000, CHOSEN = 333 };
    struct field { int n; double *values; };
    struct { struct field now, next; } *cells = malloc(MANY * sizeof *cells);
    for (int k = 0; k < MANY; k++) {
        cells[k].now = (struct field){1, calloc(1, sizeof(double))};
        cells[k].next = (struct field){1, calloc(1, sizeof(double))};
    }
    #pragma acc data copy(cells[0:MANY])
    for (int step = 0; step < STEPS; step++) {
        #pragma acc parallel loop
        for (int k = 0; k < MANY; k++)
            cells[k].next.values[0] = cells[k].now.values[0] + 1;
        struct field old = cells[CHOSEN].now;
        cells[CHOSEN].now = cells[CHOSEN].next;
        cells[CHOSEN].next = old;
    }
    printf("struct %g\n", cells[CHOSEN].now.values[0]);
}

static void on_queues(void)
{
    patch *patches = make_patches();
    #pragma acc data copy(patches[0:N])
    {
        for (int step = 0; step < STEPS; step++) {
            for (int k = N - 3; k < N; k++) {
                #pragma acc serial async(k % 3)
                advance(&patches[k]);
            }
            swap_last(patches);
        }
        #pragma acc wait
    }
    printf("queues %g %g %g\n", patches[N - 3].cur[0], patches[N - 2].cur[0], patches[N - 1].cur[0]);
}

/* An update of the outer struct brings what is inferred behind the inner one, which is named too. */
static void update_through_name(void)
{
    struct solver { struct grid { double *u; } *grid; } solver;
    struct grid grid = {calloc(CELLS, sizeof(double))};
    solver.grid = &grid;
    #pragma acc data copy(grid, solver)
    {
        #pragma acc parallel loop present(solver)
        for (int i = 0; i < CELLS; i++)
            solver.grid->u[i] = i;
        #pragma acc update self(solver)
        printf("update %g\n", grid.u[CELLS - 1]);
    }
}

int main(void)
{
    by_globals();
    by_member_clause();
    by_chain(0);
    by_chain(6);
    by_chain(40);
    by_table();
    by_cast();
    by_member_struct();
    on_queues();
    update_through_name();
}
