// std::atomic, <random>, std::bind, vectors that a kernel sorts or swaps, a mutable member,
// static members that only their class can name, and a variant's number that equals an address.
// flags: -std=c++17
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <functional>
#include <random>
#include <variant>
#include <vector>

struct Path { int key; std::vector<double> steps; };
struct Table { mutable int hits = 0; };
const Table table;

class Private {
    static std::vector<double> table;
public:
    static double at(int i) { return table[i]; }
};
std::vector<double> Private::table{1, 2};

template <class T> struct PerType {
    static inline std::vector<T> table{3, 4};
    static T at(int i) { return table[i]; }
};

static void statics_and_variants()
{
    double x = 5, got[3];
    long id = (long)&x;
    std::variant<long, double *> either[2] = {id, &x};
#pragma acc serial copyout(got)
    {
        got[0] = Private::at(1) + PerType<int>::at(1);
        got[1] = std::get<0>(either[0]) == id;
        got[2] = *std::get<1>(either[1]);
    }
    std::printf("%g %g %g\n", got[0], got[1], got[2]);
}

static void sorting()
{
    std::vector<Path> paths{{3, {1}}, {1, {2, 2}}, {2, {}}};
#pragma acc serial copy(paths)
    {
        std::sort(paths.begin(), paths.end(), [](const Path &a, const Path &b) { return a.key < b.key; });
        table.hits++;
    }
    std::printf("%zu %zu %g %d\n", paths[0].steps.size(), paths[1].steps.size(), paths[2].steps[0], table.hits);
}

template <class T> static std::vector<T> &singleton()
{
    static std::vector<T> values{1, 2};
    return values;
}

static void singletons()
{
    singleton<int>()[1] = 5;
    singleton<double>().push_back(0.5);
#pragma acc serial
    singleton<double>()[0] = singleton<int>()[1] + singleton<double>()[2];
    std::printf("%g\n", singleton<double>()[0]);
}

int main()
{
    singletons();
    statics_and_variants();
    sorting();
    std::atomic<int> count{0};
    std::vector<std::minstd_rand> engines(4);
    std::vector<double> drawn(4);
    auto store = std::bind([](std::vector<double> &to, int i, double x) { to[i] = x; }, std::ref(drawn),
                           std::placeholders::_1, std::placeholders::_2);
#pragma acc parallel loop
    for (int i = 0; i < 4; i++) {
        count++;
        engines[i].discard(i);
        store(i, std::uniform_real_distribution<double>(0, 1)(engines[i]));
    }
    std::printf("%d %.12f\n", count.load(), drawn[3]);
    std::discrete_distribution<int> choose{0, 0, 1};
#pragma acc serial
    drawn[0] = choose(engines[0]);
    std::printf("%g\n", drawn[0]);

    std::vector<std::vector<double>> rows{{1, 2}, {}};
    const double *first = rows[0].data();
#pragma acc serial copy(rows)
    rows[0].swap(rows[1]);
    std::printf("%zu %zu %d\n", rows[0].size(), rows[1].capacity(), rows[1].data() == first);
}
