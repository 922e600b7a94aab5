// Reductions, private members and atomics in classes and templates.
#include "expect.h"
#include <algorithm>
#include <array>
#include <complex>
#include <vector>

enum { N = 300, SUM = N * (N - 1) / 2 };

struct pair { double x; int n; };
static pair &operator+=(pair &a, int b) { a.x += b, a.n++; return a; }

class hidden {
    long parts[2] = {0, 0};
public:
    void operator+=(int b) { parts[0] += b, parts[1]++; }
    bool is_right() const { return parts[0] == SUM && parts[1] == N; }
};

template <class T> T named(T sum)
{
#pragma acc parallel loop reduction(+:sum)
    for (int i = 0; i < N; i++) L(sum) += i;
    return sum;
}

template <class T> T binned(T bins)
{
#pragma acc parallel loop reduction(+:bins)
    for (int i = 0; i < N; i++) L(bins[i % 2]) += 1;
    return bins;
}

template <class T> T implied(T sum)
{
#pragma acc parallel loop
    for (int i = 0; i < N; i++) L(sum) += i;
    return sum;
}

template <class T> T atomically(T sum)
{
#pragma acc parallel loop copy(sum)
    for (int i = 0; i < N; i++)
#pragma acc atomic
        L(sum) += i;
    return sum;
}

struct solver {
    double residual = 0, scratch = -1;
    int steps = 0;
    std::vector<int> bins = std::vector<int>(30);
    void run()
    {
#pragma acc parallel loop reduction(max:residual) private(scratch) reduction(+:bins[0:30])
        for (int i = 0; i < N; i++) {
            L(scratch) = 2 * i;
            L(this->residual) = std::max(L(residual), this->scratch);
            L(steps)++;
            L(bins[i % bins.size()]) += 1;
        }
    }
};

#pragma acc routine vector
static void add_up(long &sum)
{
#pragma acc loop vector reduction(+:sum)
    for (int i = 0; i < N; i++) L(sum) += i;
}

int main()
{
    typedef std::complex<double> complex;
    EXPECT(named(1) == SUM + 1 && named(0.5f) == SUM + 0.5f && named(complex(0, 1)) == complex(SUM, 1));
    EXPECT(named(pair{0, 0}).n == N && named(hidden()).is_right());
    EXPECT(binned(std::array<int, 2>{{0, 1}})[1] == N / 2 + 1);
    EXPECT(implied(2L) == SUM + 2 && implied(complex(0, 1)) == complex(SUM, 1) && implied(pair{0, 0}).x == SUM);
    EXPECT(atomically(1) == SUM + 1 && atomically(0.5) == SUM + 0.5);

    solver s;
    s.run();
    EXPECT(s.residual == 2 * N - 2 && s.scratch == -1 && s.steps == N && s.bins[29] == N / 30);

    complex turn = 1, shared = 0;
    std::array<long, 3> thirds = {};
    std::vector<int> values(N, 2);
#pragma acc parallel loop reduction(*:turn) reduction(+:thirds) copy(shared)
    for (int &value : values) {
        L(turn) *= complex(0, 1);
        L(thirds[value]) += value;
#pragma acc atomic
        L(shared) -= complex(1, 2);
    }
    EXPECT(turn == 1.0 && thirds[2] == 2 * N && shared == complex(-N, -2 * N));

    long sums[4] = {1, 1, 1, 1};
#pragma acc parallel loop gang copy(sums)
    for (int i = 0; i < 4; i++) add_up(sums[i]);
    EXPECT(sums[3] == SUM + 1);
    puts("done");
}
