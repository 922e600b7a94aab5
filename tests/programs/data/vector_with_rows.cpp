// A vector knows its length, so an update sends all of it, although a table of rows points into it.
#include <cstdio>
#include <vector>

struct matrix {
    std::vector<double> data = std::vector<double>(20);
    double *rows[4] = {&data[0], &data[5], &data[10], &data[15]};
};

int main()
{
    matrix m;
    #pragma acc data copy(m)
    for (int step = 0; step < 2; step++) {
        for (double &x : m.data) x = 100 * step;
        #pragma acc update device(m.data)
        #pragma acc parallel loop
        for (int row = 0; row < 4; row++)
            for (int i = 0; i < 5; i++) m.rows[row][i] += 1;
    }
    std::printf("%g %g\n", m.data[0], m.data[19]);
}
