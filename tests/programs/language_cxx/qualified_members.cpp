// Members that a kernel names through a dependent base, and member templates.
#include <cstdio>
#include <vector>

namespace lib {
template <class T> struct Root {
    std::vector<T> deep = std::vector<T>(4, 1);
};
}

template <class T> struct Field : lib::Root<T> {
    enum { width = 2 };
    static constexpr int depth = 3;
    static const T table[4];
    static T twice(T x) { return 2 * x; }
    std::vector<T> u = std::vector<T>(4);
    int n = 4;
    T total = 0;
    T &at(int i) { return u[i]; }
    T &operator[](int i) { return u[i]; }
    template <int k> T scaled(int i) const { return k * u[i]; }
};
template <class T> const T Field<T>::table[4] = {1, 2, 3, 4};

struct Upwind {
    std::vector<double> c = {1, 2, 3, 4};
    double flux(int i) const { return c[i]; }
};
struct Central {
    static double flux(int i) { return 10 * i; }
};
struct Traits {
    static constexpr int n = 2;
    static double at(int i) { return i; }
};

template <class T, class Policy, class Other = Traits> struct Solver : Field<T>, Policy {
    using Base = Field<T>;
    using Base::n;
    void step()
    {
#pragma acc parallel loop
        for (int i = 0; i < Field<T>::n; i++) {
            T scratch[Base::width + Base::depth + Other::n] = {Other::at(i)};
            Field<T>::u[i] = Policy::flux(i) + Base::twice(scratch[0]) + lib::Root<T>::deep[i];
            Base::at(i) += Base::template scaled<2>(i);
            Base::operator[](i) += [&] { return *(&Solver::deep[0] + i); }();
        }
#pragma acc parallel loop reduction(+ : Base::total)
        for (int i = 0; i < n; i++)
            Base::total += Base::u[i];
    }
};

// Its kernel needs no object.
template <class T> struct Statics : Field<T> {
    void fill(T *out)
    {
#pragma acc parallel loop default(present) copyout(out[0:4]) copyin(Field<T>::table)
        for (int i = 0; i < 4; i++)
            out[i] = Field<T>::twice(Field<T>::table[i]);
    }
};

struct Plain {
    int w[4] = {1, 2, 3, 4};
    template <int k> int get(int i) const { return k * w[i]; }
};

template <class T> struct Columns : Plain {
    T u[8] = {};
    Plain part;
    template <int k> T &at(int i) { return u[i + k]; }
    template <class V> static int size() { return sizeof(V); }
    void step()
    {
#pragma acc parallel loop
        for (int i = 0; i < 4; i++) {
            at<0>(i) = get<1>(i) + Plain::get<(3 > 2)>(i) + part.get<3>(i);
            this->at<4>(i) = this->part.get<4>(i) + size<Columns<char>>();
        }
    }
};

template <class Policy> void solve()
{
    Solver<double, Policy> solver;
    solver.step();
    std::printf("%g %g\n", solver.u[3], solver.total);
}

int main()
{
    solve<Upwind>();
    solve<Central>();
    double out[4];
    Statics<double>().fill(out);
    Columns<double> columns;
    columns.step();
    std::printf("%g %g %g\n", out[3], columns.u[3], columns.u[7]);
}
