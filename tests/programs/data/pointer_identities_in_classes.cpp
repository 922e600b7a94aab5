// Kernels compare pointers with a lambda's capture, a reference's address and a class's constant table.
#include <array>
#include <cstdio>
#include <vector>

struct kind {
    double k;
};
struct kinds {
    static constexpr std::array<kind, 3> all{{{1}, {2}, {3}}};
};
struct cell {
    const kind *own;
    long number() const { return own - kinds::all.data(); }
};

static double sum_of_others(std::vector<double> &values, double &self)
{
    double sum = 0;
#pragma acc parallel loop reduction(+:sum)
    for (size_t i = 0; i < values.size(); i++)
        if (&values[i] != &self)
            sum += values[i];
    return sum;
}

int main()
{
    std::vector<cell> cells;
    for (size_t i = 0; i < 8; i++)
        cells.push_back({&kinds::all[i % 3]});
    long numbers = 0, alike = 0;
#pragma acc parallel loop reduction(+:numbers)
    for (size_t i = 0; i < cells.size(); i++)
        numbers += cells[i].number();
    auto is_wanted = [wanted = cells[1].own](const cell &each) { return each.own == wanted; };
#pragma acc parallel loop firstprivate(is_wanted) reduction(+:alike)
    for (size_t i = 0; i < cells.size(); i++)
        alike += is_wanted(cells[i]);
    std::vector<double> values = {1, 2, 4, 8};
    std::printf("%ld %ld %g\n", numbers, alike, sum_of_others(values, values[2]));
}
