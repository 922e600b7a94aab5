// Pointers and containers inside std::tuple, pair, optional, variant and string_view.
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

struct Table { std::vector<double> values; };
struct Cell {
    std::tuple<char, double *, std::vector<int>> columns{'a', new double[2]{1, 2}, {3, 4}};
    std::pair<int, double *> pair{1, new double[2]{5, 6}};
    std::optional<std::vector<double>> source;
    std::optional<double *> chosen;
    std::variant<double, Table, double *> law;
    std::tuple<std::string, double *> unused{"left alone", nullptr};
    std::string_view label = "cell";
};

int main()
{
    std::vector<Cell> cells(3);
    cells[0].law = 0.5;
    cells[1].law = Table{{7, 8}};
    cells[2].law = new double[2]{9, 10};
    cells[1].source.emplace(2, 100);
    std::vector<double> out(3), extra{1000};
    auto both = std::tie(out, extra);
#pragma acc parallel loop copy(cells)
    for (int i = 0; i < 3; i++) {
        Cell &c = cells[i];
        auto &[tag, real, whole] = c.columns;
        double sum = real[1] + whole[1] + c.pair.second[1] + (c.label[0] == 'c') + (tag - 'a');
        if (c.source) sum += (*c.source)[1];
        if (auto *table = std::get_if<Table>(&c.law)) sum += table->values[1];
        if (auto *raw = std::get_if<double *>(&c.law)) sum += (*raw)[1];
        std::get<0>(both)[i] = sum + std::get<1>(both)[0];
        real[0] = sum;
        c.chosen = real;
    }
    std::printf("%g %g %g %g\n", out[0], out[1], out[2], **cells[2].chosen);
}
