// A routine uses the standard library's types, and every kind of static variable, as the host does.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <functional>
#include <memory>
#include <vector>

inline int counter = 5;
namespace { int hidden = 11; }
template <class T> struct Holder {
    static T value;
    static int own() { static int kept = 3; return kept; }
};
template <class T> T Holder<T>::value = 7;
struct Base { virtual int kind() const { return 1; } virtual ~Base() {} };
struct Derived : Base { int kind() const override { return 2; } };

static int statics() { static int kept = 13; return kept + counter + hidden + Holder<int>::value + Holder<int>::own(); }

static int objects(int i)
{
    std::array<int, 5> sorted{5, 3, i, 1, 9};
    std::sort(sorted.begin(), sorted.end());
    std::vector<int> grown(i + 1, 2);
    grown.push_back(4);
    std::unique_ptr<Base> owned(i % 2 ? new Derived : new Base);
    auto shared = std::make_shared<std::atomic<int>>(i);
    ++*shared;
    std::function<int(int)> add = [i](int x) { return x + i; };
    int (*twice)(int) = [](int x) { return 2 * x; };
    return sorted[2] + int(grown.size()) + owned->kind() + *shared + add(1) + twice(i);
}

int main()
{
    int results[4];
    counter = 100, hidden = 200, Holder<int>::value = 400;
#pragma acc parallel loop copyout(results)
    for (int i = 0; i < 4; i++)
        results[i] = statics() + objects(i);
    std::printf("%d %d %d %d\n", results[0], results[1], results[2], results[3]);
}
