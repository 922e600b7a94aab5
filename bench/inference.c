/* What inferred data costs. Each job is timed beside one and ten times as much other data, which it
 * does not use: its cost should follow the job alone. */
#include "table.h"

#include <openacc.h>
#include <stdlib.h>

enum { ROW = 16, MAX_RUNS = 99, NO_DEVICE = 77 };

struct cell {
    int n;
    double *values;
};

struct mesh {
    int count;
    struct cell *cells;
};

static int runs;

/* Sets `seconds` to the median time of a statement, after one run that is not counted. */
#define TIME(seconds, ...)                                                                         \
    do {                                                                                           \
        double samples[MAX_RUNS + 1];                                                              \
        for (int run = 0; run <= runs; run++) {                                                    \
            const double start = bench_now();                                                      \
            __VA_ARGS__;                                                                           \
            samples[run] = bench_now() - start;                                                    \
        }                                                                                          \
        (seconds) = bench_median(samples + 1, (size_t)runs);                                       \
    } while (0)

static void *zeroed(int count, size_t size)
{
    void *memory = calloc((size_t)count, size);
    if (!memory)
        bench_fail("inference: out of memory");
    return memory;
}

/* Each job adds 1 to a value in each run. */
static void expect_all_runs(const char *job, double value)
{
    if (value != runs + 1)
        bench_fail("inference: %s gives %g, and not %d", job, value, runs + 1);
}

/* ---- Structs whose arrays share one pool; the time is for each struct ---- */

/* A type of its own, since a member that is moved by hand is treated apart. */
struct named_cell {
    int n;
    double *values;
};

static void enter_by_hand(void *memory, int count)
{
    struct named_cell *cells = memory;
#pragma acc enter data copyin(cells [0:count])
    for (struct named_cell *cell = cells; cell < cells + count; cell++) {
#pragma acc enter data copyin(cell->values [0:ROW])
    }
#pragma acc parallel loop present(cells [0:count])
    for (int i = 0; i < count; i++)
        cells[i].values[1]++;
    for (struct named_cell *cell = cells; cell < cells + count; cell++) {
#pragma acc exit data copyout(cell->values [0:ROW])
    }
#pragma acc exit data delete (cells [0:count])
}

static void enter_one_by_one(void *memory, int count)
{
    struct cell *cells = memory;
    for (struct cell *cell = cells; cell < cells + count; cell++) {
#pragma acc enter data copyin(cell [0:1])
    }
    struct cell *last = &cells[count - 1];
#pragma acc serial present(last [0:1])
    last->values[1]++;
    for (struct cell *cell = cells; cell < cells + count; cell++) {
#pragma acc exit data copyout(cell [0:1])
    }
}

static double time_pool(int count, void (*enter)(void *, int))
{
    double *pool = zeroed(count, ROW * sizeof *pool), seconds;
    struct cell *cells = zeroed(count, sizeof *cells);
    for (int i = 0; i < count; i++)
        cells[i] = (struct cell){ROW, pool + (size_t)i * ROW};
    TIME(seconds, enter(cells, count));
    expect_all_runs("a pool", cells[count - 1].values[1]);
    free(cells);
    free(pool);
    return seconds / count;
}

static double pool_by_hand(int scale)
{
    return time_pool(20 * scale, enter_by_hand);
}

static double pool_by_clause(int scale)
{
    return time_pool(20 * scale, enter_one_by_one);
}

/* ---- A kernel that uses a little of much ---- */

struct named_field {
    double *u;
};

static void add_to_section(struct named_field f)
{
#pragma acc data copyin(f)
#pragma acc parallel loop copy(f.u [0:ROW])
    for (int i = 0; i < ROW; i++)
        f.u[i]++;
}

static double section_of_member(int scale)
{
    struct named_field f = {zeroed(4096 * scale, sizeof(double))};
    double seconds;
    TIME(seconds, add_to_section(f));
    expect_all_runs("a section", f.u[1]);
    free(f.u);
    return seconds;
}

static void add_to_row(double *row)
{
#pragma acc parallel loop
    for (int i = 0; i < ROW; i++)
        row[i]++;
}

static double row_of_matrix(int scale)
{
    const int rows = 256 * scale;
    double *matrix = zeroed(rows, ROW * sizeof *matrix), seconds;
    double *row = matrix + (size_t)rows / 2 * ROW;
    TIME(seconds, add_to_row(row));
    expect_all_runs("a row", row[1]);
    free(matrix);
    return seconds;
}

static struct mesh make_mesh(int count)
{
    const struct mesh mesh = {count, zeroed(count, sizeof(struct cell))};
    for (int i = 0; i < count; i++)
        mesh.cells[i] = (struct cell){ROW, zeroed(ROW, sizeof(double))};
    return mesh;
}

static void free_mesh(struct mesh mesh)
{
    for (int i = 0; i < mesh.count; i++)
        free(mesh.cells[i].values);
    free(mesh.cells);
}

static void add_to_cells(struct mesh copy)
{
#pragma acc parallel loop
    for (int i = 0; i < ROW; i++)
        copy.cells[i].values[1]++;
}

static double copy_of_struct(int scale)
{
    struct mesh mesh = make_mesh(200 * scale);
    double seconds;
#pragma acc data copy(mesh)
    TIME(seconds, add_to_cells(mesh));
    expect_all_runs("a copy of a struct", mesh.cells[1].values[1]);
    free_mesh(mesh);
    return seconds;
}

struct field {
    double *u;
};

static void change_and_fetch(struct field *f, int n)
{
#pragma acc parallel loop present(f [0:1])
    for (int i = 0; i < n; i++)
        f->u[i]++;
#pragma acc update self(f [0:1])
}

static double fetch_of_changes(int scale)
{
    struct field f = {zeroed(4096 * scale, sizeof(double))};
    double seconds;
#pragma acc data copyin(f)
    TIME(seconds, change_and_fetch(&f, ROW));
    expect_all_runs("an update", f.u[1]);
    free(f.u);
    return seconds;
}

/* ---- What it costs a kernel to mark its stores ---- */

#define DEFINE_TRIAD(type)                                                                         \
    struct type##_arrays {                                                                         \
        type *a, *b, *c;                                                                           \
    };                                                                                             \
    static void type##_triad(struct type##_arrays *s, int n)                                       \
    {                                                                                              \
        _Pragma("acc parallel loop present(s[0:1])") for (int i = 0; i < n; i++) s->a[i] =         \
            s->b[i] + 3 * s->c[i];                                                                 \
    }                                                                                              \
    static void type##_named_triad(type *a, const type *b, const type *c, int n)                   \
    {                                                                                              \
        _Pragma("acc parallel loop present(a[0:n], b[0:n], c[0:n])") for (int i = 0; i < n; i++)   \
            a[i] = b[i] + 3 * c[i];                                                                \
    }                                                                                              \
    static void measure_##type##_marks(int n)                                                      \
    {                                                                                              \
        type *a = zeroed(n, sizeof *a), *b = zeroed(n, sizeof *b), *c = zeroed(n, sizeof *c);      \
        struct type##_arrays s = {a, b, c};                                                        \
        double named, inferred;                                                                    \
        b[n - 1] = 1;                                                                              \
        _Pragma("acc data copy(a[0:n]) copyin(b[0:n], c[0:n])")                                    \
            TIME(named, type##_named_triad(a, b, c, n));                                           \
        c[n - 1] = a[n - 1];                                                                       \
        _Pragma("acc data copy(s)") TIME(inferred, type##_triad(&s, n));                           \
        if (a[n - 1] != 4)                                                                         \
            bench_fail("inference: a triad is wrong");                                             \
        const size_t bytes = 3 * (size_t)n * sizeof *a;                                            \
        bench_row("marks", "triad of " #type "s", "rootball-cc, named", named, bytes, NULL);       \
        bench_row("marks", "triad of " #type "s", "inferred", inferred, bytes, NULL);              \
        free(a);                                                                                   \
        free(b);                                                                                   \
        free(c);                                                                                   \
    }

DEFINE_TRIAD(double)
DEFINE_TRIAD(float)

/* ---- What it costs to keep the host's copy, which each launch after a transfer renews ---- */

static void change_named_and_fetch(double *u, int n)
{
#pragma acc parallel loop present(u [0:n])
    for (int i = 0; i < n; i++)
        u[i]++;
#pragma acc update self(u [0:n])
}

static void measure_round_trip(int n)
{
    struct field f = {zeroed(n, sizeof(double))};
    double *u = zeroed(n, sizeof *u), named, inferred;
#pragma acc data copyin(u [0:n])
    TIME(named, change_named_and_fetch(u, n));
#pragma acc data copyin(f)
    TIME(inferred, change_and_fetch(&f, n));
    expect_all_runs("a named round trip", u[n - 1]);
    expect_all_runs("a round trip", f.u[n - 1]);
    const size_t bytes = (size_t)n * sizeof *u;
    bench_row("marks", "kernel, update self", "rootball-cc, named", named, bytes, NULL);
    bench_row("marks", "kernel, update self", "inferred", inferred, bytes, NULL);
    free(f.u);
    free(u);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *step;
        double (*time)(int scale);
    } jobs[] = {{"a pool by hand, each struct", pool_by_hand},
                {"a pool by clauses, each struct", pool_by_clause},
                {"a section of a member", section_of_member},
                {"one row of a matrix", row_of_matrix},
                {"a copy of a present struct", copy_of_struct},
                {"an update after a few stores", fetch_of_changes}};
    const struct bench_options options = bench_start(argc, argv);
    if (acc_get_num_devices(acc_device_not_host) == 0)
        return NO_DEVICE;
    const bool on_gpu = acc_get_device_type() == acc_device_nvidia;
    const int scale = options.quick ? 1 : on_gpu ? 100 : 10;
    runs = options.runs < MAX_RUNS ? options.runs : MAX_RUNS;
    for (size_t i = 0; bench_wants("inference") && i < sizeof jobs / sizeof *jobs; i++) {
        bench_row("inference", jobs[i].step, "rootball-cc", jobs[i].time(scale), 0, NULL);
        bench_row("inference", jobs[i].step, "ten times the data", jobs[i].time(10 * scale), 0,
                  NULL);
    }
    if (bench_wants("marks")) {
        const int n = options.quick ? 1 << 10 : on_gpu ? 1 << 26 : 1 << 20;
        measure_double_marks(n);
        measure_float_marks(n);
        measure_round_trip(n / 2);
    }
    return 0;
}
