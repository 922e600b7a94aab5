/* The timing loop that all methods share. */
#include "measure.h"

#include <stdio.h>
#include <stdlib.h>

/* A slow method takes about 60 us a block for a run, so these keep it near a second for a work. */
enum { SLOW_BLOCKS = 6000, SLOW_RUNS = 3 };

/* Timings of a few microseconds are noisy and cheap, so there are more of them. */
enum { TINY_BYTES = 1 << 20, TINY_FACTOR = 15 };

enum { KERNEL_REPEATS = 21 };

enum { CPU_DIVISOR = 10, QUICK_DIVISOR = 200 };

/* In the order of the bits of enum step. */
static const char *const step_names[] = {
    "copy in",         "update device", "update self",           "copy out",           "in and out",
    "in, kernel, out", "kernel",        "update self, 1 in 100", "update device again"};
enum { STEPS = sizeof step_names / sizeof *step_names };

static struct bench_options options;
static size_t divisor;

struct trial {
    const struct method *method;
    struct structure *structure;
    double *samples; /* `runs` for each step */
    size_t runs, run;
    size_t bookkeeping;
};

void measure_start(struct bench_options given, bool on_gpu)
{
    options = given;
    divisor = options.quick ? QUICK_DIVISOR : on_gpu || options.full ? 1 : CPU_DIVISOR;
    if (divisor > 1)
        bench_note("works are 1/%zu of their full size", divisor);
}

bool measure_wants(const struct work *work)
{
    return bench_wants(work->name) &&
           (!work->on_request || options.full || bench_names(work->name));
}

struct structure measure_plan(const struct work *work)
{
    return structure_plan(work, work->count / divisor);
}

size_t measure_runs(const struct structure *structure)
{
    if (structure->work->on_request && options.runs > SLOW_RUNS)
        return SLOW_RUNS;
    return (size_t)options.runs * (structure->bytes < TINY_BYTES ? TINY_FACTOR : 1);
}

static double *samples_of(const struct trial *trial, enum step step)
{
    return trial->samples + (size_t)__builtin_ctz(step) * trial->runs;
}

static double timed(const struct trial *trial, enum step step, operation *act)
{
    double began = bench_now();
    act(trial->structure);
    return samples_of(trial, step)[trial->run] = bench_now() - began;
}

static void check(const struct trial *trial, const char *where, uint64_t sum, uint32_t increment)
{
    struct structure *structure = trial->structure;
    if (sum != structure->sum)
        bench_fail("%s, %s: the values on the %s are wrong", structure->work->name,
                   trial->method->name, where);
    structure->sum += increment * structure->weight;
}

static void check_host(const struct trial *trial, uint32_t increment)
{
    struct structure *structure = trial->structure;
    check(trial, "host", structure_visit(structure, structure_root(structure), increment),
          increment);
}

static double run_kernel(const struct trial *trial)
{
    double began = bench_now();
    uint64_t sum = trial->method->kernel(trial->structure);
    double seconds = bench_now() - began;
    check(trial, "device", sum, 1);
    return seconds;
}

static void time_kernels(const struct trial *trial)
{
    double seconds[KERNEL_REPEATS];
    for (size_t i = 0; i < KERNEL_REPEATS; i++)
        seconds[i] = run_kernel(trial);
    samples_of(trial, KERNEL)[trial->run] = bench_median(seconds, KERNEL_REPEATS);
}

static void time_updates(const struct trial *trial)
{
    timed(trial, UPDATE_SELF, trial->method->update_self);
    check_host(trial, 1);
    timed(trial, UPDATE_DEVICE, trial->method->update_device);
    run_kernel(trial);
}

/* The third update of one copy, which costs what all later ones do. */
static void time_update_again(const struct trial *trial)
{
    trial->method->update_self(trial->structure);
    trial->method->update_device(trial->structure);
    check_host(trial, 1);
    timed(trial, UPDATE_AGAIN, trial->method->update_device);
    run_kernel(trial);
}

static void time_update_of_few(const struct trial *trial)
{
    trial->method->update_self(trial->structure);
    trial->structure->sum += trial->method->change_few(trial->structure);
    timed(trial, UPDATE_FEW, trial->method->update_self);
    check_host(trial, 0);
    run_kernel(trial);
}

static void run_once(struct trial *trial, unsigned steps)
{
    const struct method *method = trial->method;
    double in = timed(trial, COPY_IN, method->copy_in);
    double kernel = run_kernel(trial);
    if (method->bookkeeping)
        trial->bookkeeping = method->bookkeeping();
    if (steps & KERNEL)
        time_kernels(trial);
    if (steps & UPDATE_SELF && method->update_self)
        time_updates(trial);
    if (steps & UPDATE_AGAIN && method->update_self)
        time_update_again(trial);
    if (steps & UPDATE_FEW && method->update_self && method->change_few)
        time_update_of_few(trial);
    double out = timed(trial, COPY_OUT, method->copy_out);
    check_host(trial, 0);
    samples_of(trial, IN_AND_OUT)[trial->run] = (method->is_lazy ? kernel : in) + out;
    samples_of(trial, ROUND_TRIP)[trial->run] = in + kernel + out;
    if (method->is_lazy)
        samples_of(trial, COPY_IN)[trial->run] = kernel;
}

static void print_rows(const struct trial *trial, unsigned steps, const struct structure *whole)
{
    const char *work = whole->work->name;
    const struct method *method = trial->method;
    double scale = (double)whole->blocks / (double)trial->structure->blocks;
    for (unsigned i = 0; i < STEPS; i++) {
        enum step step = 1U << i;
        if (!(steps & step))
            continue;
        char note[128] = "";
        int length = scale > 1 ? snprintf(note, sizeof note, "scaled from 1/%.0f ", scale) : 0;
        bool is_kernel = method->is_lazy && step & (COPY_IN | IN_AND_OUT);
        (void)snprintf(note + length, sizeof note - (size_t)length, "%s",
                       is_kernel      ? "with the first kernel"
                       : method->note ? method->note
                                      : "");
        bench_row(work, step_names[i], method->name,
                  scale * bench_median(samples_of(trial, step), trial->runs),
                  step <= COPY_OUT || step == UPDATE_AGAIN ? whole->bytes : 0, note);
    }
    if (steps & UPDATE_FEW)
        bench_row(work, step_names[__builtin_ctz(UPDATE_FEW)], "0.3 ms", 0.3e-3, 0, "the bound");
    if (steps & BOOKKEEPING && method->bookkeeping) {
        bench_size_row(work, "bookkeeping", method->name, trial->bookkeeping);
        bench_size_row(work, "bookkeeping", "bound", 16 * whole->pointers + whole->bytes / 10);
    }
}

/* The first copy in the process pays for threads, pinned memory and the pool. */
static void print_first_call(const struct trial *trial)
{
    static bool printed;
    if (!printed && !trial->method->peer)
        bench_row(trial->structure->work->name, "first copy in", trial->method->name,
                  samples_of(trial, COPY_IN)[0], 0, "one sample, with a context already there");
    printed = true;
}

static void run_trial(const struct method *method, struct structure *structure,
                      const struct structure *whole)
{
    struct trial trial = {method, structure, NULL, measure_runs(structure), 0, 0};
    bool takes_long = method->is_slow && structure->blocks > 2 * SLOW_BLOCKS;
    if (method->is_slow && whole->bytes >= TINY_BYTES && trial.runs > SLOW_RUNS)
        trial.runs = SLOW_RUNS;
    if (takes_long)
        trial.runs = 1;
    trial.samples = calloc(STEPS * trial.runs, sizeof *trial.samples);
    if (!trial.samples)
        bench_fail("out of memory");
    unsigned steps = whole->work->steps;
    if (!method->update_self)
        steps &= ~(unsigned)(UPDATE_DEVICE | UPDATE_SELF | UPDATE_AGAIN);
    if (!method->change_few)
        steps &= ~(unsigned)UPDATE_FEW;
    if (method->prepare)
        method->prepare(structure);
    if (!takes_long)
        run_once(&trial, steps);
    print_first_call(&trial);
    for (trial.run = 0; trial.run < trial.runs; trial.run++)
        run_once(&trial, steps);
    print_rows(&trial, steps, whole);
    if (method->finish)
        method->finish(structure);
    free(trial.samples);
}

static void measure_method(const struct method *method, struct structure *whole)
{
    /* A kernel's time does not scale with the size, so that step always has the whole. */
    bool part = method->is_slow && whole->blocks > 2 * SLOW_BLOCKS && !options.full &&
                !(whole->work->steps & KERNEL);
    if (!part && !method->make_pool) {
        if (!structure_root(whole))
            structure_build(whole, NULL);
        run_trial(method, whole, whole);
        return;
    }
    size_t count = part ? whole->count * SLOW_BLOCKS / whole->blocks : whole->count;
    struct structure own = structure_plan(whole->work, count);
    structure_build(&own, method->make_pool ? method->make_pool(structure_pool_size(&own)) : NULL);
    run_trial(method, &own, whole);
    structure_free(&own);
}

void measure(const struct work *work, const struct method *const *methods, size_t count)
{
    struct structure whole = measure_plan(work);
    for (size_t i = 0; i < count; i++)
        if ((!methods[i]->peer || methods[i]->peer & work->peers) &&
            bench_wants_method(methods[i]->name))
            measure_method(methods[i], &whole);
    structure_free(&whole);
}
