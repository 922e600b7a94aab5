/* Helpers have clauses of their own, so the mesh's blocks count as moved by hand. A region or an
 * update that names the mesh alone still means all that lies behind it. */
#include <stdio.h>
#include <stdlib.h>

enum { BLOCKS = 3, N = 8 };
struct block { int n; double *u; };
struct mesh { struct block *blocks; };

static void shift(struct block view)
{
#pragma acc parallel loop copyin(view)
    for (int i = 0; i < view.n; i++)
        view.u[i] += 10;
}

static void scale(struct block *block)
{
    double *x = block->u;
#pragma acc parallel loop copy(x[0:N])
    for (int i = 0; i < N; i++)
        x[i] *= 2;
}

static void add(struct block *block)
{
#pragma acc data copyin(block[0:1])
#pragma acc parallel loop
    for (int i = 0; i < block->n; i++)
        block->u[i] += 2;
}

static void put(struct block *block)
{
    double *x = block->u;
#pragma acc enter data copyin(x[0:N])
}

static void show(const struct mesh *mesh)
{
    for (int k = 0; k < BLOCKS; k++)
        printf("%g%c", mesh->blocks[k].u[0], k + 1 < BLOCKS ? ' ' : '\n');
}

int main(void)
{
    struct mesh mesh = {calloc(BLOCKS, sizeof *mesh.blocks)};
    for (int k = 0; k < BLOCKS; k++)
        mesh.blocks[k] = (struct block){N, calloc(N, sizeof(double))};
#pragma acc parallel loop copy(mesh)
    for (int k = 0; k < BLOCKS; k++)
        for (int i = 0; i < N; i++)
            mesh.blocks[k].u[i] = k;

#pragma acc data copy(mesh)
    {
        shift(mesh.blocks[1]);
        scale(&mesh.blocks[1]);
    }
    show(&mesh);

#pragma acc data copy(mesh)
    for (int k = 0; k < BLOCKS; k++)
        add(&mesh.blocks[k]);
    show(&mesh);

    for (int k = 0; k < BLOCKS; k++)
        put(&mesh.blocks[k]);
#pragma acc data copyin(mesh)
    {
        mesh.blocks[2].u[0] = 100;
#pragma acc update device(mesh)
#pragma acc parallel loop
        for (int k = 0; k < BLOCKS; k++)
            mesh.blocks[k].u[0] += 1;
#pragma acc update self(mesh)
    }
    show(&mesh);
    for (int k = 0; k < BLOCKS; k++) {
#pragma acc exit data delete(mesh.blocks[k].u[0:N])
        free(mesh.blocks[k].u);
    }
    free(mesh.blocks);
}
