/* What the wrapper costs and gains. One source is built by rootball-cc (WRAPPED) and by plain GCC,
 * and each build prints its side of the rows. The one-clause rows have a build of their own
 * (ONE_CLAUSE), since a clause leaves behind the members that its program also moves by hand. */
#include "gpu.h"
#include "measure.h"

#include <openacc.h>
#include <stdlib.h>
#include <string.h>

#ifdef WRAPPED
#define COMPILER "rootball-cc"
#define IS_PLAIN_GCC false
#else
#define COMPILER "GCC"
#define IS_PLAIN_GCC true
#endif

enum { MAX_RUNS = 99 };

static struct bench_options options;
static bool on_gpu;

/* ---- records ---- */

static uint64_t visit(struct structure *structure)
{
    struct record *records = structure->records;
    const size_t count = structure->count;
    uint64_t sum = 0;
#pragma acc parallel loop present(records [0:count]) reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        const struct record record = records[i];
        for (uint32_t k = 0; k < record.n; k++)
            sum += record.values[k]++ * (i + 1 + k);
        for (uint32_t k = 0; k < (uint32_t)record.nrows * record.ncolumns; k++)
            sum += record.rows[k / record.ncolumns][k % record.ncolumns]++ * (i + 1 + k);
    }
    return sum;
}

#ifdef ONE_CLAUSE
static void enter_by_clause(struct structure *structure)
{
    struct record *records = structure->records;
#pragma acc enter data copyin(records [0:structure->count])
}

static void exit_by_clause(struct structure *structure)
{
    struct record *records = structure->records;
#pragma acc exit data copyout(records [0:structure->count])
}

static void update_device(struct structure *structure)
{
    struct record *records = structure->records;
#pragma acc update device(records [0:structure->count])
}

static void update_self(struct structure *structure)
{
    struct record *records = structure->records;
#pragma acc update self(records [0:structure->count])
}

static uint64_t change_few(struct structure *structure)
{
    struct record *records = structure->records;
    const size_t count = structure->count;
    uint64_t added = 0;
#pragma acc parallel loop present(records [0:count]) reduction(+ : added)
    for (size_t i = 0; i < count; i += 100) {
        const struct record record = records[i];
        for (uint32_t k = 0; k < record.n; k++) {
            record.values[k]++;
            added += i + 1 + k;
        }
        for (uint32_t k = 0; k < (uint32_t)record.nrows * record.ncolumns; k++) {
            record.rows[k / record.ncolumns][k % record.ncolumns]++;
            added += i + 1 + k;
        }
    }
    return added;
}

static const struct method records_method = {.name = COMPILER ", one clause",
                                             .copy_in = enter_by_clause,
                                             .update_device = update_device,
                                             .update_self = update_self,
                                             .copy_out = exit_by_clause,
                                             .kernel = visit,
                                             .change_few = change_few};
#else
static void enter_by_hand(struct structure *structure)
{
    struct record *records = structure->records;
#pragma acc enter data copyin(records [0:structure->count])
    for (struct record *r = records; r < records + structure->count; r++) {
#pragma acc enter data copyin(r->values [0:r->n], r->rows [0:r->nrows])
        for (size_t k = 0; k < r->nrows; k++) {
            uint32_t *row = r->rows[k];
#pragma acc enter data copyin(row [0:r->ncolumns])
            acc_attach((void **)&r->rows[k]);
        }
    }
}

static void exit_by_hand(struct structure *structure)
{
    struct record *records = structure->records;
    for (struct record *r = records; r < records + structure->count; r++) {
        for (size_t k = 0; k < r->nrows; k++)
            acc_copyout(r->rows[k], r->ncolumns * sizeof(uint32_t));
        acc_copyout(r->values, r->n * sizeof(uint32_t));
        acc_delete(r->rows, r->nrows * sizeof(void *));
    }
#pragma acc exit data delete (records [0:structure->count])finalize
}

/* Sends may wait in a buffer until a kernel needs them, so the time must include one. */
static void enter_and_launch(struct structure *structure)
{
    enter_by_hand(structure);
#pragma acc parallel num_gangs(1)
    {
    }
}

static const struct method records_method = {.name = COMPILER ", directives by hand",
                                             .peer = DIRECTIVES,
                                             .is_slow = IS_PLAIN_GCC,
                                             .copy_in = enter_and_launch,
                                             .copy_out = exit_by_hand,
                                             .kernel = visit};
#endif

static void measure_records(void)
{
    const struct method *methods[] = {&records_method};
    struct work work = works[0];
    work.steps &= ~(unsigned)ROUND_TRIP;
    measure_start(options, on_gpu);
    if (measure_wants(&work))
        measure(&work, methods, 1);
}

/* ---- A plain array ---- */

static void measure_pinned(const char *work, size_t bytes)
{
    if (IS_PLAIN_GCC || !on_gpu || !gpu_open())
        return;
    const size_t runs = (size_t)options.runs;
    void *pinned = gpu_allocate(PINNED_MEMORY, bytes), *device = gpu_allocate(DEVICE_MEMORY, bytes);
    double in[MAX_RUNS], out[MAX_RUNS];
    for (size_t run = 0; run < runs; run++) {
        const double start = bench_now();
        gpu_send(device, pinned, bytes);
        in[run] = bench_now() - start;
        gpu_receive(pinned, device, bytes);
        out[run] = bench_now() - start - in[run];
    }
    bench_row(work, "copy in", "pinned flat", bench_median(in, runs), bytes, NULL);
    bench_row(work, "copy out", "pinned flat", bench_median(out, runs), bytes, NULL);
    gpu_free(PINNED_MEMORY, pinned);
    gpu_free(DEVICE_MEMORY, device);
}

static void measure_array(void)
{
    const size_t n = options.quick ? 1 << 16 : on_gpu ? 1 << 26 : 1 << 23;
    uint32_t *a = malloc(n * sizeof *a);
    double in[MAX_RUNS + 1], again[MAX_RUNS + 1], out[MAX_RUNS + 1];
    for (size_t i = 0; i < n; i++)
        a[i] = (uint32_t)i;
    for (int run = 0; run <= options.runs; run++) {
        double start = bench_now();
#pragma acc data copy(a [0:n])
        {
            in[run] = bench_now() - start;
#pragma acc parallel loop
            for (size_t i = 0; i < n; i++)
                a[i]++;
#pragma acc update self(a [0:n])
            for (size_t i = 0; i < n; i += 4096)
                a[i]--;
            start = bench_now();
#pragma acc update device(a [0:n])
            again[run] = bench_now() - start;
#pragma acc parallel loop
            for (size_t i = 0; i < n; i += 4096)
                a[i]++;
            start = bench_now();
        }
        out[run] = bench_now() - start;
    }
    for (size_t i = 0; i < n; i++)
        if (a[i] != i + (size_t)options.runs + 1)
            bench_fail("array: element %zu is wrong", i);
    const size_t runs = (size_t)options.runs;
    bench_row("array", "copy in", COMPILER, bench_median(in + 1, runs), n * sizeof *a, NULL);
    bench_row("array", "update device", COMPILER, bench_median(again + 1, runs), n * sizeof *a,
              NULL);
    bench_row("array", "copy out", COMPILER, bench_median(out + 1, runs), n * sizeof *a, NULL);
    free(a);
    measure_pinned("array", n * sizeof *a);
}

/* ---- A mesh whose cells point into a few large pools, as Quicksilver's do ---- */

enum { POOLS = 5, SLICE = 192 };

struct cell {
    double *facets, *points, *planes, *totals, *tallies;
};

struct mesh {
    size_t count;
    struct cell *cells;
};

static void measure_pools(void)
{
    const size_t count = options.quick ? 64 : 4096, runs = (size_t)options.runs;
    struct mesh mesh = {count, malloc(count * sizeof(struct cell))};
    double *pools[POOLS], in[MAX_RUNS + 1], out[MAX_RUNS + 1];
    for (size_t k = 0; k < POOLS; k++) {
        pools[k] = malloc(count * SLICE * sizeof(double));
        for (size_t i = 0; i < count * SLICE; i++)
            pools[k][i] = (double)k;
    }
    for (size_t i = 0, at = 0; i < count; i++, at += SLICE)
        mesh.cells[i] = (struct cell){pools[0] + at, pools[1] + at, pools[2] + at, pools[3] + at,
                                      pools[4] + at};
    for (size_t run = 0; run <= runs; run++) {
        double start = bench_now();
#pragma acc data copy(mesh)
        {
            in[run] = bench_now() - start;
#pragma acc parallel loop
            for (size_t i = 0; i < count; i++) {
                const struct cell cell = mesh.cells[i];
                for (size_t k = 0; k < SLICE; k += 16)
                    cell.tallies[k] +=
                        cell.facets[k] + cell.points[k] + cell.planes[k] + cell.totals[k];
            }
            start = bench_now();
        }
        out[run] = bench_now() - start;
    }
    for (size_t i = 0; i < count * SLICE; i++)
        if (pools[4][i] != (double)(i % 16 ? 4 : 4 + 6 * (runs + 1)))
            bench_fail("pools: tally %zu is wrong", i);
    const size_t bytes = count * (sizeof(struct cell) + POOLS * SLICE * sizeof(double));
    bench_row("pools", "copy in", COMPILER, bench_median(in + 1, runs), bytes, NULL);
    bench_row("pools", "copy out", COMPILER, bench_median(out + 1, runs), bytes,
              "only the stores come back");
    for (size_t k = 0; k < POOLS; k++)
        free(pools[k]);
    free(mesh.cells);
    measure_pinned("pools", bytes);
}

/* ---- A launch on present data ---- */

static void measure_launch(void)
{
    enum { N = 4, SAMPLES = 41 };
    const int launches = options.quick ? 10 : 200;
    int *a = calloc(N, sizeof *a), *b = calloc(N, sizeof *b), *c = calloc(N, sizeof *c);
    double times[SAMPLES];
#pragma acc data copy(a [0:N], b [0:N], c [0:N])
    for (int sample = 0; sample < SAMPLES; sample++) {
        const double start = bench_now();
        for (int launch = 0; launch < launches; launch++) {
#pragma acc parallel loop present(a [0:N], b [0:N], c [0:N])
            for (int i = 0; i < N; i++)
                a[i] += b[i] + c[i] + 1;
        }
        times[sample] = (bench_now() - start) / launches;
    }
    if (a[N - 1] != SAMPLES * launches)
        bench_fail("launch: the kernels' sum is wrong");
    const double median = bench_median(times, SAMPLES);
    bench_row("launch", "three arrays", COMPILER, median, 0, NULL);
#ifndef WRAPPED
    bench_row("launch", "three arrays", "GCC + 1 us", median + 1e-6, 0, "the bound");
#endif
    free(a);
    free(b);
    free(c);
}

/* ---- malloc and free, with other data on the device ---- */

static double time_allocations(size_t batch, size_t size, size_t total)
{
    void *volatile *blocks = malloc(batch * sizeof *blocks);
    const double start = bench_now();
    for (size_t done = 0; done < total; done += batch) {
        for (size_t i = 0; i < batch; i++)
            blocks[i] = malloc(size ? size : 16 + (done + i) % 31 * 8);
        for (size_t i = 0; i < batch; i++)
            free(blocks[i]);
    }
    const double seconds = bench_now() - start;
    free((void *)blocks);
    return seconds / (double)total;
}

static void measure_malloc(void)
{
    enum { SAMPLES = 15 };
    static const struct {
        const char *step;
        size_t batch, size; /* with no size, they vary */
    } loops[] = {{"one at a time", 1, 0},
                 {"100 at a time", 100, 0},
                 {"100,000 at a time", 100000, 0},
                 {"4 KB", 1, 4 << 10},
                 {"1 MB", 1, 1 << 20}};
    int present[4] = {0};
#pragma acc data copyin(present)
    for (size_t k = 0; k < sizeof loops / sizeof *loops; k++) {
        double times[SAMPLES];
        for (int sample = 0; sample < SAMPLES; sample++)
            times[sample] =
                time_allocations(loops[k].batch, loops[k].size, options.quick ? 100000 : 400000);
        bench_row("malloc", loops[k].step, COMPILER, bench_median(times, SAMPLES), 0,
                  loops[k].size ? "a malloc and a free, untouched"
                                : "a malloc and a free of 16 to 256 bytes");
    }
}

int main(int argc, char **argv)
{
    enum { NO_DEVICE = 77 };
    options = bench_start(argc, argv);
    options.runs = options.runs < MAX_RUNS ? options.runs : MAX_RUNS;
    if (acc_get_num_devices(acc_device_not_host) == 0)
        return NO_DEVICE;
    on_gpu = acc_get_device_type() == acc_device_nvidia;
#ifdef ONE_CLAUSE
    const bool has_other_rows = false;
#else
    const bool has_other_rows = true;
#endif
    if (has_other_rows && bench_wants("malloc"))
        measure_malloc();
    if (has_other_rows && bench_wants("launch"))
        measure_launch();
    measure_records();
    if (has_other_rows && bench_wants("array"))
        measure_array();
    if (!has_other_rows && bench_wants("pools"))
        measure_pools();
    return 0;
}
