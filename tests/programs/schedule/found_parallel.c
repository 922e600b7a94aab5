// Loops that are parallel though nothing says so. One that ran on one thread would earn a warning.
// flags: -Werror=openacc-parallelism
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 300 };

static void logic(const int *x, int n, int start) {
    int all = start, any = !start, late = start, some = start, nest = start;
    bool flag = !start;
#pragma acc kernels copyin(x[0:N])
    for (int i = 0; i < n; i++) {
        all = all && x[i] != 250;
        any = any || x[i] == 250;
        late = x[i] >= 0 && late && x[i] != 299;
        flag = x[i] > 280 || flag;
        if (x[i] == 290) some = some || x[i] < 0;
    }
#pragma acc kernels copyin(x[0:N])
    for (int j = 0; j < n / 100; j++)
        for (int i = 0; i < 100; i++) nest = nest && x[j * 100 + i] != 150;
    printf("logic %d %d %d %d %d %d\n", all, any, late, flag, some, nest);
}

static void real_bounds(int n, double nothing) {
    long sums[7] = {0}, s = 0;
#pragma acc parallel loop reduction(+:s)
    for (int i = 0; i < n * 0.5; i++) s += i;
    sums[0] = s, s = 0;
#pragma acc kernels
    for (int i = -n; i <= -sqrt(n); i += 3) s += i;
    sums[1] = s, s = 0;
#pragma acc kernels
    for (int i = n; n * 0.25f < i; i--) s += i;
    sums[2] = s, s = 0;
#pragma acc kernels
    for (long i = n; i >= n / 4.0; i--) s += i;
    sums[3] = s, s = 0;
#pragma acc kernels
    for (size_t i = 0; i < 1e30 && i < pow(2, n / 50); i++) s += (long)i;
    sums[4] = s, s = 0;
    // As floats, the last few of these are rounded up to the bound.
#pragma acc kernels
    for (int i = (1 << 28) - n; i < 0x1p28f; i++) s++;
    sums[5] = s, s = 0;
#pragma acc kernels
    for (int i = 0; i < nothing; i++) s++;
    printf("bounds %ld %ld %ld %ld %ld %ld %ld\n", sums[0], sums[1], sums[2], sums[3], sums[4], sums[5], s);
}

static void extremes(int n, double start, double last) {
    double d[N], high = start, low = start, named = start;
    for (int i = 0; i < N; i++) d[i] = i == n - 1 ? last : i % 17;
#pragma acc kernels
    for (int i = 0; i < n; i++) {
        high = high > d[i] ? high : d[i];
        low = low < d[i] ? low : d[i];
    }
#pragma acc parallel loop reduction(max:named)
    for (int i = 0; i < n; i++) named = named > d[i] ? named : d[i];
    printf("extremes %g %g %g\n", fabs(high), fabs(low), fabs(named));
}

static long digest(const int *x, int n) {
    long sum = 0;
    for (int i = 0; i < n; i++) sum = (sum * 31 + x[i]) % 1000003;
    return sum;
}

static void take_turns(int *all, int *u, int *v, int *w, int n) {
#pragma acc data copy(all[0:3 * N])
    {
#pragma acc kernels
        for (int step = 0; step < 5; step++) {
            for (int i = 1; i < n - 1; i++) w[i] = (u[i - 1] + v[i + 1]) % 1000;
            int *old = u;
            u = v, v = w, w = old;
        }
#pragma acc kernels
        for (int step = 0; step < 5; step++)
            for (int i = 1; i < n - 1; i++)
                all[(step + 1) % 2 * N + i] = (all[step % 2 * N + i - 1] + all[step % 2 * N + i + 1]) % 1000;
#pragma acc kernels
        for (int step = 0, now = 0; step < 5; step++, now = 1 - now)
            for (int i = 1; i < n - 1; i++) all[(1 - now) * N + i] = all[now * N + i - 1] + 1;
    }
    printf("turns %ld\n", digest(all, 3 * N));
}

struct totals { double sum; long odd; };

static void accumulate(int *all, int *total, int *y, const int *x, int n, struct totals *totals) {
#pragma acc data copy(all[0:3 * N]) copy(totals[0:1])
    {
#pragma acc kernels
        for (int i = 0; i < n; i++) {
            *total += x[i] % 7;
            totals->sum -= x[i] * 0.5;
            if (x[i] & 1) totals->odd++;
        }
#pragma acc kernels
        for (int i = 0; i < 4; i++)
            for (int j = 0; j < n; j++) {
                y[2 * i] += x[j] % (i + 2);
                y[2 * i + 1] -= x[j] % 3;
            }
    }
    printf("sums %ld %.1f %ld\n", digest(all, 3 * N), totals->sum, totals->odd);
}

int main(int argc, char **argv) {
    int *x = malloc(3 * N * sizeof *x);
    for (int i = 0; i < 3 * N; i++) x[i] = i;
    for (int n = 0; n <= N; n += N / 2)
        for (int start = 0; start < 10; start += 5) logic(x, n, start);
    for (int n = 0; n <= N; n += N / 2) {
        extremes(n, 5, NAN);
        extremes(n, NAN, 3);
        extremes(n, 20, 3);
    }
    real_bounds(N, NAN);
    real_bounds(N + 1, -0.5);
    take_turns(x, x, x + N, x + 2 * N, N);
    struct totals totals = {1, 1};
    accumulate(x, x + N, x + 2 * N, x, N, &totals);
    // In these two, the loops read what they write.
    take_turns(x, x, x + N, x + N, N);
    accumulate(x, x + 100, x + 200, x, N, &totals);
    free(x);
}
