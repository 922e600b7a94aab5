// Global templates that accept anything must not be chosen by the wrapper's code.
#include <cstdio>
#include <memory>
#include <optional>
#include <tuple>
#include <variant>
#include <vector>

template <class... T> struct Trap {
    static_assert(sizeof...(T) > 99, "the wrapper's code called a template of the user's");
};
#define BINARY(op) template <class L, class R> auto operator op(const L &, const R &) { return Trap<L>(); }
#define UNARY(op) template <class T> auto operator op(const T &) { return Trap<T>(); }
#define CALL(name)                                                                                 \
    template <class S = void, class T = void, class... A> auto name(A &&...) { return Trap<S>(); } \
    template <class S, class T, unsigned k, class... A> auto name(A &&...) { return Trap<S>(); } \
    template <class S, unsigned k, unsigned long n, class... A> auto name(A &&...) { return Trap<S>(); }
BINARY(+) BINARY(-) BINARY(*) BINARY(/) BINARY(|) BINARY(&) BINARY(&&) BINARY(||) BINARY(<)
BINARY(==) BINARY(!=) UNARY(!) UNARY(&)
template <class L, class R> auto operator,(const L &, const R &) { return Trap<L>(); }
CALL(visit) CALL(member) CALL(base) CALL(excluded) CALL(visit_class) CALL(downcast) CALL(keep_words)

struct Shape {
    int kind;
};
struct Disc : Shape {
    double *radius;
};
struct Model {
    double *plain, *declared;
    int n;
#pragma acc shape(declared[0:n])
    std::vector<double> values;
    std::unique_ptr<double[]> owned;
    std::tuple<double *> tuple;
    std::optional<double *> optional;
    std::variant<int, double *> variant;
    Shape *shape;
};

template <class F> void each(int n, F f)
{
#pragma acc parallel loop firstprivate(f)
    for (int i = 0; i < n; i++)
        f(i);
}

static const double weights[2] = {1, 2};

int main()
{
    Disc *disc = new Disc{{1}, new double(3)};
    Model m{new double[2](), new double[2](), 2, std::vector<double>(2), {}, {}, {}, {}, disc};
    double *plain = m.plain;
#pragma acc enter data copyin(m) wait
#pragma acc parallel loop default(present) copyin(weights)
    for (int i = 0; i < 2; i++)
        m.values[i] = m.declared[i] = m.plain[i] = weights[i] * *static_cast<Disc *>(m.shape)->radius;
    each(2, [=](int i) { plain[i] += 1; });
#pragma acc host_data use_device(m) if_present
    (void)m;
#pragma acc exit data copyout(m) finalize
    std::printf("%g %g %g\n", m.plain[1], m.declared[1], m.values[1]);
}
