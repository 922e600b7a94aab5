// Range-based loops, reductions on members, a trait's table, [*this], a pointer to member,
// a reference out-parameter, and at().
#include <array>
#include <cstdio>
#include <vector>

struct Stencil {
    static constexpr double weight[2] = {0.25, 0.75};
    static constexpr std::array<int, 2> shift{1, 2};
};

template <class F> double sum_of(int n, F f)
{
    double sum = 0;
#pragma acc parallel loop reduction(+:sum)
    for (int i = 0; i < n; i++) sum += f(i);
    return sum;
}

template <class S> struct Gas {
    std::vector<std::vector<double>> cells{{1, 2}, {3, 4}};
    std::vector<double> mass{5, 6}, charge{7, 8}, spin{9, 10};
    double energy = 100;

    void collide()
    {
#pragma acc parallel loop reduction(+:energy)
        for (auto &cell : cells) {
#pragma acc loop reduction(+:this->energy)
            for (double &f : cell) this->energy += f *= S::weight[1] * S::shift[1];
        }
    }
    double weigh() { return sum_of(2, [*this](int i) { return mass.at(i); }); }
    void get(double *&out) { out = spin.data(); }
};

int main()
{
    Gas<Stencil> gas;
    gas.collide();
    auto chosen = &Gas<Stencil>::charge;
    double *spin;
    gas.get(spin);
#pragma acc data copy(gas)
#pragma acc serial default(present)
    (gas.*chosen)[1] += spin[1];
    std::printf("%g %g %g %g\n", gas.cells[1][1], gas.energy, gas.weigh(), gas.charge[1]);
}
