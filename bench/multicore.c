/* --acc=multicore beside hand-written OpenMP and one core, on a compute-bound nested loop: the
 * potential at each of n bodies. All three have the same body and the same compiler flags. */
#include "table.h"

#include <math.h>
#include <stdlib.h>

int omp_get_max_threads(void);

struct bodies {
    int count;
    double *x, *y, *potential;
};

static double potential_at(const struct bodies *bodies, int i)
{
    double sum = 0;
    for (int j = 0; j < bodies->count; j++) {
        double dx = bodies->x[i] - bodies->x[j], dy = bodies->y[i] - bodies->y[j];
        sum += 1 / sqrt(dx * dx + dy * dy + 0.01);
    }
    return sum;
}

static double with_openacc(struct bodies *bodies)
{
    double total = 0;
#pragma acc parallel loop copy(bodies [0:1]) reduction(+ : total)
    for (int i = 0; i < bodies->count; i++)
        total += bodies->potential[i] = potential_at(bodies, i);
    return total;
}

static double with_openmp(struct bodies *bodies)
{
    double total = 0;
#pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < bodies->count; i++)
        total += bodies->potential[i] = potential_at(bodies, i);
    return total;
}

static double on_one_core(struct bodies *bodies)
{
    double total = 0;
    for (int i = 0; i < bodies->count; i++)
        total += bodies->potential[i] = potential_at(bodies, i);
    return total;
}

static const struct {
    const char *name;
    double (*run)(struct bodies *);
} methods[] = {{"rootball-cc", with_openacc}, {"OpenMP", with_openmp}, {"one core", on_one_core}};

enum { METHODS = sizeof methods / sizeof *methods };

static void measure(struct bodies *bodies, size_t runs, double *samples)
{
    double expected = on_one_core(bodies);
    /* The methods take turns, so that a change in the machine's load meets them all. */
    for (size_t run = 0; run < runs; run++) {
        for (size_t method = 0; method < METHODS; method++) {
            double start = bench_now(), total = methods[method].run(bodies);
            samples[method * runs + run] = bench_now() - start;
            if (fabs(total - expected) > 1e-9 * expected)
                bench_fail("multicore: %s gave %g, not %g", methods[method].name, total, expected);
        }
    }
    for (size_t method = 0; method < METHODS; method++)
        bench_row("multicore", "nested loop", methods[method].name,
                  bench_median(samples + method * runs, runs), 0, NULL);
    bench_note("multicore: %d threads", omp_get_max_threads());
}

int main(int argc, char **argv)
{
    struct bench_options options = bench_start(argc, argv);
    if (!bench_wants("multicore"))
        return 0;
    size_t count = options.quick ? 500 : 12000, runs = (size_t)options.runs;
    double *memory = calloc(3 * count + METHODS * runs, sizeof *memory);
    if (!memory)
        bench_fail("multicore: out of memory");
    struct bodies bodies = {(int)count, memory, memory + count, memory + 2 * count};
    for (int i = 0; i < bodies.count; i++) {
        bodies.x[i] = cos(i);
        bodies.y[i] = sin(2 * i);
    }
    measure(&bodies, runs, memory + 3 * count);
    free(memory);
    return 0;
}
