/* The wrapper's own options, which the driver hands on to each stage as the user spelled them. */
#ifndef ROOTBALL_COMPILER_OPTIONS_H
#define ROOTBALL_COMPILER_OPTIONS_H

#include "compiler/support.h"

enum target { TARGET_GPU, TARGET_SIM, TARGET_MANAGED, TARGET_MULTICORE };

struct options {
    enum target target;
    bool check, shallow, info, show_source;
};

/* False if the argument is not one of the wrapper's. A bad value is fatal. */
bool take_option(struct options *options, const char *argument);

/* After the last option: --check implies --acc=sim. */
void settle_options(struct options *options);

static inline bool offloads(const struct options *options)
{
    return options->target == TARGET_GPU || options->target == TARGET_MANAGED;
}

/* How the rewriter's exit status tells the compile stage what to do next. */
enum rewrite_status {
    REWRITE_DONE = 0,
    REWRITE_FAILED = 1,
    REWRITE_NEEDS_INLINING = 10, /* kernels call C++ functions that only inlining brings along */
    REWRITE_REFUSED = 11 /* its stdout has errors, to show unless GCC finds the true cause */
};

#endif
