/* Reductions on members, elements and arrays, a private section, and assert: GCC 12 has none. */
#include <assert.h>
#include <stdio.h>

struct totals { double sum, most; };

int main(void)
{
    struct totals a = {100, 0}, b = {0, 0}, *p = &b;
    int counts[3] = {10, 0, 0}, pair[2] = {0, 0}, scratch[4], n = 0;
#pragma acc data copy(a)
    {
#pragma acc parallel loop reduction(+:a.sum, p->sum, pair[1]) reduction(max:a.most)
        for (int i = 0; i < 4; i++) {
            assert(__func__[0] == 'm');
#pragma acc loop reduction(+:a.sum)
            for (int j = 0; j < 2; j++)
                a.sum += i;
            p->sum += 1;
            pair[1] += 2;
            a.most = i > a.most ? i : a.most;
        }
    }
#pragma acc parallel loop reduction(+:counts[0:3], n) private(scratch[0:4])
    for (int i = 0; i < 9; i++) {
        scratch[0] = i % 3;
        if (i)
            counts[scratch[0]] += 2;
        ++counts[2];
        n++;
    }
#pragma acc serial loop reduction(max:pair)
    for (int i = 0; i < 2; i++)
        pair[1] = pair[1] > 8 + i ? pair[1] : 8 + i;
    printf("%g %g %g %d %d %d %d\n", a.sum, a.most, b.sum, pair[1], counts[0], counts[2], n);
}
