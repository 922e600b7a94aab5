// new[] of a class with a destructor puts a count before the elements, in the same allocation.
// One pointer to a polymorphic class is an array, and another is the base of a single object.
#include <cstdio>

struct row {
    long n = 3;
    double *v = new double[3]();
    virtual ~row() { delete[] v; }
};
struct labelled : row { long label[3] = {1, 2, 3}; };
struct table { row *rows, *total; };

int main()
{
    table t{new row[4], new labelled};
#pragma acc parallel loop copy(t)
    for (int i = 0; i < 3; i++)
        t.total->v[i] = t.rows[i + 1].v[t.rows[i].n - 1] = i + 0.5;
    std::printf("%g %g\n", t.total->v[1], t.rows[3].v[2]);
    delete[] t.rows;
}
