// The host swaps the parts of pairs and tuples, and the names of structured bindings, far into an array.
#include <cstdio>
#include <tuple>
#include <utility>
#include <vector>

struct with_pair {
    std::pair<double *, double *> buffers;
    double *from() { return buffers.first; }
    double *to() { return buffers.second; }
    void flip() { std::swap(buffers.first, buffers.second); }
};
struct with_tuple {
    std::tuple<float *, float *> buffers;
    float *from() { return std::get<0>(buffers); }
    float *to() { return std::get<1>(buffers); }
    void flip() { std::swap(std::get<0>(buffers), std::get<1>(buffers)); }
};
struct bound {
    int *u, *v;
    int *from() { return u; }
    int *to() { return v; }
    void flip()
    {
        auto &[one, other] = *this;
        std::swap(one, other);
    }
};

template <class Cell, class Number> static void run(Cell make(Number *, Number *))
{
    const int n = 3000;
    std::vector<Cell> cells;
    for (int k = 0; k < n; k++)
        cells.push_back(make(new Number[1](), new Number[1]()));
#pragma acc data copy(cells)
    for (int step = 0; step < 3; step++) {
#pragma acc parallel loop
        for (int k = 0; k < n; k++)
            cells[k].to()[0] = cells[k].from()[0] + 1;
        for (int k = 2000; k < n; k++)
            cells[k].flip();
    }
    std::printf("%g %g\n", 1.0 * cells[0].to()[0], 1.0 * cells[n - 1].from()[0]);
}

int main()
{
    run(+[](double *u, double *v) { return with_pair{{u, v}}; });
    run(+[](float *u, float *v) { return with_tuple{{u, v}}; });
    run(+[](int *u, int *v) { return bound{u, v}; });
}
