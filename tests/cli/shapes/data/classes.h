#pragma once
#include <array>
#include <memory>
#include <rootball.h>
#include <vector>

namespace geo {
template <class T, int Width> struct Buffer {
    int n;
    T *data;
#pragma rootball shape(data[0 : n])
};

struct Base {
    std::vector<double> weights;
};
} // namespace geo

class Tree : public geo::Base {
    std::vector<std::vector<int>> rows{{1, 2}, {3}};
    friend ROOTBALL_SHAPE(Tree_shape, Tree, o);

public:
    std::unique_ptr<Tree> child;
    std::array<geo::Buffer<float, 4>, 2> buffers{};
    const int *last_row() const { return rows[1].data(); }
};
