// With no clause, each host thread has a kernel and then the host work on its own range of one array.
// flags: -fopenmp
// modes: sim
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 4, RANGE = 1000, STEPS = 100 };

int main(void)
{
    int *all = calloc(THREADS * RANGE, sizeof *all), wrong = 0;
    #pragma omp parallel for num_threads(THREADS)
    for (int thread = 0; thread < THREADS; thread++) {
        int first = thread * RANGE, end = first + RANGE;
        for (int step = 0; step < STEPS; step++) {
            #pragma acc parallel loop
            for (int i = first; i < end; i++) all[i] += 1;
            for (int i = first; i < end; i++) all[i] += 2;
        }
    }
    for (int i = 0; i < THREADS * RANGE; i++) wrong += all[i] != 3 * STEPS;
    printf("%d wrong\n", wrong);
}
