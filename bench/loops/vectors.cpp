// The one row in C++: a method that loops over the std::vectors of its object.
#include "problems.h"

#include <vector>

// clang-format off

namespace
{
struct streams {
    std::vector<double> a, b, c;

    void triad()
    {
#pragma acc parallel loop present(this[0:1])
        for (std::size_t i = 0; i < a.size(); i++)
            a[i] = b[i] + 0.4 * c[i];
    }
};

streams *data;
} // namespace

void vectors_enter(const problems *from)
{
    int n = size.n / 4;
    data = new streams{std::vector<double>(static_cast<std::size_t>(n)),
                       {from->b, from->b + n},
                       {from->c, from->c + n}};
#pragma acc enter data copyin(data[0:1])
}

void vectors_triad()
{
    data->triad();
}

double vectors_digest()
{
#pragma acc update self(data[0:1])
    return digest_doubles(data->a.data(), size.n / 4);
}
