// Constants that helpers read: in classes and templates, and computed as the program starts.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdio>

struct D2Q5 {
    static constexpr int c[5][2] = {{0, 0}, {1, 0}, {0, 1}, {-1, 0}, {0, -1}};
    static constexpr std::array<int, 5> opposite{0, 3, 4, 1, 2};
    static constexpr double top = 2.5;
    static const double dt;
    static int back(int q) { return c[opposite[q]][0]; }
};

template <class T> class Rule {
    static const T weight[3];

  public:
    static T at(int i) { return weight[i % 3]; }
};
template <class T> const T Rule<T>::weight[3] = {1, 4, T(std::sqrt(4.0))};

template <class T> constexpr T factor[2] = {1, 10};
template <class T> constexpr T slack = 1;
template <> constexpr double slack<double> = 0;

inline const double root = std::sqrt(9.0);
template <class T> const T fourth = T(std::sqrt(16.0));

struct Older {
    static constexpr int none[2] = {0, 0};
};
constexpr int Older::none[2];

template <int N> double power(int i)
{
    static constexpr double table[] = {1, N, N * N};
    return table[i % 3];
}

static double folded(int q)
{
    return D2Q5::back(q) + Rule<double>::at(q) + factor<double>[q % 2] + power<3>(q) +
           std::min(1.0 * q, D2Q5::top) + slack<double> + Older::none[q % 2] + (root - 3) + (fourth<float> - 4);
}

struct Vec {
    double x, y;
    Vec(double x, double y) : x(x), y(y) {}
};

int resolution = 4;
static double spacing() { return 1.0 / resolution; }
const double dx = spacing(), area = dx * dx, steps[2] = {spacing(), 2 * spacing()};
const double D2Q5::dt = spacing() / 2;
namespace {
const Vec gravity(0, -9.5);
const std::complex<double> turn(resolution, 1);
}

static double computed(int q) { return area + steps[q % 2] + D2Q5::dt + gravity.y + turn.real(); }

// GCC folds the first, and has no use for the second.
static double node(int q)
{
    static const double nodes[2] = {-std::sqrt(4.0), std::sqrt(4.0)};
    return nodes[q];
}
static double width()
{
    static const double once = 8 * spacing();
    return once;
}

int main()
{
    double a[5], b[5];
#pragma acc parallel loop copyout(a, b)
    for (int q = 0; q < 5; q++) {
        a[q] = folded(q);
        b[q] = computed(q) + dx;
    }
    for (int q = 0; q < 5; q++)
        std::printf("%g %g\n", a[q], b[q]);
#pragma acc serial copyout(a)
    a[0] = node(1) + width();
    std::printf("%g %g\n", a[0], node(resolution % 2));
}
