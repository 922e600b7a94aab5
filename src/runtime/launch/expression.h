/* Works out a schedule's expressions on the host, before the launch. */
#ifndef ROOTBALL_RUNTIME_LAUNCH_EXPRESSION_H
#define ROOTBALL_RUNTIME_LAUNCH_EXPRESSION_H

#include "base/address.h"
#include "base/vector.h"
#include "kernel/schedule.h"
#include "runtime/launch/geometry.h"

/* All the values that an expression may have. */
struct rbi_bounds {
    int64_t least, most;
    bool is_known;
    bool is_guess; /* it was read from the host's copy of the data, which may be out of date */
    bool is_empty; /* it rests on the counter of a loop that has no iterations */
};

static inline bool rbi_is_point(struct rbi_bounds bounds)
{
    return bounds.is_known && bounds.least == bounds.most;
}

/* What a load gave: from the machine's memory, or with an `address` of 0 from an argument. */
struct rbi_reading {
    uintptr_t address;
    int64_t value;
    rbi_expression_index load;
    bool is_known;
};

/* All that some results rest on. */
typedef struct {
    RBI_VECTOR(struct rbi_reading) loads;
    /* Those that succeeded in memory end up here, joined where they touch, as a table's do. */
    RBI_VECTOR(struct rbi_extent) stretches;
    RBI_VECTOR(char) bytes;
} rbi_readings;

enum { RBI_UNPINNED = -1, RBI_PAGES = 8 };

struct rbi_evaluation {
    const struct rbi_geometry_request *request;
    const struct rbi_expression *expressions;
    /* Whether results must hold for certain, and so come from the machine's own memory. Otherwise
     * each is one likely value: the host's data is read, at the middle iteration of each loop. */
    bool is_exact;
    /* These three have an item for each expression. `is_done` must be cleared. */
    size_t count;
    struct rbi_bounds *results;
    bool *is_done;
    int64_t *pins; /* null, or for a counter its one value or RBI_UNPINNED */

    rbi_readings *readings;
    /* Copies of a device's memory, since each read takes microseconds. */
    struct rbi_page {
        uintptr_t start;
        size_t size;
        char *bytes;
    } pages[RBI_PAGES];
    size_t next_page;
};

struct rbi_bounds rbi_evaluate(struct rbi_evaluation *evaluation, rbi_expression_index index);

static inline const void *rbi_schedule_array(const void *schedule, struct rbi_array array)
{
    return (const char *)schedule + array.offset;
}

/* In all dimensions; 1 if the construct does not say. */
int64_t rbi_gangs_asked_for(const struct rootball_acc_launch *launch);

void rbi_pin_counter(struct rbi_evaluation *exact, rbi_expression_index counter, int64_t value);

/* Between these two, `readings` is replaced with what the loads give. */
void rbi_begin_readings(struct rbi_evaluation *exact, rbi_readings *readings);
void rbi_end_readings(struct rbi_evaluation *exact);
bool rbi_reads_the_same(struct rbi_evaluation *exact, const rbi_readings *readings);

void rbi_end_evaluation(struct rbi_evaluation *evaluation);

#endif
