/* An update of one row sends that row and no other, however the rows were cut from their pool. */
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 8 };
struct row { int n; double *v; };
struct fixed { double *v; };
struct node { double value; };
struct handle { struct node *node; };

static void show(const double *pool, int n)
{
    for (int i = 0; i < n; i++)
        printf("%g ", pool[i]);
    puts("");
}

/* Empty rows point at the next one, or at the pool's end. */
static void with_empty_rows(int changed, int enters_each)
{
    const int lengths[ROWS] = {0, 3, 0, 0, 2, 3, 0, 0};
    double *pool = calloc(8, sizeof *pool), *top = pool;
    struct row *rows = calloc(ROWS, sizeof *rows);
    for (int k = 0; k < ROWS; top += lengths[k++])
        rows[k] = (struct row){lengths[k], top};
    const int step = enters_each ? 1 : ROWS;
    for (int k = 0; k < ROWS; k += step) {
#pragma acc enter data copyin(rows[k:step])
    }
    for (int k = 0; k < ROWS; k++) {
        struct row *row = &rows[k];
#pragma acc parallel loop present(row[0:1])
        for (int i = 0; i < row->n; i++)
            row->v[i] -= k + 0.1;
    }
    for (int i = 0; i < rows[changed].n; i++)
        rows[changed].v[i] = 0;
#pragma acc update device(rows[changed:1])
    for (int k = 0; k < ROWS; k += step) {
#pragma acc exit data copyout(rows[k:step])
    }
    show(pool, 8);
    free(rows);
    free(pool);
}

/* These constants are no lower bounds. */
static void stepping_back(void)
{
    double *pool = calloc(16, sizeof *pool);
    struct node *nodes = calloc(4, sizeof *nodes);
    struct fixed rows[4];
    struct handle handles[4];
    for (int k = 0, used = 0; k < 4; k++) {
        used += 4;
        rows[k].v = pool + used - 4;
        handles[k].node = nodes + (k + 1) - 1;
    }
#pragma acc data copy(rows, handles)
    {
#pragma acc parallel loop
        for (int k = 0; k < 4; k++) {
            for (int i = 0; i < 4; i++)
                rows[k].v[i] += 1;
            handles[k].node->value += 1;
        }
        for (int i = 0; i < 4; i++)
            rows[2].v[i] = 100;
        handles[2].node->value = 100;
#pragma acc update device(rows[2:1], handles[2:1])
    }
    show(pool, 16);
    printf("%g %g %g %g\n", nodes[0].value, nodes[1].value, nodes[2].value, nodes[3].value);
    free(nodes);
    free(pool);
}

int main(void)
{
    for (int enters_each = 0; enters_each < 2; enters_each++)
        for (int changed = 0; changed < ROWS; changed++)
            with_empty_rows(changed, enters_each);
    stepping_back();
}
