// Reductions on members, elements, structs, arrays and sections, small and large.
#include "expect.h"
#include <stdlib.h>

enum { N = 1200 };
struct moments { double mass; int count; struct { float x, y; } centre; long by_sign[2]; };

static void bump(int *bins, int at) { bins[at]++; }

static void records(void)
{
    struct moments m = {1}, *p = &m;
#pragma acc parallel loop reduction(+:m)
    for (int i = 0; i < N; i++) {
        if (i == 5) continue;
        L(m.mass) += 2, L(m.count)++, L(m.centre.y) -= 1, L(m.by_sign[i % 2])++;
    }
    EXPECT(m.mass == 2 * N - 1 && m.count == N - 1 && m.centre.y == 1 - N && m.by_sign[1] == N / 2 - 1);
#pragma acc parallel loop reduction(max:p->count) reduction(+:p->by_sign[0]) copy(p[0:1])
    for (int i = 0; i < N; i++) {
        if (2 * i > L(p->count)) L(p->count) = 2 * i;
        L(p->by_sign[0])--;
    }
    EXPECT(m.count == 2 * N - 2 && m.by_sign[0] == -N / 2);
}

static void sections(int n)
{
    int *bins = calloc(n + 2, sizeof *bins), each = N / n;
#pragma acc parallel loop reduction(+:bins[2:n])
    for (int i = 0; i < N; i++) L(bins[2 + i % n])++;
    EXPECT(bins[1] == 0 && bins[2] == each && bins[n + 1] == each);
#pragma acc parallel loop gang num_gangs(5) reduction(+:bins[2:n])
    for (int i = 0; i < N / 40; i++)
#pragma acc loop vector
        for (int j = 0; j < 40; j++) L(bins[2 + (40 * i + j) % n]) += 2;
    EXPECT(bins[2] == 3 * each && bins[n + 1] == 3 * each);
#pragma acc parallel loop num_gangs(2) vector_length(32) reduction(+:bins[2:n])
    for (int i = 0; i < N; i++) bump(bins, 2 + i % n);
    EXPECT(bins[2] == 4 * each && bins[n + 1] == 4 * each);
#pragma acc parallel num_gangs(4) reduction(+:bins[2:n])
    L(bins[3]) += 1;
    EXPECT(bins[2] == 4 * each && bins[3] == 4 * each + 4);
    free(bins);
}

static void arrays(void)
{
    double few[5] = {0}, top[6][5] = {{0}};
#pragma acc kernels loop collapse(2) independent reduction(+:few[1:3]) reduction(max:top)
    for (int i = 0; i < 60; i++)
        for (int j = 0; j < 20; j++) {
            L(few[1 + i % 3]) += 1;
            if (i + j > L(top[i % 6][j % 5])) L(top[i % 6][j % 5]) = i + j;
        }
    EXPECT(few[0] == 0 && few[1] == 400 && few[3] == 400 && top[0][0] == 69 && top[5][4] == 78);
    unsigned char least[17] = {3, 1, 9};
#pragma acc parallel reduction(min:least[0:17])
#pragma acc loop reduction(min:least)
    for (int i = 0; i < 9; i++)
        if (i < L(least[i % 3])) L(least[i % 3]) = i;
    EXPECT(least[0] == 0 && least[1] == 1 && least[2] == 2);
    long first[3] = {0}, second[3] = {0}, *rows[2] = {first, second};
#pragma acc parallel loop reduction(+:rows[0:2][0:3])
    for (int i = 0; i < N; i++) L(rows[i % 2][i % 3]) += 1;
    EXPECT(first[0] == N / 6 && second[2] == N / 6);
}

// Nothing joins what the gangs find, since no clause around names the same object.
static void contended(int first)
{
    long sums[3] = {0}, bins[6] = {0}, total[1] = {0}, *p = total;
#pragma acc parallel num_gangs(4) copy(sums, bins)
    for (int k = 0; k < 3; k++) {
#pragma acc loop gang reduction(+:sums[k], bins[first:2])
        for (int i = 0; i < N; i++) L(sums[k]) += k, L(bins[first + i % 2])++;
    }
    EXPECT(sums[2] == 2 * N && bins[first] == 3 * N / 2);
#pragma acc parallel loop gang copy(bins, p[0:1])
    for (int i = 0; i < 50; i++)
#pragma acc loop vector reduction(+:bins[0:2], p[0])
        for (int j = 0; j < 60; j++) L(bins[j % 2]) += sizeof bins / sizeof *bins, ++L(*p), L(p[0])++;
    EXPECT(bins[1] == 50 * 30 * 6 && total[0] == 50 * 60 * 2);
}

int main(void)
{
    records();
    sections(4);
    sections(600);
    arrays();
    contended(3);
    puts("done");
}
