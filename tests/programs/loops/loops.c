/* Prints the same on a device and on the host's cores. */
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 1000, M = 37 };
static long a[N], b[N], grid[M][M];

static void show(const char *what, long value)
{
    printf("%s %ld\n", what, value);
}

static long weigh(const long *values, int count)
{
    long sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i] * (i % 7 + 1);
    return sum;
}

#pragma acc routine gang
static void add_index(long *values, int count)
{
#pragma acc loop gang
    for (int i = count - 1; i >= 0; i--)
        values[i] += i;
}

#pragma acc routine vector
static long row_sum(const long *row)
{
    long sum = 0;
#pragma acc loop vector reduction(+ : sum)
    for (int j = 0; j < M; j++)
        sum += row[j];
    return sum;
}

static void nests(void)
{
    int i, j;
    long t = -1, scratch[M];
#pragma acc parallel loop collapse(2)
    for (i = 0; i < M; i++)
        for (j = 0; j < M; j++)
            grid[i][j] = i * j;
#pragma acc parallel loop tile(4, *)
    for (i = 0; i < M; i++) {
        for (j = 0; j < M; j++) {
            t = grid[i][j];
            grid[i][j] = t + j;
        }
    }
    show("collapse, tile", weigh(grid[5], M) + weigh(grid[M - 1], M));
    show("temporary", t);
#pragma acc parallel loop gang private(scratch)
    for (i = 0; i < N; i++) {
        long sum = 0;
#pragma acc loop seq
        for (j = 0; j < M; j++)
            scratch[j] = i + j;
#pragma acc loop vector reduction(+ : sum)
        for (j = 0; j < M; j++)
            sum += scratch[j];
        a[i] = sum;
    }
    show("private array", weigh(a, N));
}

static void reductions(void)
{
    long sum = 5, most = -1, all = 1, count = 0, slot = 0;
#pragma acc parallel loop reduction(+ : sum) reduction(max : most) reduction(&& : all)
    for (int i = 0; i < N; i++) {
        sum += a[i];
        most = a[i] > most ? a[i] : most;
        all = all && a[i];
    }
    show("reductions", sum + most + all);
#pragma acc parallel
    {
#pragma acc loop gang reduction(+ : count)
        for (int i = 0; i < M; i++)
#pragma acc loop vector reduction(+ : count)
            for (int j = 0; j < M; j++)
                count += grid[i][j];
    }
    show("nested reduction", count);
#pragma acc parallel loop gang reduction(+ : count)
    for (int i = 0; i < M; i++)
        count += row_sum(grid[i]);
    show("vector routine", count);
#pragma acc parallel loop copy(slot)
    for (int i = 0; i < N; i++) {
        long mine;
#pragma acc atomic capture
        mine = slot++;
        b[mine] = mine;
    }
    show("atomic", slot + weigh(b, N));
}

static void regions(int off)
{
    long factor = 3, kept = 7, *heap = calloc(N, sizeof *heap);
#pragma acc data copy(heap[0 : N])
    {
#pragma acc parallel firstprivate(kept) async(1)
        {
            factor *= 2;
            kept++;
#pragma acc loop gang
            for (int i = 0; i < N; i++)
                heap[i] = i * factor;
#pragma acc loop gang
            for (int i = 0; i < N; i++)
                heap[i] += kept;
        }
#pragma acc parallel wait(1) num_gangs(50)
        add_index(heap, N);
#pragma acc serial
        {
            factor = 100;
            add_index(heap, N);
        }
#pragma acc host_data use_device(heap)
        show("host_data", heap != NULL);
    }
    if (off)
#pragma acc serial
        heap[0] = -1;
    else
#pragma acc parallel loop if (off) copy(heap[0 : N])
        for (int i = 0; i < N; i++)
            heap[i] += factor;
    show("regions", weigh(heap, N) + factor + kept);
    free(heap);
}

static void kernels(void)
{
    long t, last = 0, sum = 0;
    int i;
#pragma acc kernels
    {
#pragma acc loop independent
        for (i = 0; i < N; i++) {
            t = a[i] % 11;
            b[i] = t * t;
            if (i == 40)
                last = t + 1;
        }
        for (i = 1; i < N; i++)
            b[i] += b[i - 1];
#pragma acc loop independent reduction(+ : sum)
        for (i = 0; i < N; i++)
            sum += b[i];
    }
    show("kernels", sum + last);
}

int main(int argc, char **argv)
{
    (void)argv;
#pragma acc init
    nests();
    reductions();
    regions(argc > 1);
    kernels();
    acc_copyin(a, sizeof a);
    show("present", acc_is_present(a, sizeof a));
    acc_delete(a, sizeof a);
}
