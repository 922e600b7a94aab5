// static_cast to a derived class in device code: by a tag, with and without a vtable, from a second
// base, and from a base that is given its derived class.
#include <cstdio>
#include <memory>
#include <vector>

namespace {
struct Material { virtual ~Material() {} int kind = 0; };
struct Constant : Material { double value = 2.5; double other[4] = {1, 1, 1, 1}; };
struct Table : Material { std::vector<double> values{1, 2, 3}; Table() { kind = 1; } };
}

struct Named { const char *name = "x"; };
struct Source { int kind; };
struct Point : Source { double rate = 0; };
struct Line : Named, Source { double *rates = new double[2]{10, 20}; };

static double at(const Material &m, int i)
{
    return m.kind ? static_cast<const Table &>(m).values[i] : static_cast<const Constant &>(m).value;
}

static double rate(const Source *s) { return s->kind ? static_cast<const Line *>(s)->rates[1] : 0; }

template <class Real, class Derived> struct Solver {
    Real scale = 2;
    void step()
    {
#pragma acc parallel loop
        for (int i = 0; i < 3; i++) static_cast<Derived *>(this)->update(i, scale);
    }
};
struct Heat : Named, Solver<double, Heat> {
    std::vector<double> u{1, 2, 3};
    void update(int i, double by) { u[i] *= by; }
};

template <class E> struct Expression {
    double operator[](int i) const { return static_cast<const E &>(*this).at(i); }
};
struct Field : Expression<Field> {
    std::vector<double> v{1, 2, 3};
    double at(int i) const { return v[i]; }
    template <class E> void operator=(const Expression<E> &e)
    {
#pragma acc parallel loop
        for (int i = 0; i < 3; i++) v[i] = e[i];
    }
};
template <class A, class B> struct Sum : Expression<Sum<A, B>> {
    const A &a;
    const Expression<B> &b;
    Sum(const A &a, const Expression<B> &b) : a(a), b(b) {}
    double at(int i) const { return a[i] + b[i]; }
};
template <class A, class B> Sum<A, B> operator+(const Expression<A> &a, const Expression<B> &b)
{
    return {static_cast<const A &>(a), b};
}

static double one(const Material &material)
{
    double value;
#pragma acc serial copyout(value)
    value = at(material, 2);
    return value;
}

int main()
{
    std::vector<std::unique_ptr<Material>> materials;
    materials.emplace_back(new Constant);
    materials.emplace_back(new Table);
    std::vector<Source *> sources{new Point, new Line};
    sources[0]->kind = 0, sources[1]->kind = 1;
    double sum = 0;
#pragma acc parallel loop reduction(+:sum)
    for (int i = 0; i < 2; i++) sum += at(*materials[i], 1) + rate(sources[i]);
    Table local;
    Heat heat;
    heat.step();
    Field a, b, c;
    c = a + b + a;
    std::printf("%g %g %g %g\n", sum, one(local), heat.u[2], c.v[2]);
}
