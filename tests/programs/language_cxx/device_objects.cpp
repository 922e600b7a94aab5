// What a kernel may make and call: containers of its own, checked accesses, a recursive algorithm,
// a function that it is handed, and a static member that it reaches through an object.
#include <algorithm>
#include <cstdio>
#include <optional>
#include <variant>
#include <vector>

struct Stencil {
    static int width[2];
    std::variant<int, double> gain = 3;
    std::optional<int> bias = 4;
};
int Stencil::width[2] = {5, 6};

static int twice(int x) { return 2 * x; }

template <class F> void apply(F f, int *p)
{
#pragma acc serial
    *p = f(*p);
}

int main()
{
    const std::vector<int> values{4, 9, 1, 7};
    Stencil stencil;
    int out[4];
#pragma acc parallel loop copyout(out)
    for (int i = 0; i < 4; i++) {
        std::vector<std::vector<int>> rows(2);
        rows[1] = values;
        rows[1].push_back(i);
        std::sort(rows[1].begin(), rows[1].end());
        out[i] = rows[1][1] + std::get<0>(stencil.gain) + stencil.bias.value() + stencil.width[i % 2];
    }
    apply(twice, out);
    std::printf("%d %d\n", out[0], out[3]);
}
