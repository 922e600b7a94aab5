// Bases whose spelling means something else, or nothing, inside the class.
#include <cstdio>
#include <type_traits>

template <class T> struct Store { T *data = new T[2]{1, 2}; };
struct Empty {};
template <class T> struct pick { typedef Store<T> type; };
enum { size = 1 };
template <int N> struct Sized { int *sized = new int[N]{N}; };

struct Hiding : Sized<size> { int size() const { return sized[0]; } };
template <class T> struct Picked : private pick<T>::type { T get() const { return this->data[1]; } };
template <class T> struct Chosen : std::conditional<true, typename pick<T>::type, Empty>::type {};
template <class... T> struct Many : Store<T>..., Empty {};

// Beside a base with members of the same names.
enum { value = 2, count = 3 };
typedef int type;
template <class T> struct True : std::conditional<true, std::true_type, T>::type {};
template <class T> struct Beside : True<int>, Store<T>, Sized<value < count ? sizeof(T) : 1> {};
template <int N> struct Deeper : Sized<N> {};
struct Twice : Sized<1>, Deeper<2>, True<long>, Store<type> {};
struct Outer {
    typedef short type;
    struct Inner : std::true_type, Store<type> {};
};
typedef struct { int *unnamed; } Unnamed;
struct OfUnnamed : Unnamed {};
// Only a clause on this one would be refused, and only under clang.
template <int type> struct NeverUsed : std::true_type, Sized<type> {};

static void hidden_names()
{
    Beside<short> beside;
    Twice twice;
    Outer::Inner inner;
    OfUnnamed of_unnamed;
    of_unnamed.unnamed = new int(7);
    NeverUsed<1> never;
    struct Local { int *local = new int(9); };
    struct OfLocal : Local, Empty {} of_local;
    int sum;
#pragma acc serial copyout(sum)
    sum = beside.data[1] + beside.sized[0] + twice.Deeper<2>::sized[0] + twice.data[0] + inner.data[1] +
          *of_unnamed.unnamed + *of_local.local;
    std::printf("%d\n", sum + never.sized[0]);
}

// A virtual base lies wherever the whole object puts it.
struct Grid { double step = 2, *x = new double[1]{5}; };
struct Heat : virtual Grid {
    double *y = new double[1]{1};
    Heat() = default;
    explicit Heat(double by)
    {
#pragma acc serial
        y[0] = by * step;
    }
    double get() const { return step * x[0] + y[0]; }
    void advance()
    {
#pragma acc serial
        y[0] += step;
    }
};
struct Flow : virtual Grid { double spare[40] = {}; };
struct Coupled : Heat, Flow { Coupled() : Heat(0.5) {} };

static void virtual_bases()
{
    Coupled coupled;
    coupled.step = 3;
    coupled.advance();
    struct { Heat *part, *array; } held = {&coupled, new Heat[3]};
    double sum;
#pragma acc serial copyout(sum)
    sum = held.part->get() + held.array[2].get();
    std::printf("%g %g\n", coupled.y[0], sum);
}

int main()
{
    hidden_names();
    virtual_bases();
    Hiding hiding;
    Picked<float> picked;
    Chosen<long> chosen;
    Many<int, double> many;
    double sum;
#pragma acc serial copyout(sum)
    sum = hiding.size() + picked.get() + chosen.data[0] + many.Store<int>::data[1] + many.Store<double>::data[1];
    std::printf("%g\n", sum);
}
