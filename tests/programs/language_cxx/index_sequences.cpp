// Members that kernels reach only through index sequences, std::move and std::forward.
#include <cstdio>
#include <tuple>
#include <utility>

struct Term {
    double *factors;
    double at(int i) const { return factors[i]; }
};

struct Offset {
    double *values;
    double at(int i) const { return values[i]; }
};

template <class T> double value_of(T &&part, int i) { return std::forward<T>(part).at(i); }

template <class Parts, std::size_t... k>
double sum_of(const Parts &parts, int i, std::index_sequence<k...>)
{
    return (value_of(std::get<k>(parts), i) + ...);
}

int main()
{
    double out[3];
    std::tuple<Term, Offset> parts{{new double[3]{1, 2, 3}}, {new double[3]{10, 20, 30}}};
#pragma acc parallel loop copyin(parts) copyout(out)
    for (int i = 0; i < 3; i++)
        out[i] = sum_of(parts, i, std::make_index_sequence<2>()) +
                 std::apply([i](const auto &a, const auto &) { return a.at(i); }, parts);
    std::printf("%g %g %g\n", out[0], out[1], out[2]);
}
