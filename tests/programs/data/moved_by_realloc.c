// realloc moves structs that have entered, or shrinks a large array in place.
// modes: sim gpu
#include <stdio.h>
#include <stdlib.h>

struct block {
    double *u;
};

static void add_one(struct block *block, int n)
{
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        block->u[i] += 1;
}

static void appended(void)
{
    enum { N = 8, BLOCKS = 5 };
    struct block *blocks = NULL;
    for (int count = 1; count <= BLOCKS; count++) {
        blocks = realloc(blocks, (size_t)count * sizeof *blocks);
        blocks[count - 1].u = calloc(N, sizeof(double));
#pragma acc enter data copyin(blocks[count - 1:1])
        for (int k = 0; k < count; k++)
            add_one(&blocks[k], N);
    }
    for (int k = 0; k < BLOCKS; k++) {
#pragma acc exit data copyout(blocks[k:1])
        printf("%g ", blocks[k].u[0]);
    }
}

static void shrunk(void)
{
    int n = 20000;
    struct block block = {calloc((size_t)n, sizeof(double))};
#pragma acc data copy(block)
    for (int k = 0; k < 4; k++) {
        add_one(&block, n);
        n = n * 3 / 4;
        block.u = realloc(block.u, (size_t)n * sizeof(double));
    }
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += block.u[i];
    printf("%g\n", sum / n);
}

int main(void)
{
    appended();
    shrunk();
}
