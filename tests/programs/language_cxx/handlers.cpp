// Kernels that only an exception leads to, and one whose own code has destructors to run.
#include <cstdio>
#include <stdexcept>
#include <vector>

template <class T> T recover(T *cells, bool fails)
{
    try {
        if (fails)
            throw std::runtime_error("failed");
    } catch (const std::exception &) {
#pragma acc parallel loop copy(cells[0:4])
        for (int i = 0; i < 4; i++) {
            std::vector<T> own(i + 1, 2);
            cells[i] = own.size() * own.back();
        }
    }
    return cells[3];
}

int main()
{
    int whole[4] = {};
    float real[4] = {};
    std::printf("%d %g\n", recover(whole, true), recover(real, false));
}
