/* Works out a schedule's expressions on the host, before the launch. */
#ifndef ROOTBALL_RUNTIME_LAUNCH_EXPRESSION_H
#define ROOTBALL_RUNTIME_LAUNCH_EXPRESSION_H

#include "kernel/schedule.h"
#include "runtime/launch/geometry.h"

/* All the values that an expression may have. */
struct rbi_bounds {
    int64_t least, most;
    bool is_known;
    bool is_guess; /* it was read from the host's copy of the data, which may be out of date */
};

struct rbi_evaluation {
    const struct rbi_geometry_request *request;
    const struct rbi_expression *expressions;
    /* Whether results must hold for certain, and so come from the machine's own memory. Otherwise
     * each is one likely value: the host's data is read, at the middle iteration of each loop. */
    bool is_exact;
    /* For each expression. `is_done` must be cleared. */
    struct rbi_bounds *results;
    bool *is_done;
};

struct rbi_bounds rbi_evaluate(struct rbi_evaluation *evaluation, rbi_expression_index index);

static inline const void *rbi_schedule_array(const void *schedule, struct rbi_array array)
{
    return (const char *)schedule + array.offset;
}

/* Whether the test proves the two accesses apart. `exact` must be exact. */
bool rbi_passes_test(struct rbi_evaluation *exact, const struct rbi_overlap_test *test);

#endif
