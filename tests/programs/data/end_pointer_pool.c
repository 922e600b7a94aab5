// One struct's end pointer is the start of another's array, in a pool that they share.
#include <stdio.h>
#include <stdlib.h>

struct range { int *begin, *end; };
struct tally { int *counts; };

static void add(struct tally *tally)
{
    #pragma acc parallel loop
    for (int i = 0; i < 4; i++)
        tally->counts[i] += 1;
}

int main(void)
{
    int *pool = calloc(8, sizeof *pool);
    struct range range = {pool, pool + 4};
    struct tally tally = {pool + 4};
    #pragma acc data copy(range)
    {
        tally.counts[0] = 10;
        add(&tally);
        printf("%d\n", tally.counts[0]);
        #pragma acc data copy(tally)
        {
            add(&tally);
            range.begin[3] = 5;
            #pragma acc update device(range)
            #pragma acc serial
            for (int *p = range.begin; p != range.end; p++)
                *p *= 2;
        }
    }
    printf("%d %d\n", range.begin[3], tally.counts[0]);
    return 0;
}
