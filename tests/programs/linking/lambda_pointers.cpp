// Lambdas that the host has turned into pointers, and global objects with vtables, work in kernels.
#include <cstdio>

struct Cell { double *values; };
typedef double (*Reader)(const Cell &);
typedef int (*Step)(int);

struct Base { virtual int kind() const { return 1; } };
struct Derived : Base { int kind() const override { return 20; } };
static const Derived constant{};
static Derived variable;
__attribute__((noinline)) int kind_of(const Base &base) { return base.kind(); }
static int kinds() { return kind_of(constant) + kind_of(variable); }

static Step global_steps[] = {[](int x) { return x + 100; }, [](int x) { return x + 200; }};
inline Step choose(bool first) { return first ? [](int x) { return x + 1000; } : [](int x) { return x + 2000; }; }

int main()
{
    double values[] = {3, 4};
    Cell cell = {values};
    Step steps[] = {[](int x) { return x + 1; }, [](int x) { return x * 3; }, choose(true), choose(false)};
    Reader readers[] = {[](const Cell &c) { return c.values[0]; },
                        [](const Cell &c) { return -c.values[1]; }};
    double results[4];
#pragma acc parallel loop copyin(steps, readers, cell) copyout(results)
    for (int i = 0; i < 4; i++) {
        Step own = [](int x) { return x - 7; };
        results[i] = own(steps[i](5)) + readers[i % 2](cell) / 8 + global_steps[i / 2](kinds());
    }
    std::printf("%g %g %g %g\n", results[0], results[1], results[2], results[3]);
}
