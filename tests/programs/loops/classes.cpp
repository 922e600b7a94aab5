// Prints the same on a device and on the host's cores.
#include <cstdio>
#include <vector>

template <class T> struct Series {
    std::vector<T> values;
    T offset;

    T scaled_sum(T factor, const int &count)
    {
        T sum = 0, term = 0;
#pragma acc parallel loop reduction(+ : sum)
        for (int i = 0; i < count; i++) {
            term = values[i] * factor + offset;
            sum += term;
        }
        return sum + term;
    }
};

template <class F> static void for_all(int count, F body)
{
#pragma acc parallel loop
    for (int i = 0; i < count; i++)
        body(i);
}

namespace tuning {
int step = 2;
}

int main()
{
    constexpr int n = 500;
    Series<long> series{std::vector<long>(n), 3};
    long *values = series.values.data(), scratch = 1;
    for_all(n, [=](int i) { values[i] = i; });
    auto square = [&](int count) {
#pragma acc parallel loop copy(values[0 : count])
        for (int i = 0; i < count; i++) {
            scratch = values[i] + tuning::step;
            values[i] = scratch * scratch;
        }
    };
    square(n);
    std::printf("%ld %ld\n", series.scaled_sum(2, n), scratch);
}
