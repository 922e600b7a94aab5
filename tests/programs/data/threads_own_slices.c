// Each thread copies a struct that points at its own slice of one pool, and changes it on both sides.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 4, N = 500, STEPS = 100 };
struct block { int n; double *u; };

static void *work(void *slice)
{
    struct block b = {N, slice};
    for (int step = 0; step < STEPS; step++) {
        #pragma acc parallel loop copy(b)
        for (int i = 0; i < b.n; i++) b.u[i] += 1;
        for (int i = 0; i < N; i++) b.u[i] += 2;
    }
    return NULL;
}

int main(void)
{
    double *pool = calloc(THREADS * N, sizeof *pool), sum = 0;
    pthread_t threads[THREADS];
    for (int t = 0; t < THREADS; t++) pthread_create(&threads[t], NULL, work, pool + t * N);
    for (int t = 0; t < THREADS; t++) pthread_join(threads[t], NULL);
    for (int i = 0; i < THREADS * N; i++) sum += pool[i];
    printf("%g\n", sum);
    return 0;
}
