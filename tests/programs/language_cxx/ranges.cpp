// Views bring their range and their function along, and a span all of its polymorphic elements.
// flags: -std=c++20
// modes: sim gpu
#include <cstdio>
#include <ranges>
#include <span>
#include <vector>

struct Shape { virtual double area() const { return 0; } };
struct Square : Shape {
    std::vector<double> side{2};
    double area() const override { return side[0] * side[0]; }
};

int main()
{
    std::vector<std::vector<double>> rows{{1}, {2, 3}};
    double by = 2, sum = 0;
    auto scaled = rows[1] | std::views::transform([&](double x) { return x * by; });
    auto large = rows | std::views::join | std::views::filter([&](double x) { return x > by; });
    Square squares[3];
    std::span<Square> all(squares);
#pragma acc serial copy(sum)
    {
        for (double x : large) sum += x;
        sum += 10 * scaled[1] + 100 * all[2].area();
    }
    std::printf("%g\n", sum);
}
