// Kernels in templates that this file only instantiates, so that no call shows what they use.
#include <cstdio>

template <class T> struct line {
    int n;
    T *values, *spare;
    T &at(int i) { return values[i]; }
};

template <class Line> struct solver {
    Line *lines;
    virtual ~solver() {}
    virtual void sweep(int count)
    {
#pragma acc parallel loop
        for (int l = 0; l < count; l++)
            for (int i = 1; i < lines[l].n; i++)
                lines[l].at(i) += lines[l].at(i - 1) + lines[l].spare[0];
    }
};
template struct solver<line<float>>;

struct limits {
    static constexpr int n = 2;
};

template <class T, class Limits> struct scaled : line<T> {
    typedef line<T> base;
    virtual void scale();
};

template <class T, class Limits> void scaled<T, Limits>::scale()
{
#pragma acc parallel loop
    for (int i = 0; i < line<T>::n; i++) {
        T factors[Limits::n] = {2, 3};
        base::at(i) *= factors[i] + line<T>::spare[0];
    }
}
template struct scaled<float, limits>;

int main()
{
    solver<line<float>> s;
    s.lines = new line<float>[2]{{2, new float[2]{1, 2}, new float(1)}, {3, new float[3]{1, 2, 3}, new float(2)}};
    auto sweep = &solver<line<float>>::sweep;
    (s.*sweep)(2);
    std::printf("%g %g\n", s.lines[0].values[1], s.lines[1].values[2]);
    scaled<float, limits> row;
    static_cast<line<float> &>(row) = s.lines[0];
    (row.*&scaled<float, limits>::scale)();
    std::printf("%g\n", row.values[1]);
}
