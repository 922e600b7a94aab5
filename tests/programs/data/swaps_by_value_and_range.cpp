// Far into long arrays, the host swaps through walking pointers, by a returned struct and by std::ranges.
// flags: -std=c++20
#include <algorithm>
#include <cstdio>
#include <vector>

enum { N = 3000, LATE = 2500 };
struct pair_of {
    double *u, *v;
};

static pair_of flipped(pair_of old)
{
    return {old.v, old.u};
}

int main()
{
    std::vector<pair_of> pairs;
    std::vector<double *> rows, others;
    for (int k = 0; k < N; k++) {
        pairs.push_back({new double(k), new double(0)});
        rows.push_back(new double(k));
        others.push_back(new double(-k));
    }
#pragma acc data copy(pairs, rows, others)
    for (int step = 0; step < 3; step++) {
#pragma acc parallel loop
        for (int k = 0; k < N; k++) {
            *pairs[k].v = *pairs[k].u + 1;
            *rows[k] += k + *others[k];
        }
        pairs[LATE] = flipped(pairs[LATE]);
        double **one = &rows[N - 2], **other = &others[N - 2], *old = *one;
        *one = *other;
        *other = old;
        std::ranges::reverse(rows.begin() + LATE, rows.end());
    }
    std::printf("%g %g %g\n", *pairs[LATE].u, *rows[LATE], *others[N - 2]);
}
