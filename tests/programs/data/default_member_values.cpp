/* Only a member's default value says that kernels reach a vector through it. */
#include <cstdio>
#include <utility>
#include <vector>

typedef std::vector<double> values;

struct Grid {
    values a = values(10, 1), b = a;
    values *cur = &a, *next = &b;
};

struct Mesh { values widths = values(10, 2), heights = values(10, 3), depths = values(10, 1); };
struct Listed { const values &widths; };
struct Constructed {
    const values &heights;
    explicit Constructed(const values &given) : heights(given) {}
};

struct Simulation {
    Grid grid;
    Mesh mesh;
    values Mesh::*chosen = &Mesh::depths;
    Listed listed{mesh.widths};
    Constructed constructed{mesh.heights};
};

int main()
{
    Simulation s;
#pragma acc data copy(s)
    for (int step = 0; step < 3; step++) {
#pragma acc parallel loop
        for (int i = 0; i < 10; i++)
            (*s.grid.next)[i] = (*s.grid.cur)[i] + s.listed.widths[i] * s.constructed.heights[i] * (s.mesh.*s.chosen)[i];
        std::swap(s.grid.cur, s.grid.next);
    }
    std::printf("%g\n", (*s.grid.cur)[3]);
}
