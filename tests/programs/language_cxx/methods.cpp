// Methods and operators in kernels: defined after their use, recursive, final;
// with objects built on the device, and a C struct in extern "C".
#include <cstdio>
#include <stdexcept>

extern "C" {
typedef struct { int n; double *w; } weights;
}

struct Vec {
    double x, y;
    Vec(double a = 0, double b = 0) : x(a), y(b) {}
    Vec operator+(const Vec &o) const { return Vec(x + o.x, y + o.y); }
    friend Vec operator*(double s, const Vec &v) { return {s * v.x, s * v.y}; }
    explicit operator double() const { return x + y; }
};

struct Shape {
    virtual ~Shape() {}
    virtual double area() const = 0;
};
struct Square final : Shape {
    double *side = new double(3);
    double area() const override { return *side * *side; }
};

class Path {
    int n;
    Vec *points;
#pragma acc shape(points[0:n])
public:
    explicit Path(int count) : n(count), points(new Vec[count]) {}
    Vec &operator[](int i);
    Vec *begin() { return points; }
    Vec *end() { return points + n; }
    static int fib(int k) { return k < 2 ? k : fib(k - 1) + fib(k - 2); }
};

template <class T> T power(T x, int k) { return k ? x * power(x, k - 1) : T(1); }

int main()
{
    struct Local { int *hits; } local{new int[4]()};
    Path path(4);
    Square square;
    weights w{4, new double[4]{1, 2, 3, 4}};
    try {
#pragma acc data copy(path)
        {
#pragma acc parallel loop
            for (int i = 0; i < w.n; i++) {
                path[i] = path[i] + w.w[i] * Vec(Path::fib(i + 3), square.area());
                local.hits[i] = power(2, i);
            }
            throw std::runtime_error("left early");
        }
    } catch (const std::exception &e) {
        std::puts(e.what());
    }
    double total = 0;
#pragma acc serial copy(total)
    for (const Vec &p : path)
        total += double(p);
    std::printf("%g %g %d\n", path[3].x, total, local.hits[3]);
}

Vec &Path::operator[](int i) { return points[i]; }
