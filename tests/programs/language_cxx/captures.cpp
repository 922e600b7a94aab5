// The ways in which a variable reaches a kernel in C++: constants stay constant expressions, a
// global reaches a lambda in the kernel, and a pack, a binding or a member is a variable too.
#include <array>
#include <cstdio>
#include <utility>
#include <vector>

namespace left { int gain = 2, table[2] = {1, 2}; }
namespace right { int gain = 3; }
int offsets[2] = {10, 20};

template <int N> struct Rank { static constexpr int value = N; static int count; };
template <int N> int Rank<N>::count = N;

template <class R> int constants(const std::vector<int> &v)
{
    const int rank = R::value, size = (int)v.size();
    constexpr int steps[] = {1, R::value};
    const auto twice = 2 * R::value;
    int sum = 0;
#pragma acc parallel loop reduction(+:sum)
    for (int i = 0; i < size; i++) {
        std::array<int, rank + twice + steps[1]> cells{};
        sum += (int)cells.size() + std::min(i, rank) + steps[i % 2] + R::count + v[i];
    }
    return sum;
}

template <class F, class... A> void launch(int n, F f, A &&...arguments)
{
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        f(i, sizeof...(arguments), std::forward<A>(arguments)...);
}

template <class T> T last_of(const T *values, int n)
{
    T last{};
#pragma acc kernels copyin(values[0:n])
    for (int i = 0; i < n; i++)
        last = values[i];
    return last;
}

template <class T> int count_up(T &counter)
{
#pragma acc parallel loop
    for (int i = 0; i < 10; i++) {
#pragma acc atomic
        counter += 1;
    }
    return counter;
}

struct Ramp {
    int step = 4, out[3] = {};
    void fill()
    {
#pragma acc parallel loop firstprivate(step)
        for (int i = 0; i < 3; i++)
            out[i] = step * i;
    }
};

static int length_known_late(int n)
{
    int cells[n];
#pragma acc parallel loop copyout(cells[0:n])
    for (int i = 0; i < n; i++)
        cells[i] = (int)(sizeof cells / sizeof *cells);
    return cells[n - 1];
}

int main()
{
    std::vector<int> v{1, 2, 3}, w(3);
    std::printf("%d %d\n", constants<Rank<1>>(v), constants<Rank<2>>(v));

    int *p = new int[3]();
    launch(3, [](int i, int count, int *to, const std::vector<int> &from, double by) { to[i] = count + from[i] * by; },
           p, v, 2.5);
    launch(1, [](int, int) {});
    std::printf("%d\n", p[2]);

    auto [low, high] = std::make_pair(1, std::array<int, 2>{5, 6});
    constexpr double half = 0.5;
#pragma acc parallel loop
    for (int i = 0; i < 2; i++) {
        auto at = [](int k) { return offsets[k] + left::table[k]; };
        auto bump = [=](int k) { offsets[k] += left::gain * right::gain; };
        decltype(w)::value_type value = at(i) + low + high[i] + std::max(half, 1.0 * i);
        w[i] = value;
        bump(i);
    }
    std::printf("%d %d %d\n", w[0], w[1], offsets[1]);

    int counter = 5;
    const float values[] = {1, 2, 3};
    Ramp ramp;
    ramp.fill();
    std::printf("%g %d %d %d\n", last_of(values, 3), count_up(counter), ramp.out[2], length_known_late(5));
}
