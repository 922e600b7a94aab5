// Directives in templates, where a clause's operand may be a pointer, a container or a scalar.
#include "matrix.h"
#include <chrono>
#include <complex>
#include <iostream>
#include <vector>

template <class Range, class T> void scale(Range &values, int n, T by)
{
#pragma acc parallel loop copy(values[0:n])
    for (int i = 0; i < n; i++)
        values[i] *= by;
}

template <class Range, class Index> auto last(Range values, Index n)
{
    double found = 0;
    Index i;
#pragma acc kernels
    for (i = 0; i < n; i++)
        found = values[i];
    return found;
}

template <class T> struct never_used {
    T thing;
    void run()
    {
#pragma acc parallel loop copy(thing)
        for (int i = 0; i < 3; i++)
            thing.touch(i);
    }
};

int main()
{
    auto began = std::chrono::steady_clock::now();
    matrix<double, 1> a(3, 4);
    matrix<int> b(3, 4);
    a.fill(0.5);
    b.fill(2);
    a.add(b, 3);

    std::vector<std::complex<double>> waves(4, {1, 2});
    float fixed[4] = {1, 2, 3, 4}, *pointer = fixed;
    std::vector<int> counts{5, 6, 7};
    scale(waves, 4, 2.0);
    scale(fixed, 4, 2);
    scale(pointer, 3, 1.5f);
    std::cout << a.fetch(2, 3) << ' ' << waves[3] << ' ' << last(pointer, 3) << ' ' << last(counts, 3L) << ' '
              << (std::chrono::steady_clock::now() >= began) << '\n';
}
