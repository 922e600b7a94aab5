// These loops are right as they stand, and must not be taken for reductions.
#include "expect.h"

#include <vector>

static void locate(int i, int &k) { k = i; }

static void moving_indices()
{
    int b[8] = {}, c[8] = {}, d[8] = {}, e[8] = {}, k = 0, at[1] = {};
#pragma acc parallel loop gang copy(b)
    for (int i = 0; i < 8; i++) {
        locate(i, k);
        L(b[k]) += 1;
    }
#pragma acc parallel private(at) copy(c)
#pragma acc loop gang
    for (int i = 0; i < 8; i++) {
        at[0] = i;
        L(c[at[0]]) += 1;
    }
#pragma acc parallel copy(d, e)
    {
        int j = 0, m = 0, *p = &j;
        auto move = [&](int i) { m = i; };
#pragma acc loop gang
        for (int i = 0; i < 8; i++) {
            *p = i;
            L(d[j]) += 1;
            move(i);
            L(e[m]) += 1;
        }
    }
    for (int i = 0; i < 8; i++) EXPECT(b[i] == 1 && c[i] == 1 && d[i] == 1 && e[i] == 1);
}

static void read_by_another_name(int *c, const int *same)
{
    int seen[2];
#pragma acc parallel loop copy(c[0:1]) copyout(seen)
    for (int i = 0; i < 4; i++)
        if (i == 0) {
            L(c[0]) += 5;
            seen[0] = same[0];
        }
#pragma acc parallel num_gangs(1) copy(seen)
    {
        int count = 0;
        auto peek = [&] { return count; };
#pragma acc loop gang
        for (int i = 0; i < 4; i++) {
            L(count)++;
            if (i == 3) seen[1] = peek();
        }
    }
    EXPECT(seen[0] == 5 && seen[1] == 4);
}

// What may be reached so is updated in place, atomically.
static void shared_all_the_same(long *sums, const long *values)
{
#pragma acc parallel loop copy(sums[0:4]) copyin(values[0:1])
    for (int i = 0; i < 500; i++) {
        if (i > L(sums[2])) L(sums[2]) = i;
        L(sums[3]) = L(sums[3]) || i == 77, L(sums[0]) += values[0];
        L(sums[1]) += i * values[0];
    }
    EXPECT(sums[0] == 1000 && sums[1] == 500 * 499 && sums[2] == 499 && sums[3] == 1);
}

struct Model {
    const double &time;
    double step = 1;
    explicit Model(const double &t) : time(t) {}
    double source() const { return time; }
    void halve() { step /= 2; }
};

template <class T> struct Counter {
    static T count;
    static T twice() { return 2 * count; }
};
template <class T> T Counter<T>::count;

static union { int whole; unsigned bits; };

static double doubled(Model &model, double &step)
{
    double sum;
#pragma acc kernels
    { step *= 2; sum = model.step; }
    double kept = 1;
    struct { void *data; } context = {&kept};
#pragma acc kernels
    { kept = 10; sum += *(double *)context.data; }
    return sum;
}

// `kernels` has one copy of a scalar, whatever name reaches it.
template <class T> static void scalars_of_kernels()
{
    T t = 0, u = 0, v = 0, seen[4];
    Model model(t);
    auto tick = [&] { u += 1; };
    const double &same = v, &step = model.step;
#pragma acc kernels
    { t = 1; seen[0] = model.source(); }
#pragma acc kernels
    { tick(); seen[1] = u; }
#pragma acc kernels
    { v = 2; model.halve(); seen[2] = same + step; }
#pragma acc serial
    { Counter<T>::count = 3; seen[3] = Counter<T>::twice(); }
    EXPECT(seen[0] == 1 && seen[1] == 1 && seen[2] == 2.5 && seen[3] == 6);
    EXPECT(doubled(model, model.step) == 11);
#pragma acc kernels
    { whole = 9; seen[0] = bits; }
    EXPECT(seen[0] == 9);
#pragma acc serial
    { u = 4; tick(); seen[0] = u; }
    EXPECT(seen[0] == 5);
    double pair[2] = {}, &first = pair[0];
#pragma acc kernels
    { first = 5; pair[1] = pair[0]; }
    EXPECT(pair[1] == 5);
    struct Point { double x; } points[2] = {}, &origin = points[0];
#pragma acc serial
    { origin.x = 6; points[1].x = points[0].x; }
    EXPECT(points[1].x == 6);
    double grid[2][2] = {}, (&row)[2] = grid[0];
#pragma acc serial
    { row[1] = 8; grid[1][1] = grid[0][1]; }
    EXPECT(grid[1][1] == 8);
    Point *heap = new Point[2](), &head = *heap;
#pragma acc serial
    { head.x = 7; heap[1].x = heap[0].x; }
    EXPECT(heap[1].x == 7);
}

static double level;
static double read_level() { return level; }
static double element(const double *p, int i) { return p[i]; }

static double beside_array(double &x, const double *a, int i)
{
    double seen;
#pragma acc kernels
    { x += 1; seen = element(a, i); }
    return seen;
}

template <class T> static T beside_vector(T &x, std::vector<T> &v)
{
    T seen;
#pragma acc kernels
    { v[1] = 4; seen = x; }
    return seen;
}

static double beside_global(double &x)
{
    double seen;
#pragma acc kernels
    { x = 2; seen = level; level = 3; seen += x + read_level(); }
    return seen;
}

static double beside_itself(double &x, double &y)
{
    double seen;
#pragma acc kernels
    { x = 5; seen = y; }
    return seen;
}

static double handed_on(double &x) { return beside_itself(x, x); }

// The same where only the host's code shows the second name.
static void names_that_the_host_gives(int zero)
{
    double t = 0, seen, a[2] = {}, *p = zero ? a : &t;
#pragma acc kernels
    { t = 1; seen = p[zero]; }
    EXPECT(seen == 1);
    EXPECT(beside_array(a[1], a, 1) == 1 && a[1] == 1);
    std::vector<double> v(2);
    EXPECT(beside_vector(v[1], v) == 4);
    EXPECT(beside_global(level) == 8 && level == 3);
    EXPECT(handed_on(t) == 5 && t == 5);
    struct { double x, y; } point = {};
    auto &[x, y] = point;
#pragma acc kernels
    { x = 6; point.y = 7; seen = point.x + y; }
    EXPECT(seen == 13 && x == 6);
    for (double &each : a) {
#pragma acc kernels
        { each = 8; seen = a[0] + a[1]; }
    }
    EXPECT(seen == 16);
}

int main()
{
    int c[1] = {0};
    long sums[4] = {}, two[1] = {2};
    moving_indices();
    read_by_another_name(c, c);
    shared_all_the_same(sums, two);
    scalars_of_kernels<double>();
    names_that_the_host_gives(0);
    puts("done");
}
