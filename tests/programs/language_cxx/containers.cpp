// Vectors of structs and of pointers, std::array, smart pointers, pairs, range-for and data().
#include <array>
#include <cstdio>
#include <memory>
#include <string>
#include <utility>
#include <vector>

struct Cell {
    std::array<double, 3> centre{};
    std::vector<int> faces;
    std::string label;
};

struct Mesh {
    std::vector<Cell> cells;
    std::vector<Cell *> boundary;
    std::array<std::vector<float>, 2> buffers;
    std::unique_ptr<double[]> volume;
    std::shared_ptr<Cell> ghost;
    std::vector<std::unique_ptr<Cell>> spares;
    std::pair<int, std::vector<long>> tagged;
    std::vector<std::string> log;
};

int main()
{
    const int n = 5;
    auto mesh = std::make_unique<Mesh>();
    Mesh &m = *mesh;
    m.cells.reserve(20);
    m.cells.resize(n + 2);
    for (int i = 0; i < n + 2; i++)
        m.cells[i].faces.assign(i, i);
    m.cells.resize(n);
    m.boundary = {&m.cells[0], &m.cells[n - 1]};
    m.buffers[1].resize(n);
    m.volume.reset(new double[n]());
    m.ghost = std::make_shared<Cell>();
    m.ghost->faces = {40, 2};
    m.spares.emplace_back(new Cell{{1, 2, 3}, {9}, "spare"});
    m.tagged = {1, std::vector<long>(n)};
    std::vector<double> plain(n, 1.0);
    double *raw = plain.data();

#pragma acc data copy(m, plain)
    {
#pragma acc parallel loop present(raw[0:n])
        for (int i = 0; i < n; i++) {
            Cell &cell = m.cells[i];
            for (int face : cell.faces)
                m.volume[i] += face;
            cell.centre[2] = m.ghost->faces.front() + m.spares[0]->faces.back() + m.spares[0]->centre[1];
            m.buffers[1][i] = m.boundary[1]->faces.size() + cell.faces.empty();
            m.tagged.second[i] = m.tagged.first + i;
            raw[i] += plain.size();
        }
        m.log.push_back("one step");
    }
    for (int i = 0; i < n; i += 4)
        std::printf("%g %g %g %ld %g\n", m.volume[i], m.cells[i].centre[2], m.buffers[1][i], m.tagged.second[i], plain[i]);
    std::printf("%s\n", m.log.at(0).c_str());
}
