// A lambda captures a parameter pack with pointers and containers in it.
#include <cstdio>
#include <vector>

template <class F> void forall(int n, F f)
{
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        f(i);
}

static void axpy(int i, double *y, char a, const std::vector<double> &x) { y[i] += a * x[i]; }

template <class... A> void by_value(int n, A... arguments)
{
    short shift = 0;
    forall(n, [=](int i) { axpy(i + shift, arguments...); });
}

template <class... A> void by_reference(int n, A &&...arguments)
{
    forall(n, [&, last = n - 1](int i) { axpy(last - i, arguments...); });
}

int main()
{
    std::vector<double> x{1, 2, 3};
    double *y = new double[3]();
    by_value(3, y, (char)2, x);
    by_reference(3, y, (char)10, x);
    std::printf("%g %g\n", y[0], y[2]);
}
