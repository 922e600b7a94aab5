// Classes of many forms around one kernel each: specialised, nested, aligned, with unions and
// bit-fields, derived from a container; and a directive in a lambda in a method.
#include <cstdio>
#include <tuple>
#include <valarray>
#include <vector>
using namespace std;

template <class T, int N> struct tensor {
    tensor<T, N - 1> *slices = new tensor<T, N - 1>[2];
    T &corner() { return slices[1].corner(); }
};
template <class T> struct tensor<T, 1> {
    T *cells = new T[2]();
    T &corner() { return cells[1]; }
};

struct samples : vector<int> {
    using vector<int>::vector;
};

struct blank {};
template <class... Policies> struct mixed : Policies... { tuple<int, double> extra; };

class alignas(64) detector : blank {
    struct channel {
        unsigned live : 1;
        union { int *counts; float *charge; };
        struct { double *gain; } calibration;
    } channels[2];
    const int n = 3;
    int (*callback)(int) = nullptr;
    double detector::*field = nullptr;
    valarray<double> noise = valarray<double>(0.5, 3);
    static inline double *shared = new double[3]{1, 2, 3};
    static constexpr int order[3] = {2, 0, 1};

public:
    detector()
    {
        for (channel &c : channels) {
            c.live = 1;
            c.counts = new int[3]();
            c.calibration.gain = new double[3]{1, 2, 4};
        }
    }
    int read()
    {
        auto pass = [&](int k) {
#pragma acc parallel loop
            for (int i = 0; i < n; i++) {
                auto level = [this, k](int j) { return channels[k].calibration.gain[j] + noise[j]; };
                channels[k].counts[order[i]] += channels[k].live * level(i) * shared[i];
            }
        };
        pass(0);
        pass(1);
        return channels[1].counts[1];
    }
};

template <class F, class... A> void launch(int n, F f, A... arguments)
{
    auto bound = [=](int i) { f(i, arguments...); };
#pragma acc parallel loop
    for (int i = 0; i < n; i++)
        bound(i);
}

int main()
{
    tensor<long, 3> t;
    samples s(4, 2);
    mixed<blank> m;
    detector *d = new detector;
    vector<vector<double>> rows(2, vector<double>(2));
    const vector<vector<double>> &same = rows;
#pragma acc parallel loop copy(t, s, m, rows)
    for (int i = 0; i < 2; i++) {
        if (i == 1)
            t.corner() = s.size() + get<0>(m.extra);
        s[i] += i + same[i].size();
        rows[i][i] = 1.5;
    }
    double *out = new double[3]();
    launch(3, [out](int i, int from, double by) { out[i] = from + i * by; }, 0, 2.5);
    printf("%ld %d %g %d %g\n", t.corner(), s[1], rows[1][1], d->read(), out[2]);
}
