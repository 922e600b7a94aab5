/* Rows that are smart pointers or valarrays change places, beyond those that a launch samples. */
#include <algorithm>
#include <cstdio>
#include <memory>
#include <valarray>
#include <vector>

struct Replica {
    int rank;
    std::vector<double> x = std::vector<double>(8);
};

static void with_their_lengths()
{
    std::vector<std::valarray<int>> rows;
    for (int k = 0; k < 64; k++)
        rows.emplace_back(k + 1);
    size_t length = 0;
#pragma acc data copy(rows)
    {
        rows[40].swap(rows[60]);
#pragma acc serial copy(length)
        length = rows[40].size() + size_t(rows[40][50]);
    }
    std::printf("%zu\n", length);
}

int main()
{
    with_their_lengths();
    const int n = 64;
    std::vector<std::unique_ptr<Replica>> replicas;
    for (int k = 0; k < n; k++)
        replicas.emplace_back(new Replica{k});
#pragma acc data copy(replicas)
    for (int step = 0; step < 3; step++) {
#pragma acc parallel loop present(replicas)
        for (int k = 0; k < n; k++)
            for (int i = 0; i < 8; i++)
                replicas[k]->x[i] += k;
        if (step == 0)
            std::swap(replicas[40], replicas[50]);
        else if (step == 1)
            std::sort(replicas.begin() + 45, replicas.end(),
                      [](const auto &a, const auto &b) { return a->rank > b->rank; });
    }
    std::printf("%g %g %g\n", replicas[40]->x[0], replicas[45]->x[0], replicas[63]->x[0]);
}
