// A kernel is given an end pointer that is also the start of the next array.
#include <stdio.h>
#include <stdlib.h>

enum { N = 64 };
static long x[N], y[N], z[N];
/* In either order, a smaller variable starts where the array ends. */
#define TOGETHER __attribute__((section(".data.together"), aligned(8)))
TOGETHER int before;
TOGETHER long between[N];
TOGETHER int after;

static void count_back(long *end, long value)
{
    #pragma acc parallel loop
    for (int i = 0; i < N; i++)
        end[i - N] += value;
}

static void add_up_to(long *begin, long *end)
{
    #pragma acc serial
    for (long *p = begin; p != end; p++)
        ++*p;
}

int main(void)
{
    long *const arrays[] = {x, y, z};
    for (int k = 0; k < 3; k++) {
        count_back(arrays[k] + N, k);
        #pragma acc data copy(x, y, z)
        count_back(arrays[k] + N, 10);
        for (int present = 0; present < 3; present++) {
            long *other = arrays[present];
            #pragma acc data copy(other[0:N])
            count_back(arrays[k] + N, 100);
        }
    }
    printf("%ld %ld %ld\n", x[0], y[N / 2], z[N - 1]);

    count_back(between + N, before + after + 1);
    printf("%ld\n", between[0]);

    long *slab = calloc(2 * N, sizeof *slab), *second = slab + N;
    #pragma acc enter data copyin(slab[0:N], second[0:N])
    add_up_to(slab, second);
    #pragma acc exit data copyout(slab[0:N], second[0:N])
    printf("%ld %ld\n", slab[N - 1], second[0]);
    return 0;
}
