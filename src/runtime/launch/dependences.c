/* Most tests compare two strided accesses, in a few steps. One that goes through a table, as
 * a[i][j] does, takes a step for each row, and that can cost more than the kernel. So its verdict
 * is kept with all that it read, and holds for as long as a launch finds those values unchanged. */
#include "runtime/launch/dependences.h"
#include "kernel/overlap.h"
#include "runtime/support.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* False if a stride is not known. A count that is not known counts as very large. */
static bool read_terms(struct rbi_evaluation *exact, const struct rbi_overlap_test *test, int side,
                       struct rbi_strided_access *access, bool *is_tight)
{
    const struct rbi_term *terms = rbi_schedule_array(exact->request->schedule, test->terms[side]);
    access->size = test->sizes[side];
    access->count = test->terms[side].count;
    for (size_t i = 0; i < access->count; i++) {
        const struct rbi_bounds stride = rbi_evaluate(exact, terms[i].stride);
        const struct rbi_bounds count = rbi_evaluate(exact, terms[i].count);
        if (!rbi_is_point(stride))
            return false;
        access->strides[i] = stride.least;
        access->counts[i] = count.is_known ? count.most : INT64_C(1) << 48;
        *is_tight &= rbi_is_point(count);
    }
    return true;
}

enum { CANDIDATES = 3 };

/* The allocations that one side may mean; 0 stands for none. False if that cannot be told. */
static bool find_allocations(struct rbi_evaluation *exact, const struct rbi_overlap_test *test,
                             int side, uintptr_t *found)
{
    /* A pointer such as `v - 1` lies just before the allocation that it is for. */
    enum { SLACK = 16 };
    const struct rbi_bounds base = rbi_evaluate(exact, test->bases[side]);
    const struct rbi_bounds anchor = rbi_evaluate(exact, test->anchors[side]);
    if (!rbi_is_point(base) || base.least == 0)
        return rbi_is_point(base);
    const int64_t addresses[CANDIDATES] = {base.least, base.least + SLACK,
                                           rbi_is_point(anchor) ? anchor.least : base.least};
    for (size_t i = 0; i < CANDIDATES; i++)
        found[i] =
            i && addresses[i] == base.least
                ? found[0]
                : exact->request->allocation(exact->request->context, (uintptr_t)addresses[i]);
    return found[0] || found[CANDIDATES - 1];
}

static bool are_in_different_allocations(struct rbi_evaluation *exact,
                                         const struct rbi_overlap_test *test)
{
    uintptr_t a[CANDIDATES] = {0}, b[CANDIDATES] = {0};
    bool differ = find_allocations(exact, test, 0, a) && find_allocations(exact, test, 1, b);
    for (size_t i = 0; i < CANDIDATES * CANDIDATES; i++)
        differ &= !a[i / CANDIDATES] || a[i / CANDIDATES] != b[i % CANDIDATES];
    return differ;
}

static bool are_apart(struct rbi_evaluation *exact, const struct rbi_overlap_test *test)
{
    const struct rbi_bounds distance = rbi_evaluate(exact, test->distance);
    struct rbi_strided_access a = {0}, b = {0};
    bool is_tight = rbi_is_point(distance);
    if (distance.is_known && read_terms(exact, test, 0, &a, &is_tight) &&
        read_terms(exact, test, 1, &b, &is_tight)) {
        if (!rbi_may_overlap(&a, &b, distance.least, distance.most))
            return true;
        if (is_tight)
            return false;
    }
    return are_in_different_allocations(exact, test);
}

static bool stays_in_one_allocation(struct rbi_evaluation *exact,
                                    const struct rbi_overlap_test *test)
{
    const struct rbi_geometry_request *request = exact->request;
    const struct rbi_bounds reach = rbi_evaluate(exact, test->reach);
    if (!reach.is_known || reach.is_empty)
        return reach.is_known;
    const uintptr_t first = request->allocation(request->context, (uintptr_t)reach.least);
    return first && first == request->allocation(request->context,
                                                 (uintptr_t)reach.most + test->sizes[0] - 1);
}

/* ---- Tables ---- */

/* The bytes that one access may touch in one iteration. */
struct range {
    int64_t start, end, iteration;
    int side;
};

struct inspection {
    struct rbi_evaluation *exact;
    const struct rbi_overlap_test *test;
    uint64_t rows_left;
    RBI_VECTOR(struct range) ranges;
};

typedef bool visitor(struct inspection *inspection, int side);

/* Calls `visit` for each value of the counters from `at` on, until it or a count fails. */
static bool for_each_row(struct inspection *inspection, struct rbi_array counters, uint32_t at,
                         visitor *visit, int side)
{
    struct rbi_evaluation *exact = inspection->exact;
    if (at == counters.count)
        return inspection->rows_left-- > 0 && visit(inspection, side);
    const rbi_expression_index counter =
        ((const rbi_expression_index *)rbi_schedule_array(exact->request->schedule, counters))[at];
    const struct rbi_bounds count = rbi_evaluate(exact, exact->expressions[counter].a);
    bool holds =
        count.is_known && (count.most <= 0 || (uint64_t)count.most <= inspection->rows_left);
    for (int64_t value = 0; holds && value < count.most; value++) {
        rbi_pin_counter(exact, counter, value);
        holds = for_each_row(inspection, counters, at + 1, visit, side);
    }
    rbi_pin_counter(exact, counter, RBI_UNPINNED);
    return holds;
}

static bool add_range(struct inspection *inspection, int side)
{
    const struct rbi_overlap_test *test = inspection->test;
    const struct rbi_bounds address = rbi_evaluate(inspection->exact, test->addresses[side]);
    /* With no counter of its own, the test is for any overlap at all. */
    const int64_t iteration =
        test->counter == RBI_NO_EXPRESSION ? side : inspection->exact->pins[test->counter];
    if (address.is_known && !address.is_empty)
        *RBI_APPEND(inspection->ranges) =
            (struct range){address.least, address.most + test->sizes[side], iteration, side};
    return address.is_known;
}

static int by_start(const void *a, const void *b)
{
    const int64_t x = ((const struct range *)a)->start, y = ((const struct range *)b)->start;
    return (x > y) - (x < y);
}

/* In order of their starts, a range can only meet the one that has reached farthest so far, or
 * failing that the farthest of another iteration. */
static bool has_overlap(struct range *ranges, size_t count)
{
    struct range farthest[2] = {0}, of_another[2] = {0};
    qsort(ranges, count, sizeof *ranges, by_start);
    for (const struct range *range = ranges; range < ranges + count; range++) {
        const int own = range->side, other = !own;
        if (range->start <
            (farthest[other].iteration != range->iteration ? farthest[other] : of_another[other])
                .end)
            return true;
        if (range->iteration != farthest[own].iteration && range->end > of_another[own].end)
            of_another[own] = range->end > farthest[own].end ? farthest[own] : *range;
        if (range->end > farthest[own].end)
            farthest[own] = *range;
    }
    return false;
}

/* For one iteration of the loops around the one in question. */
static bool inspect_rows(struct inspection *inspection, int unused)
{
    const struct rbi_overlap_test *test = inspection->test;
    (void)unused;
    if (test->addresses[0] == RBI_NO_EXPRESSION)
        return are_apart(inspection->exact, test);
    inspection->ranges.count = 0;
    return for_each_row(inspection, test->inner_counters[0], 0, add_range, 0) &&
           for_each_row(inspection, test->inner_counters[1], 0, add_range, 1) &&
           !(inspection->ranges.count &&
             has_overlap(inspection->ranges.items, inspection->ranges.count));
}

/* ---- Verdicts ---- */

/* Enough for the tests of a few kernels whose arrays change places from step to step. */
enum { VERDICTS = 128 };

static struct {
    pthread_mutex_t lock;
    struct verdict {
        const struct rbi_overlap_test *test;
        rbi_readings readings;
        bool passes;
    } items[VERDICTS];
    size_t next;
} verdicts = {.lock = PTHREAD_MUTEX_INITIALIZER};

static const struct verdict *find_verdict(struct rbi_evaluation *exact,
                                          const struct rbi_overlap_test *test)
{
    for (size_t age = 1; age <= VERDICTS; age++) {
        const struct verdict *verdict =
            &verdicts.items[(verdicts.next + VERDICTS - age) % VERDICTS];
        if (verdict->test == test && rbi_reads_the_same(exact, &verdict->readings))
            return verdict;
    }
    return NULL;
}

static bool inspect(struct rbi_evaluation *exact, const struct rbi_overlap_test *test,
                    uint64_t most_rows)
{
    struct inspection inspection = {exact, test, most_rows, .ranges = {0}};
    const bool passes = for_each_row(&inspection, test->outer_counters, 0, inspect_rows, 0);
    RBI_RELEASE(inspection.ranges);
    return passes;
}

static const struct verdict *reach_verdict(struct rbi_evaluation *exact,
                                           const struct rbi_overlap_test *test, uint64_t most_rows)
{
    struct verdict *verdict = &verdicts.items[verdicts.next++ % VERDICTS];
    rbi_begin_readings(exact, &verdict->readings);
    verdict->test = test;
    verdict->passes = inspect(exact, test, most_rows);
    rbi_end_readings(exact);
    return verdict;
}

bool rbi_passes_test(struct rbi_evaluation *exact, const struct rbi_overlap_test *test,
                     uint64_t most_rows)
{
    if (test->reach != RBI_NO_EXPRESSION)
        return stays_in_one_allocation(exact, test);
    if (test->addresses[0] == RBI_NO_EXPRESSION && !test->outer_counters.count)
        return are_apart(exact, test);
    if (test->bases[0] != RBI_NO_EXPRESSION && are_in_different_allocations(exact, test))
        return true;
    /* The lock's holder may be waiting for its own queue's kernels. */
    if (pthread_mutex_trylock(&verdicts.lock) != 0)
        return inspect(exact, test, most_rows);
    const struct verdict *known = find_verdict(exact, test);
    const bool passes = (known ? known : reach_verdict(exact, test, most_rows))->passes;
    pthread_mutex_unlock(&verdicts.lock);
    return passes;
}

void rbi_forget_verdicts(void)
{
    pthread_mutex_lock(&verdicts.lock);
    for (size_t i = 0; i < VERDICTS; i++)
        verdicts.items[i].test = NULL;
    pthread_mutex_unlock(&verdicts.lock);
}
