// Routines of every level, and bind.
#include "expect.h"
#include <openacc.h>

enum { ROWS = 12, COLUMNS = 9, DEPTH = 50 };

#pragma acc routine vector
static long along(const int *line)
{
    long sum = 0;
#pragma acc loop
    for (int k = 0; k < DEPTH; k++) L(sum) += line[k];
    return sum;
}

#pragma acc routine worker nohost
static void across(const int (*plane)[DEPTH], long *sum)
{
    int j;
    *sum = 0;
#pragma acc loop worker reduction(+:sum[0])
    for (j = 0; j < COLUMNS; j++) L(sum[0]) += along(plane[j]);
}

#pragma acc routine gang
static void down(const int (*cube)[COLUMNS][DEPTH], long *sums)
{
#pragma acc loop gang
    for (int i = 0; i < ROWS; i++) across(cube[i], &sums[i]);
}

#pragma acc routine seq
static int position(const long *sums, long wanted)
{
#pragma acc loop
    for (int i = 0; i < ROWS; i++)
        if (sums[i] == wanted) return i;
    return -1;
}

#pragma acc routine seq bind("ten")
static int one(void) { return 1; }
static int two(void) { return 2; }
#pragma acc routine(two) seq bind(twenty)
int ten(void) { return 10; }
static __attribute__((unused)) int twenty(void) { return 20; }

int main(void)
{
    static int cube[ROWS][COLUMNS][DEPTH];
    long sums[ROWS];
    int found, bound, is_device;
    for (int i = 0; i < ROWS * COLUMNS * DEPTH; i++)
        cube[i / (COLUMNS * DEPTH)][i / DEPTH % COLUMNS][i % DEPTH] = i / (COLUMNS * DEPTH);
#pragma acc parallel num_gangs(5) copyin(cube) copyout(sums)
    down(cube, sums);
#pragma acc serial copyin(sums) copyout(found, bound, is_device)
    {
        found = position(sums, 7 * COLUMNS * DEPTH);
        bound = one() + two();
        is_device = acc_on_device(acc_device_not_host);
    }
    EXPECT(found == 7 && bound == (is_device ? 30 : 3) && one() + two() == 3);
    puts("done");
}
