// The host swaps the vectors of one struct among many, and two rows of a table, and updates nothing.
#include <cstdio>
#include <vector>

struct Patch { std::vector<int> now{1}, next{0, 0}; };

int main()
{
    const int n = 500;
    std::vector<Patch> patches(n);
    std::vector<std::vector<int>> rows(n, {1});
    rows[n - 1] = {5, 5};
    #pragma acc data copy(patches, rows)
    for (int step = 0; step < 3; step++) {
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            patches[i].next[0] = patches[i].now[0] + rows[i][0] * int(rows[i].size());
        patches[n - 2].now.swap(patches[n - 2].next);
        std::swap(rows[n - 1], rows[n - 2]);
    }
    std::printf("%d %d\n", patches[n - 2].now[0], patches[n - 1].next[0]);
}
