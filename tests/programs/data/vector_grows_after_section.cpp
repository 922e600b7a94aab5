/* A clause on a part of a present vector hands out no address, so the vector can still grow. */
#include <cstdio>
#include <vector>

struct Cell { std::vector<double> u; };

int main()
{
    Cell cell;
    cell.u.reserve(100);
    cell.u.assign(8, 1);
#pragma acc data copy(cell)
    for (int step = 0; step < 3; step++) {
        const int n = int(cell.u.size());
#pragma acc parallel loop
        for (int i = 0; i < n; i++)
            cell.u[i] += 1;
#pragma acc parallel loop copy(cell.u[0:4])
        for (int i = 0; i < 4; i++)
            cell.u[i] *= 2;
#pragma acc update self(cell)
        cell.u.push_back(step);
#pragma acc update device(cell)
    }
    std::printf("%g %g\n", cell.u[0], cell.u[8]);
}
