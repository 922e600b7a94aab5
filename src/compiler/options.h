/* The wrapper's own options, which the driver hands on to each stage as the user spelled them. */
#ifndef ROOTBALL_COMPILER_OPTIONS_H
#define ROOTBALL_COMPILER_OPTIONS_H

#include "compiler/support.h"

enum target { TARGET_GPU, TARGET_SIM, TARGET_MANAGED, TARGET_MULTICORE };

enum { OLDEST_GPU = 70 };

struct options {
    enum target target;
    unsigned gpu; /* 90 for --gpu=sm_90, or 0 */
    bool check, shallow, info, show_source, fast_math;
};

/* False if the argument is not one of the wrapper's. A bad value is fatal. */
bool take_option(struct options *options, const char *argument);

/* After the last option: --check implies --acc=sim. */
void settle_options(struct options *options);

static inline bool offloads(const struct options *options)
{
    return options->target == TARGET_GPU || options->target == TARGET_MANAGED;
}

static inline bool copies_deeply(const struct options *options)
{
    return !options->shallow && options->target != TARGET_MANAGED &&
           options->target != TARGET_MULTICORE;
}

/* What -w, -Werror and their kin among the compiler's flags make of the wrapper's warnings. */
enum warnings { WARNINGS_SHOWN, WARNINGS_SILENT, WARNINGS_FATAL };

#define WARNING_NAME "openacc-parallelism"

bool is_warning_flag(const char *flag);
enum warnings read_warning_flags(const string_list *flags);

/* How the rewriter's exit status tells the compile stage what to do next. */
enum rewrite_status {
    REWRITE_DONE = 0,
    REWRITE_FAILED = 1,
    REWRITE_REFUSED = 11 /* its stdout has errors, to show unless GCC finds the true cause */
};

#endif
