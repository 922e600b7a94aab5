/* The host gives one block of a present mesh a new buffer. The mesh must hold it, though a kernel
 * first meets it by another way. */
#include <cstdio>
#include <vector>

constexpr int N = 8;
struct Block { std::vector<double> u = std::vector<double>(N, 1.0); };
struct Mesh { std::vector<Block> blocks; };

static void smooth(Block &block)
{
    std::vector<double> next(N);
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
        next[i] = block.u[i] + 10;
    block.u.swap(next);
}

static void raise(Block &block)
{
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
        block.u[i] += 1000;
}

static void raise_present(Block &block)
{
#pragma acc parallel loop present(block)
    for (int i = 0; i < N; i++)
        block.u[i] += 1000;
}

int main()
{
    Mesh mesh;
    mesh.blocks.resize(4);
#pragma acc data copy(mesh)
    {
#pragma acc parallel loop
        for (int k = 0; k < 4; k++)
            for (int i = 0; i < N; i++)
                mesh.blocks[k].u[i] += 1;
        smooth(mesh.blocks[0]);
        std::vector<Block *> active{&mesh.blocks[2], &mesh.blocks[0]};
#pragma acc parallel loop copyin(active)
        for (int k = 0; k < 2; k++)
            for (int i = 0; i < N; i++)
                active[k]->u[i] += 100;
        smooth(mesh.blocks[1]);
        raise(mesh.blocks[1]);
        raise_present(mesh.blocks[1]);
    }
    for (const Block &block : mesh.blocks)
        std::printf("%g\n", block.u[0]);
}
