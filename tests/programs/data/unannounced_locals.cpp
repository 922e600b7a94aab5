// Pointers lead to stack objects whose end nothing announces. Each turn has a new one at one address.
// AddressSanitizer hides such a stack, and its build tries only the first mode, which it skips.
// modes: check sim gpu
#include <alloca.h>
#include <array>
#include <cstdio>
#include <utility>
#include <vector>

struct Params {
    double rate, unused;
};

struct Solver {
    std::vector<double> u = std::vector<double>(24);
    const Params *params = nullptr;

    void step(const Params &now)
    {
        params = &now;
#pragma acc parallel loop
        for (int i = 0; i < 24; i++)
            u[i] += params->rate;
        params = nullptr;
    }
};

struct Counter {
    std::vector<double> u = std::vector<double>(8, 1);
    Params *tally = nullptr;

    double count(Params &&fresh)
    {
        tally = &fresh;
#pragma acc serial
        for (int i = 0; i < 8; i++)
            tally->rate += u[i];
#pragma acc update self(this[0:1])
        return fresh.rate;
    }
};

static Params stepped(Solver &solver, double rate)
{
    Params params{rate, 0};
    solver.step(params);
    return params;
}

static void step_by_alloca(Solver &solver, double rate)
{
    Params *params = (Params *)alloca(sizeof(Params));
    *params = {rate, 0};
    solver.step(*params);
}

static std::pair<int, Params> numbered(int k) { return {k, {k * 1e5, 0}}; }
static std::array<double, 3> weights(double k) { return {k, k, k}; }

static void smooth(double *u, const double *w)
{
#pragma acc parallel loop
    for (int i = 0; i < 32; i++)
        for (int j = 0; j < 3; j++)
            u[i] += w[j];
}

int main()
{
    Solver solver;
    const std::vector<Params> runs{{100, 0}, {200, 0}, {300, 0}};
#pragma acc data copy(solver)
    {
        for (int k = 1; k <= 3; k++)
            solver.step(Params{k * 1.0, 0});
        for (int k = 1; k <= 3; k++)
            step_by_alloca(solver, k * 10);
        for (Params params : runs)
            solver.step(params);
        for (int k = 1; k <= 3; k++)
            if (Params params{k * 1e3, 0}; k > 0)
                solver.step(params);
        for (int k = 1; k <= 3; k++) {
            auto [number, params] = numbered(k);
            solver.step(params);
        }
        for (int k = 1; k <= 3; k++)
            stepped(solver, k * 1e4);
    }
    Counter counter;
#pragma acc data copy(counter)
    for (int k = 0; k < 3; k++)
        std::printf("%g ", counter.count(Params{}));
    double u[32] = {};
    for (int k = 1; k <= 3; k++)
        smooth(u, weights(k).data());
    std::printf("%g %g\n", solver.u[5], u[5]);
}
