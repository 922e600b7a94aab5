// Reductions that no clause names, or that only a loop around or inside does.
// flags: -Werror
#include "expect.h"
#include <math.h>

#define MAX(a, b) ((a) > (b) ? (a) : (b))
enum { N = 200, M = 70, SUM = N * (N - 1) / 2 };
struct tally { long count; double top; };

static void forms(void)
{
    double top = -1, low = 1e9, picked = -1, dot = 0, chain = 0;
    int count = 0, all = 1;
    unsigned bits = 0;
#pragma acc parallel loop
    for (int i = 0; i < N; i++) {
        L(top) = fmax(L(top), i);
        if (N - i < L(low)) { L(low) = N - i; }
        L(picked) = MAX(L(picked), i % 17);
        L(dot) = fma(i, 2, L(dot));
        L(chain) = 1 + L(chain) - i;
        if (i % 2) L(count)++;
        L(all) = L(all) && i < 100, L(bits) |= 1u << i % 5;
    }
    EXPECT(top == N - 1 && low == 1 && picked == 16 && dot == 2 * SUM && chain == N - SUM);
    EXPECT(count == N / 2 && !all && bits == 31);
    // One iteration may do anything, and this is no product of integers.
#pragma acc parallel loop copy(count)
    for (int i = 0; i < N; i++)
        if (i == 7) L(count) *= 0.5;
    EXPECT(count == N / 4);
}

static void places(double *total, int *absent)
{
    struct tally tally = {1, 0};
    long rows[N] = {0};
#pragma acc parallel loop gang copy(total[0:1], rows) deviceptr(absent)
    for (int i = 0; i < N; i++) {
        L(tally.count) += 2;
        L(tally.top) = MAX(L(tally.top), i);
        L(*total) += i;
        if (absent) L(*absent) += 1;
#pragma acc loop vector
        for (int j = 0; j < M; j++) L(rows[i]) += i;
    }
    EXPECT(tally.count == 2 * N + 1 && tally.top == N - 1 && *total == SUM + 3 && rows[5] == 5 * M);
}

static void nests(void)
{
    long outer = 0, inner = 0, scratch = -1, counted = 10, rows[N];
#pragma acc parallel loop reduction(+:outer) copyout(rows)
    for (int i = 0; i < N; i++) {
        L(scratch) = 0;
#pragma acc loop reduction(+:inner, scratch)
        for (int j = 0; j < M; j++) L(outer)++, L(inner) += 2, L(scratch) += i;
        rows[i] = scratch;
    }
    EXPECT(outer == N * M && inner == 2 * N * M && rows[7] == 7 * M);
#pragma acc parallel num_gangs(3)
    {
#pragma acc loop gang reduction(+:counted)
        for (int i = 0; i < N; i++) L(counted) += i;
    }
    EXPECT(counted == SUM + 10);
    long start = 100, seen = 0;
#pragma acc parallel num_gangs(1) copyout(seen)
    {
#pragma acc loop vector reduction(+:start)
        for (int i = 0; i < N; i++) L(start) += i;
        seen = start;
    }
    EXPECT(seen == SUM + 100);
}

int main(void)
{
    double total = 3;
    forms();
    places(&total, NULL);
    nests();
    puts("done");
}
