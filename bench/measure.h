/* Times one way of moving a structure. Each run is: copy in, kernel, copy out; then, where updates
 * are wanted, once more with an update each way in the middle. Every step's result is checked. */
#ifndef ROOTBALL_BENCH_MEASURE_H
#define ROOTBALL_BENCH_MEASURE_H

#include "structures.h"
#include "table.h"

typedef void operation(struct structure *structure);

struct method {
    const char *name;
    unsigned peer; /* 0 for Rootball itself */
    bool is_slow;  /* so it runs on a part of a large work, and its times are scaled */
    bool is_lazy;  /* data moves when a kernel touches it, so only whole trips can be timed */
    const char *note;

    /* Not timed, and optional. A method with a pool gets a structure of its own, built there. */
    void *(*make_pool)(size_t size);
    operation *prepare, *finish;
    size_t (*bookkeeping)(void);

    operation *copy_in, *update_device, *update_self, *copy_out;
    uint64_t (*kernel)(struct structure *structure);

    /* Optional: a kernel that changes one record in 100. Returns what that adds to the sum. */
    uint64_t (*change_few)(struct structure *structure);
};

/* Works shrink by this factor where there is no GPU, and by more with --quick. */
void measure_start(struct bench_options given, bool on_gpu);

bool measure_wants(const struct work *work);
struct structure measure_plan(const struct work *work);
size_t measure_runs(const struct structure *structure);

/* Prints the rows of the methods that the work and the command line want. */
void measure(const struct work *work, const struct method *const *methods, size_t count);

#endif
