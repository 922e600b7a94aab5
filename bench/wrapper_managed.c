/* Built with --acc=managed: its malloc beside one cuMemAllocManaged for each block. */
#include "gpu.h"
#include "table.h"

#include <openacc.h>
#include <stdlib.h>

enum { BLOCK_INTS = 16, RUNS = 3 };

static void *from_driver(size_t size)
{
    return gpu_allocate(MANAGED_MEMORY, size);
}

/* The time to allocate one block. The blocks stay, so that no run reuses another's. */
static double time_blocks(void *(*allocate)(size_t), int count)
{
    int **blocks = malloc((size_t)count * sizeof *blocks);
    const double start = bench_now();
    for (int i = 0; i < count; i++)
        blocks[i] = allocate(BLOCK_INTS * sizeof(int));
    const double seconds = bench_now() - start;
#pragma acc parallel loop
    for (int i = 0; i < count; i++)
        blocks[i][BLOCK_INTS - 1] = i;
    for (int i = 0; i < count; i++)
        if (blocks[i][BLOCK_INTS - 1] != i)
            bench_fail("managed: a kernel did not reach block %d", i);
    free(blocks);
    return seconds / count;
}

static void *from_heap(size_t size)
{
    return malloc(size);
}

static void measure(const char *method, void *(*allocate)(size_t), int count)
{
    double times[RUNS];
    for (int run = 0; run < RUNS; run++)
        times[run] = time_blocks(allocate, count);
    bench_row("managed", "allocate a block", method, bench_median(times, RUNS), 0, NULL);
}

int main(int argc, char **argv)
{
    const struct bench_options options = bench_start(argc, argv);
    if (!bench_wants("managed"))
        return 0;
    if (acc_get_num_devices(acc_device_nvidia) == 0 || !gpu_open()) {
        bench_note("skipped managed: there is no GPU");
        return 0;
    }
    measure("rootball-cc --acc=managed", from_heap, options.quick ? 1000 : 1000000);
    measure("cuMemAllocManaged", from_driver, options.quick ? 100 : 5000);
    return 0;
}
