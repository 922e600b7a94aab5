/* Run with three threads: who runs what. */
// flags: -Wno-unknown-pragmas -Wno-openacc-parallelism
#include <omp.h>
#include <openacc.h>
#include <stdio.h>

enum { N = 90 };
static int who[N];

static int thread(void)
{
    return acc_on_device(acc_device_host) ? omp_get_thread_num() : 0;
}

static void show_threads(const char *what)
{
    int seen = 0;
    for (int i = 0; i < N; i++)
        seen |= 1 << who[i];
    printf("%s: %d\n", what, __builtin_popcount(seen));
}

#pragma acc routine gang
static void sign(int *names, int *visits)
{
#pragma acc loop
    for (int i = 0; i < N; i++) {
        names[i] = thread();
#pragma acc atomic
        visits[i]++;
    }
}

#define TRY(directive)                                                                             \
    _Pragma(#directive) for (int i = 0; i < N; i++) who[i] = thread();                             \
    show_threads(#directive)

static void sections(int n)
{
    int start[8] = {1, 2, 3, 4, 5, 6, 7, 8}, *p = start, bins[4] = {0}, sum = 0;
#pragma acc parallel loop firstprivate(p[2 : n]) reduction(+ : bins[0 : 4], sum)
    for (int i = 0; i < N; i++) {
        p[2] = i;
        sum += p[2] + p[3];
        bins[i % 4]++;
    }
    printf("sections: %d %d %d\n", sum, bins[1], start[2]);
}

static void arrays_of_any_length(int n)
{
    long table[n][n], row[n];
#pragma acc parallel loop gang private(row)
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++)
            row[j] = i - j;
        for (int j = 0; j < n; j++)
            table[i][j] = row[n - 1 - j];
    }
    printf("vla: %ld\n", table[7][8]);
}

int main(void)
{
    int queue = 0, gangs = 0, visits[N] = {0}, once = 0;
    TRY(acc parallel loop async(queue++));
    TRY(acc parallel loop vector);
    TRY(acc parallel loop num_gangs(2));
    TRY(acc parallel loop seq);
    TRY(acc parallel loop if (0));
    TRY(acc serial loop);
    TRY(acc kernels loop);
    TRY(acc kernels loop independent);
#pragma omp parallel for
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
        who[i] = thread();
    show_threads("marked for both");

#pragma acc parallel num_gangs(10) reduction(+ : gangs)
    {
        gangs++;
        sign(who, visits);
#pragma acc loop gang
        for (int i = 0; i < N; i++)
#pragma acc atomic
            visits[i]++;
    }
    show_threads("routine");
#pragma acc parallel copy(once)
    once++;
    printf("%d gangs, %d and %d visits, %d, %d\n", gangs, visits[0], visits[N - 1], once, queue);
    sections(3);
    arrays_of_any_length(9);
}
