// A forall that takes lambdas and functors, lambdas inside kernels, and directives inside lambdas.
#include <algorithm>
#include <cstdio>
#include <vector>

template <class Body> void forall(int n, Body body)
{
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        body(i);
}

template <class T, class Term> T sum(int n, T start, const Term &term)
{
    T total = start;
#pragma acc parallel loop reduction(+:total)
    for (int i = 0; i < n; i++)
        total += term(i);
    return total;
}

struct Scale {
    double *data, by;
    void operator()(int i) const { data[i] *= by; }
};

struct Field {
    std::vector<double> u = std::vector<double>(8, 1.0);
    void bump(double by) { forall(8, [this, by](int i) { u[i] += by; }); }
};

int main()
{
    const int n = 8;
    int shift = 3;
    double *a = new double[n]();
    std::vector<double> b(n, 2.0);
    forall(n, [=](int i) { a[i] = i + shift; });
    forall(n, [&](int i) { b[i] += a[i] * shift; });
    forall(n, Scale{a, 2});
    Field f;
    f.bump(4);
    double peak = 0;
    auto smooth = [&](double weight) {
#pragma acc parallel loop reduction(max:peak)
        for (int i = 0; i < n; i++) {
            auto mix = [&f, i, weight, shift](double v) { return weight * v + f.u[i] + shift; };
            a[i] = mix(b[i]);
            peak = std::max(peak, a[i]);
        }
    };
    smooth(0.5);
    auto generic = [n](auto *values, auto by) {
#pragma acc kernels loop independent copy(values[0:n])
        for (int i = 0; i < n; i++)
            values[i] += by;
    };
    generic(a, 1);
    std::printf("%g %g %g %g\n", a[7], b[7], peak, sum(n, 0.5, [&b](auto i) { return b[i]; }));
}
