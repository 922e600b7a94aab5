// Every form of atomic, with each operand evaluated once and C's conversions.
// flags: -pthread
#include "expect.h"
#include <pthread.h>

enum { N = 240 };

#pragma acc routine seq
static void add_half(double *sum)
{
#pragma acc atomic
    L(*sum) += 0.5;
}

static void *on_thread(void *sum)
{
    for (int i = 0; i < 100000; i++) add_half(sum);
    return NULL;
}

static void updates(void)
{
    int up = 0, halved = 1 << 20, truncated = 0, flipped = 1;
    unsigned char wraps = 0;
    unsigned long shifted = 1;
    float mixed = 0, fine = 16777216;
    double sum = 0, product = 1;
#pragma acc parallel loop copy(up, halved, truncated, flipped, wraps, shifted, mixed, fine, sum, product)
    for (int i = 0; i < N; i++) {
#pragma acc atomic
        ++L(up);
#pragma acc atomic update
        L(wraps) = 3 + L(wraps);
#pragma acc atomic
        L(flipped) = 5 - L(flipped);
#pragma acc atomic
        L(mixed) = L(mixed) + i + 0.5;
        add_half(&sum);
        if (i % 24) continue;
#pragma acc atomic
        L(halved) /= 2;
#pragma acc atomic
        L(shifted) <<= 4;
#pragma acc atomic
        L(product) = 2 * L(product);
#pragma acc atomic
        L(truncated) -= -1.5;
        if (i == 0) {
#pragma acc atomic
            L(fine) += 1.00000001; // as a float it is 1, and the sum would round down
        }
    }
    EXPECT(up == N && wraps == 3 * N % 256 && flipped == 1 && mixed == N * N / 2 && sum == N / 2);
    EXPECT(halved == 1024 && shifted == 1ul << 40 && product == 1024 && truncated == 10 && fine == 16777218);
}

static void captures(void)
{
    int next[4] = {0}, seen[4][N + 1] = {{0}}, last = N, swapped = 0, calls = 0;
#pragma acc parallel loop copy(next, seen, last) reduction(+:swapped, calls)
    for (int i = 0; i < N; i++) {
        int a, b, c, d, e, at = 0;
#pragma acc atomic capture
        L(a) = L(next[at++])++;
#pragma acc atomic capture
        L(b) = L(next[1]) += at;
#pragma acc atomic capture
        { L(c) = L(next[2]); L(next[2]) = L(next[2]) + 1; }
#pragma acc atomic capture if(i >= 0)
        { L(next[3])--; L(d) = L(next[3]); }
#pragma acc atomic capture
        { L(e) = L(last); L(last) = i; }
#pragma acc atomic write
        L(seen[0][a]) = 1;
#pragma acc atomic read
        L(a) = L(seen[0][a]);
        seen[1][b - 1] = seen[2][c] = seen[3][-d - 1] = a;
        swapped += e, calls += at;
    }
    for (int i = 0; i < N; i++) EXPECT(seen[0][i] && seen[1][i] && seen[2][i] && seen[3][i]);
    EXPECT(swapped + last == N * (N + 1) / 2 && calls == N);
}

static void tally(long *sum, int x)
{
#pragma acc atomic
    L(*sum) += x;
}

static void through_a_helper(void)
{
    long sum = 0;
#pragma acc parallel loop
    for (int i = 0; i < N; i++) tally(&L(sum), i);
    EXPECT(sum == N * (N - 1) / 2);
}

int main(void)
{
    updates();
    captures();
    through_a_helper();
    double sum = 0;
    pthread_t other;
    pthread_create(&other, NULL, on_thread, &sum);
    on_thread(&sum);
    pthread_join(other, NULL);
    EXPECT(sum == 100000);
    puts("done");
}
