/* A standard program: the object enters for its numbers, and clauses move its vectors through data().
 * So what a kernel stores under copyin is lost, and each trial starts afresh. */
// modes: sim gpu
#include <cstdio>
#include <vector>

struct Model {
    int n = 10;
    double dt = 2;
    std::vector<double> start = std::vector<double>(10, 1), result = std::vector<double>(10);
    Model()
    {
#pragma acc enter data copyin(this[0:1])
    }
    ~Model()
    {
#pragma acc exit data delete(this[0:1])
    }
    double trial()
    {
        double *u = start.data(), *r = result.data();
#pragma acc parallel loop present(this[0:1]) copyin(u[0:n]) copyout(r[0:n])
        for (int i = 0; i < n; i++)
            r[i] = u[i] += dt;
        return result[3];
    }
};

int main()
{
    Model model;
    const double first = model.trial(), second = model.trial();
    std::printf("%g %g %g\n", first, second, model.start[3]);
}
