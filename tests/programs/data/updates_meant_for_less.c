// An update of the device reaches data that is another's, and must not undo the stores there.
#include <stdio.h>
#include <stdlib.h>

enum { N = 8, BLOCKS = 3 };
struct block {
    double *u;
    struct block *neighbour;
};
struct world {
    struct block *blocks[BLOCKS];
};
struct probe {
    const double *field;
    double weight;
};
struct matrix {
    double **rows;
};

static double *zeros(int n) { return calloc((size_t)n, sizeof(double)); }

static void one_of_several_blocks(void)
{
    struct world world;
    for (int k = 0; k < BLOCKS; k++)
        (world.blocks[k] = malloc(sizeof(struct block)))->u = zeros(N);
    for (int k = 0; k < BLOCKS; k++)
        world.blocks[k]->neighbour = world.blocks[(k + 1) % BLOCKS];
#pragma acc data copy(world)
    for (int step = 0; step < BLOCKS; step++) {
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            for (int k = 0; k < BLOCKS; k++)
                world.blocks[k]->u[i] += 1 + world.blocks[k]->neighbour->u[i];
        struct block *block = world.blocks[step];
        for (int i = 0; i < N; i++)
            block->u[i] = step + 0.5;
#pragma acc update device(block[0:1])
    }
    printf("%g %g\n", world.blocks[0]->u[0], world.blocks[1]->u[0]);
}

static void observer(void)
{
    struct block block = {zeros(N), NULL};
    struct probe probe = {block.u, 0};
    double sum = 0;
#pragma acc data copy(block, probe)
    for (int step = 1; step <= 3; step++) {
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            block.u[i] += 1;
        probe.weight = step;
#pragma acc update device(probe)
#pragma acc parallel loop reduction(+ : sum)
        for (int i = 0; i < N; i++)
            sum += probe.weight * probe.field[i];
    }
    printf("%g %g\n", block.u[0], sum);
}

static void row_that_counts_from_one(void)
{
    enum { ROWS = 4 };
    struct matrix m = {malloc(ROWS * sizeof(double *))};
    m.rows[0] = zeros(ROWS * N + 1);
    for (int j = 1; j < ROWS; j++)
        m.rows[j] = m.rows[j - 1] + N;
#pragma acc data copy(m)
    {
#pragma acc parallel loop
        for (int j = 0; j < ROWS; j++)
            for (int i = 1; i <= N; i++)
                m.rows[j][i] += j + 1;
        for (int i = 1; i <= N; i++)
            m.rows[2][i] = 9;
#pragma acc update device(m.rows[2])
    }
    printf("%g %g %g\n", m.rows[1][N], m.rows[2][N], m.rows[3][1]);
}

int main(void)
{
    one_of_several_blocks();
    observer();
    row_that_counts_from_one();
}
