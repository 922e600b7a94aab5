// Members that only code which the source does not spell reaches: a range's operators, a destructor
// and a default value. Also a variable template, and pointers that the library moves.
#include <cstdio>
#include <utility>
#include <vector>

struct Series {
    std::vector<int> value{1, 2, 3}, stride{2}, limit{3}, start{100}, log{0}, a{5}, b{6};
    struct Cursor {
        const Series *of;
        int at;
        int operator*() const { return of->value[at]; }
        void operator++() { at += of->stride[0]; }
        bool operator!=(Cursor) const { return at < of->limit[0]; }
    };
    Cursor begin() const { return {this, 0}; }
    Cursor end() const { return {this, 0}; }
};

struct Sum {
    Series &series;
    int total = series.start[0];
    ~Sum() { series.log[0] = total; }
};

template <class T> constexpr T factor[2] = {1, 10};

template <class T> void add_up(Series &series)
{
#pragma acc serial
    {
        Sum sum{series};
        for (int v : series) sum.total += v * factor<T>[v / 2];
    }
}

int main()
{
    Series series;
    add_up<int>(series);
    int *first = series.a.data(), *second = series.b.data();
    std::swap(first, second);
    std::vector<int *> list;
    list.push_back(first);
    int *chosen = list[0];
#pragma acc data copy(series)
#pragma acc serial present(chosen[0:1])
    *chosen += 1;
    std::printf("%d %d\n", series.log[0], series.b[0]);
}
