// Members that are never spelled in device code: through structured bindings, a constructor, a
// range on the host and a pack of bases. Also firstprivate views, and vectors that are swapped.
#include <cstdio>
#include <memory>
#include <valarray>
#include <vector>

struct Block { std::vector<double> u{1, 2}; double *w = new double[2]{3, 4}; };
struct Mesh { std::vector<double> x{5, 6}; std::vector<std::vector<double>> rows{{7, 8}}; };
struct View {
    double *p;
    explicit View(Mesh &mesh) : p(mesh.x.data()) {}
};

struct Drag { std::vector<double> c{1, 2}; double at(int i) const { return c[i]; } };
struct Lift { double *c = new double[2]{10, 20}; double at(int i) const { return c[i]; } };
template <class... F> struct Forces : F... {
    double sum(int i) const { return (F::at(i) + ...); }
};

template <class F, class T> void forall(int n, F f, T by)
{
#pragma acc parallel loop firstprivate(f, by) async(1)
    for (int i = 0; i < n; i++) f(i, by);
#pragma acc wait
}

int main()
{
    std::vector<Block> blocks(1);
    Forces<Drag, Lift> forces;
#pragma acc serial
    {
        auto &[u, w] = blocks[0];
        u[1] += w[1] + forces.sum(1);
    }

    Mesh mesh;
#pragma acc data copy(mesh)
    for (auto &row : mesh.rows) {
        View view(mesh);
        double *x = view.p, *r = row.data();
#pragma acc serial present(x[0:2], r[0:2])
        r[1] += x[1];
#pragma acc serial firstprivate(view)
        view.p[0] = 50;
    }
    forall(2, [w = blocks[0].w](int i, double by) { w[i] *= by; }, 2.0);

    std::vector<int> now(2), next(2);
    std::unique_ptr<int> a(new int(0)), b(new int(0));
#pragma acc data copy(now, next, a, b)
    for (int step = 0; step < 3; step++) {
#pragma acc serial
        next.back() = now.back() + (int)now.size(), *b = *a + 1;
        now.swap(next);
        a.swap(b);
#pragma acc enter data attach(now, next, a, b)
    }
    std::printf("%g %g %g %g %d %d\n", blocks[0].u[1], mesh.rows[0][1], mesh.x[0], blocks[0].w[1], now[1], *a);

    std::unique_ptr<double[]> owned(new double[2]{1, 2});
    std::shared_ptr<double[]> shared(new double[2]{3, 4});
    std::valarray<double> values(5.0, 2);
#pragma acc parallel loop copy(owned[0:2], values[0:2]) copyin(shared[0:2])
    for (int i = 0; i < 2; i++)
        owned[i] += shared[i], values[i] += i;
    std::printf("%g %g\n", owned[1], values[1]);
}
