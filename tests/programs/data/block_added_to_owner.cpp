/* A new block's vector is first needed by a kernel that has the block by reference. The owner must
 * keep it. A helper's clause makes that member count as moved by hand. */
#include <cstdio>
#include <memory>
#include <vector>

constexpr int N = 8;
struct Block { std::vector<long> u = std::vector<long>(N); };
static std::vector<std::unique_ptr<Block>> blocks;

void clear(Block &block)
{
    long *u = block.u.data();
#pragma acc parallel loop copyout(u[0:N])
    for (int i = 0; i < N; i++)
        u[i] = 0;
}

static void raise(Block &block)
{
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
        block.u[i] += 10;
}

static void raise_all(int count)
{
#pragma acc parallel loop
    for (int k = 0; k < count; k++)
        for (int i = 0; i < N; i++)
            (*blocks[k]).u[i] += 1;
}

int main()
{
    blocks.emplace_back(new Block);
#pragma acc enter data copyin(blocks)
    raise_all(1);
#pragma acc update self(blocks)
    blocks.emplace_back(new Block(*blocks[0]));
#pragma acc update device(blocks)
    raise(*blocks[1]);
    raise_all(2);
#pragma acc exit data copyout(blocks)
    std::printf("%ld %ld\n", blocks[0]->u[0], blocks[1]->u[0]);
}
