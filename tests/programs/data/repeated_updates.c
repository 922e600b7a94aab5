/* An update that repeats the last one does not walk again, and so must notice every change of the
 * structure. Each change here follows updates in which only numbers changed. */
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 3000, LENGTH = 4, LONGER = 5 };

struct cell {
    int count, declared_count;
    short *values, *declared;
#pragma acc shape(declared [0:declared_count])
    struct cell *next;
};

struct mesh {
    struct cell *cells;
};

static struct mesh mesh;

#pragma acc routine seq
static long add_up(const struct cell *cell)
{
    long sum = 0;
    for (int depth = 1; cell; cell = cell->next, depth++) {
        for (int k = 0; k < cell->count; k++)
            sum += cell->values[k] * depth;
        for (int k = 0; k < cell->declared_count; k++)
            sum += cell->declared[k];
    }
    return sum;
}

static int is_wrong(void)
{
    static unsigned turn;
    long expected = 0, sum = 0;
    for (int i = 0; i < CELLS; i++) {
        for (struct cell *cell = &mesh.cells[i]; cell; cell = cell->next) {
            for (int k = 0; k < cell->count; k++)
                cell->values[k] = (short)(++turn % 9973);
            for (int k = 0; k < cell->declared_count; k++)
                cell->declared[k] = (short)(++turn % 9973);
        }
        expected += (i + 1) * add_up(&mesh.cells[i]);
    }
#pragma acc update device(mesh)
#pragma acc parallel loop present(mesh) reduction(+ : sum)
    for (int i = 0; i < CELLS; i++) {
        sum += (i + 1) * add_up(&mesh.cells[i]);
        if (mesh.cells[i].count)
            mesh.cells[i].values[0] = -1;
    }
    return sum != expected;
}

static void check(const char *change)
{
    int wrong = 0;
    for (int i = 0; i < 6; i++)
        wrong += is_wrong();
    printf("%s: %d wrong\n", change, wrong);
}

static struct cell make_cell(void)
{
    return (struct cell){LENGTH, 1, malloc(LENGTH * sizeof(short)), malloc(LONGER * sizeof(short))};
}

int main(void)
{
    struct cell *const cells = mesh.cells = malloc(CELLS * sizeof *cells), *const cell = &cells[2000];
    for (int i = 0; i < CELLS; i++)
        cells[i] = make_cell();
    struct cell *spare = malloc(sizeof *spare);
    *spare = make_cell();
#pragma acc enter data copyin(mesh)
    check("none");

    short *swapped = cell->values;
    cell->values = cells[7].values;
    cells[7].values = swapped;
    check("a swap");

    cell->declared_count = LONGER;
    check("a declared length");

    cell->next = spare;
    check("a pointer that was null");

    free(cell->values);
    cell->values = malloc(LONGER * sizeof(short));
    cell->count = LONGER;
    check("a longer block at the same address");

    free(cell->values);
    cell->count = 0;
    check("a freed block");

    cell->values = malloc(LENGTH * sizeof(short));
    cell->count = LENGTH;
    check("a block where a pointer dangled");

#pragma acc serial present(mesh)
    mesh.cells[2000].next = NULL;
#pragma acc update self(mesh)
    cell->next = spare;
    check("a pointer that a kernel changed");

    short *named = cell->values;
#pragma acc enter data copyin(named [0:LENGTH])
#pragma acc serial present(named [0:LENGTH])
    named[1] = 77;
#pragma acc update device(mesh)
#pragma acc exit data copyout(named [0:LENGTH])
    printf("a named block is passed over: %d\n", named[1]);
    check("a block that is no longer named");

    cell->next = NULL;
    *spare = (struct cell){1 << 30, 1 << 30, (short *)8, (short *)8, (struct cell *)8};
    check("rubbish in an object that is no longer reached");
#pragma acc exit data delete (mesh)
    return 0;
}
