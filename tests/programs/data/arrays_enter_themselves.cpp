/* Objects that enter in their constructors, as members of a class and as elements of an array. */
#include <cstdio>
#include <utility>
#include <vector>

enum { N = 10 };

struct Array {
    int n = N;
    double *d = new double[N]();
    Array()
    {
#pragma acc enter data copyin(this[0:1])
#pragma acc enter data copyin(d[0:n])
    }
    ~Array()
    {
#pragma acc exit data delete(d[0:n])
#pragma acc exit data delete(this[0:1])
        delete[] d;
    }
    double fetch(int i)
    {
#pragma acc update self(d[0:n])
        return d[i];
    }
};

struct Solver {
    Array u, next;
    std::vector<double> source = std::vector<double>(N, 2);
    void step()
    {
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            next.d[i] = u.d[i] + source[i];
        std::swap(u.d, next.d);
    }
};

int main()
{
    Array *arrays = new Array[5];
#pragma acc parallel loop
    for (int k = 0; k < 5; k++)
        for (int i = 0; i < N; i++)
            arrays[k].d[i] += k + i;
    std::printf("%g\n", arrays[4].fetch(3));
    delete[] arrays;

    Solver solver;
    for (int step = 0; step < 3; step++)
        solver.step();
    std::printf("%g\n", solver.u.fetch(3));
}
