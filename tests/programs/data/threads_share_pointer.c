// With no clause, each host thread has a kernel and then the host work on its own range of one array.
// flags: -fopenmp
// modes: sim
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 4, RANGE = 1000, STEPS = 100 };

int main(void)
{
    struct { int *values; } field = {calloc(THREADS * RANGE, sizeof(int))};
    int *all = field.values, wrong = 0;
    #pragma omp parallel num_threads(THREADS)
    {
        int first = omp_get_thread_num() * RANGE, end = first + RANGE;
        for (int step = 0; step < STEPS; step++) {
            #pragma acc parallel loop
            for (int i = first; i < end; i++) all[i] += 1;
            for (int i = first; i < end; i++) all[i] += 2;
        }
    }
    for (int i = 0; i < THREADS * RANGE; i++) wrong += all[i] != 3 * STEPS;
    printf("%d wrong\n", wrong);
}
