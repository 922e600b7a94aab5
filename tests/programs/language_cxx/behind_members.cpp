// Clauses that name an element or a member behind a container or a pointer, and not its owner.
#include <cstdio>
#include <memory>
#include <vector>

struct Block { int n = 2; int a[4] = {}; };

struct Grid {
    std::vector<Block> blocks{3};
    std::unique_ptr<Block> extra{new Block};
    Block *raw = new Block[3];

    void fill()
    {
        #pragma acc parallel loop copy(raw[1].a[0:4])
        for (int i = 0; i < 4; i++)
            raw[1].a[i] = raw[1].n * i;
        #pragma acc serial copy(raw[2])
        raw[2].n = 9;
    }
};

template <class Owner> void mark(Owner &owner)
{
    #pragma acc parallel loop copy(owner.raw[1].a[0:4])
    for (int i = 0; i < 4; i++)
        owner.raw[1].a[i] += 100;
}

// A kernel indexes a vector from its start, and asks for its size, whatever part a clause names.
static void parts_of_vectors()
{
    std::vector<int> v(8);
    #pragma acc parallel loop copy(v[2:4])
    for (int i = 2; i < 6; i++)
        v[i] = i;
    #pragma acc data copy(v.data()[0:3])
    {
        #pragma acc parallel loop
        for (int i = 0; i < 3; i++)
            v[i] += v.size();
    }
    std::printf("%d %d %d\n", v[0], v[2], v[5]);
}

int main()
{
    parts_of_vectors();
    Grid g;
    g.fill();
    mark(g);
    #pragma acc parallel loop copy(g.blocks[1])
    for (int i = 0; i < 4; i++)
        g.blocks[1].a[i] += 4;
    #pragma acc data copy(g.blocks[2].a, g.extra->a[0:4])
    {
        #pragma acc parallel loop
        for (int i = 0; i < 4; i++)
            g.extra->a[i] = g.blocks[2].a[i] += g.extra->n + i;
    }
    std::printf("%d %d %d %d %d\n", g.raw[1].a[3], g.raw[2].n, g.blocks[1].a[3], g.blocks[2].a[3], g.extra->a[2]);
}
