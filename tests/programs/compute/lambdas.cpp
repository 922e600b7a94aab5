// Each instance of a template gets its own kernel, and reads its lambda's captures where they are.
// flags: -Wall -Werror
#include "expect.h"
#include <type_traits>
#include <utility>
#include <vector>

enum { N = 100 };

template <class F, typename std::enable_if<std::is_class<F>::value, int>::type = 0>
auto total(F f) -> decltype(f(0))
{
    decltype(f(0)) sum = 0;
#pragma acc parallel loop reduction(+:sum)
    for (int i = 0; i < N; i++) sum += f(i);
    return sum;
}

static auto global_one = [](int) { return 1; };
static auto global_two = [](int) { return 2; };

__attribute__((unused)) static int never_called() { return total([](int) { return 9; }); }

struct model {
    char small = 3;
    int twice(int x) const { return 2 * x; }
    int sum(long big) const { return total([=](int) { return int(big) + twice(small); }); }
};

template <class T> T in_template(T first, char second)
{
    constexpr int scale = 2;
    const T limit = 1;
    return total([=](int) { return scale * second; }) + total([&](int) { return limit + first; }) +
           total([=](int) { return sizeof(first) * 0 + second; });
}

template <class... T> int of_pack(T... values)
{
    return total([=](int) { return (values + ...); });
}

inline int in_inline(int a)
{
    double first = total([=](double) { return a; });
    return int(first) + total([=](int) { return 2 * a; }) + total([=](int) { return 3 * a; });
}

int main()
{
    const int known = 7;
    char a = 1;
    double b = 2;
    short c = 3;
    std::vector<int> values(N, 5);
    EXPECT(total(global_one) == N && total(global_two) == 2 * N);
    EXPECT(total([=](int) { return known + c + b + a; }) == 13 * N);
    EXPECT(total([=](int) { decltype(values)::value_type t; t = a + known; return t + c * b; }) == 14 * N);
    EXPECT(total([&, c](int i) { return values[i] + c + a; }) == 9 * N);
    EXPECT(total([=, &values, d = b + 1](auto i) { return d * values[i] + a; }) == 16 * N);
    auto inner = [=](int i) { return a + b * (i == 0); };
    EXPECT(total([=](int i) { return c + inner(i) + [&] { return c; }(); }) == 7 * N + 2);
    EXPECT(model().sum(10) == 16 * N);
    EXPECT(in_template(4, 1) == 8 * N && in_template(0.5, 2) == 7.5 * N);
    EXPECT(of_pack(a, 2, c) == 6 * N && in_inline(1) == 6 * N);
    auto generic = [](auto step) {
        decltype(step) sum = 0;
#pragma acc parallel loop
        for (int i = 0; i < N; i++) sum += step;
        return sum;
    };
    EXPECT(generic(2) == 2 * N && generic(0.5) == N / 2);
    puts("done");
}
