// Reductions into references and captured variables, on the host and inside data regions.
#include <cstdio>
#include <vector>

template <class T> void accumulate(const std::vector<T> &values, T &total, const int &n)
{
#pragma acc parallel loop reduction(+:total)
    for (int i = 0; i < n; i++)
        total += values[i];
}

static void count(double *const &values, long &positive, int n)
{
#pragma acc parallel loop copy(positive) reduction(+:positive) async(1)
    for (int i = 0; i < n; i++)
        positive += values[i] > 0;
#pragma acc wait(1)
}

int main()
{
    std::vector<double> values{1, -2, 4, 8};
    double total = 0.5, peak = 0;
    long positive = 0;
    accumulate(values, total, 4);
#pragma acc data copy(total, peak)
    {
        accumulate(values, total, 3);
        [&] {
#pragma acc parallel loop present(total, peak) reduction(max:peak)
            for (int i = 0; i < 4; i++)
                peak = values[i] + total > peak ? values[i] + total : peak;
        }();
    }
    count(values.data(), positive, 4);
    std::printf("%g %g %ld\n", total, peak, positive);
}
