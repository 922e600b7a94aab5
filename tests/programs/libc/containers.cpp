// The parts of libstdc++ that are not inline: new and delete, checked access, and complex maths.
#include <cmath>
#include <complex>
#include <cstdio>
#include <new>
#include <vector>

struct alignas(128) line { int first; };

static long evaluate(int n)
{
    std::vector<int> squares;
    for (int i = 0; i <= n; i++)
        squares.push_back(i * i);
    line *aligned = new line{n};
    int *spare = new (std::nothrow) int[n + 1]();
    long sum = squares.at(n / 2) + aligned->first + reinterpret_cast<long>(aligned) % 128 + spare[n];
    delete aligned;
    delete[] spare;

    int exponent;
    std::frexp(static_cast<float>(n), &exponent);
    std::complex<double> z = std::exp(std::complex<double>(0, n)) / std::sqrt(std::complex<double>(n, 1));
    return sum + exponent + std::lround(1000 * std::abs(z)) + static_cast<long>(std::pow(n, 3));
}

int main()
{
    long got[50];
#pragma acc parallel loop copyout(got)
    for (int n = 0; n < 50; n++)
        got[n] = evaluate(n);
    for (int n = 0; n < 50; n++)
        if (got[n] != evaluate(n))
            std::printf("%d gives %ld, not %ld\n", n, got[n], evaluate(n));
    std::puts("done");
}
