// A simulation as one might write it: a structure of arrays in nested namespaces, a view that is
// passed by value, CRTP, an enum class, a constant table, and directives in a constructor's body.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <numeric>
#include <vector>

namespace sim::detail {
constexpr double mass[3] = {1.0, 4.0, 12.0};
double *forces;
enum class kind : char { hydrogen, helium, carbon };
inline double inertia(kind k) { return mass[static_cast<int>(k)]; }

template <class T> struct view {
    T *first;
    std::size_t count;
    T &operator[](std::size_t i) const { return first[i]; }
};

template <class Derived> struct integrator {
    void run(int steps)
    {
        auto &self = static_cast<Derived &>(*this);
        for (int s = 0; s < steps; s++) {
#pragma acc parallel loop default(present)
            for (int i = 0; i < self.size(); i++)
                self.advance(i);
        }
    }
};
}

namespace {
using namespace sim::detail;

class gas : public integrator<gas> {
    struct arrays { std::vector<double> x, v; } state;
    std::vector<kind> kinds;
    std::ofstream log;
    mutable int *visits;

public:
    explicit gas(int n) : state{std::vector<double>(n), std::vector<double>(n, 1)}, kinds(n), visits(new int[n]())
    {
        std::iota(state.x.begin(), state.x.end(), 0.0);
        for (int i = 0; i < n; i++)
            kinds[i] = kind(i % 3);
#pragma acc enter data copyin(*this)
    }
    ~gas()
    {
#pragma acc exit data delete(this)
    }
    int size() const { return int(kinds.size()); }
    void advance(int i)
    {
        state.v[i] -= std::clamp(state.x[i], 0.0, 3.0) / inertia(kinds[i]);
        state.x[i] += std::abs(state.v[i]);
        visits[i]++;
    }
    view<double> positions() { return {state.x.data(), state.x.size()}; }
    void report() const
    {
#pragma acc update self(this[0:1])
        std::printf("%.3f %d\n", state.x.back(), visits[1]);
    }
};

void push(view<double> x)
{
#pragma acc parallel loop
    for (std::size_t i = 0; i < x.count; i++)
        x[i] += sim::detail::forces[i] * mass[i % 3];
}
}

int main()
{
    gas g(6);
    sim::detail::forces = new double[6]{1, 2, 3, 4, 5, 6};
    g.run(2);
    push(g.positions());
    g.report();
}
