/* Interval arithmetic over a schedule's expressions, and the tests that rest on it. */
#include "runtime/launch/expression.h"
#include "kernel/overlap.h"
#include "runtime/hooks.h"

#include <string.h>

static const struct rbi_bounds unknown = {0};

static struct rbi_bounds point(int64_t value)
{
    return (struct rbi_bounds){value, value, true, false};
}

static bool is_point(struct rbi_bounds bounds)
{
    return bounds.is_known && bounds.least == bounds.most;
}

static int64_t sign_extend(uint64_t value, unsigned bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

/* A pointer among the arguments is a device's, but a guess follows the host's. */
static const void *host_pointer_at(const struct rbi_geometry_request *request, uintptr_t address)
{
    for (size_t i = 0; i < request->launch->argument_count; i++)
        if ((uintptr_t)request->arguments[i].bytes == address && request->arguments[i].host)
            return &request->arguments[i].host;
    return (const void *)address;
}

static bool is_readable(uintptr_t address, size_t size)
{
    struct rbi_acc_object object;
    return rbi_acc_locate(rbi_acc_scope(), address, &object) &&
           address + size <= object.extent.start + object.extent.size;
}

static struct rbi_bounds load(struct rbi_evaluation *evaluation,
                              const struct rbi_expression *expression, struct rbi_bounds address)
{
    const struct rbi_geometry_request *request = evaluation->request;
    const size_t size = (expression->bits + 7u) / 8;
    const uintptr_t at = (uintptr_t)address.least;
    uint64_t bits = 0;
    if (!is_point(address))
        return unknown;
    if (expression->value)
        memcpy(&bits, evaluation->is_exact ? (const void *)at : host_pointer_at(request, at), size);
    else if (!evaluation->is_exact && is_readable(at, size))
        memcpy(&bits, (const void *)at, size);
    else if (!evaluation->is_exact || !request->read(request->context, at, &bits, size))
        return unknown;
    struct rbi_bounds result = point(sign_extend(bits, expression->bits));
    result.is_guess = !evaluation->is_exact && !expression->value;
    return result;
}

static struct rbi_bounds on_points(const struct rbi_expression *expression, int64_t a, int64_t b)
{
    const uint64_t x = (uint64_t)a, y = (uint64_t)b;
    const bool divides = b != 0 && !(a == INT64_MIN && b == -1);
    uint64_t result = x;
    switch (expression->operation) {
    case RBI_ADD:
        result = x + y;
        break;
    case RBI_SUBTRACT:
        result = x - y;
        break;
    case RBI_MULTIPLY:
        result = x * y;
        break;
    case RBI_DIVIDE:
        return divides ? point(a / b) : unknown;
    case RBI_REMAINDER:
        return divides ? point(a % b) : unknown;
    case RBI_AND:
        return point(a & b);
    case RBI_OR:
        return point(a | b);
    case RBI_XOR:
        return point(a ^ b);
    case RBI_SHIFT_LEFT:
        result = x << (y & 63);
        break;
    case RBI_SHIFT_RIGHT:
        return point(a >> (y & 63));
    case RBI_UNSIGNED:
        result = x & (UINT64_MAX >> (64 - expression->value));
        return result > INT64_MAX ? unknown : point((int64_t)result);
    case RBI_EQUAL:
        return point(-(a == b));
    case RBI_LESS:
        return point(-(a < b));
    case RBI_BELOW:
        return point(-(x < y));
    default:
        break;
    }
    return point(sign_extend(result, expression->bits));
}

/* These rise or fall steadily in each operand, so their extremes are at the corners. */
static struct rbi_bounds on_corners(const struct rbi_expression *expression, struct rbi_bounds a,
                                    struct rbi_bounds b)
{
    const rbi_wide limit = (rbi_wide)1 << (expression->bits - 1);
    rbi_wide least = limit, most = -limit;
    for (int corner = 0; corner < 4; corner++) {
        const rbi_wide x = corner & 1 ? a.most : a.least, y = corner & 2 ? b.most : b.least;
        const rbi_wide value = expression->operation == RBI_ADD        ? x + y
                               : expression->operation == RBI_SUBTRACT ? x - y
                               : expression->operation == RBI_MULTIPLY ? x * y
                               : expression->operation == RBI_DIVIDE   ? x / y
                                                                       : x;
        least = value < least ? value : least;
        most = value > most ? value : most;
    }
    return (struct rbi_bounds){(int64_t)least, (int64_t)most, least >= -limit && most < limit,
                               false};
}

static struct rbi_bounds on_ranges(const struct rbi_expression *expression, struct rbi_bounds a,
                                   struct rbi_bounds b)
{
    switch (expression->operation) {
    case RBI_ADD:
    case RBI_SUBTRACT:
    case RBI_MULTIPLY:
    case RBI_RESIZE:
        return on_corners(expression, a, b);
    case RBI_DIVIDE:
        return b.least > 0 ? on_corners(expression, a, b) : unknown;
    case RBI_REMAINDER:
        return b.least > 0
                   ? (struct rbi_bounds){a.least < 0 ? 1 - b.most : 0, b.most - 1, true, false}
                   : unknown;
    case RBI_UNSIGNED:
        return a.least >= 0 ? a : unknown;
    default:
        return unknown;
    }
}

static struct rbi_bounds select_between(struct rbi_evaluation *evaluation,
                                        const struct rbi_expression *expression,
                                        struct rbi_bounds condition)
{
    if (is_point(condition))
        return rbi_evaluate(evaluation, condition.least ? expression->b : expression->c);
    const struct rbi_bounds b = rbi_evaluate(evaluation, expression->b);
    const struct rbi_bounds c = rbi_evaluate(evaluation, expression->c);
    if (!evaluation->is_exact)
        return (struct rbi_bounds){b.least, b.most, b.is_known, true};
    return (struct rbi_bounds){b.least < c.least ? b.least : c.least,
                               b.most > c.most ? b.most : c.most, b.is_known && c.is_known, false};
}

static int64_t gangs_asked_for(const struct rootball_acc_launch *launch)
{
    int64_t gangs = 1;
    for (size_t i = 0; i < 3; i++)
        gangs *= launch->gangs[i] > 0 ? launch->gangs[i] : 1;
    return gangs;
}

static struct rbi_bounds apply(struct rbi_evaluation *evaluation,
                               const struct rbi_expression *expression, struct rbi_bounds a)
{
    const struct rbi_geometry_request *request = evaluation->request;
    switch (expression->operation) {
    case RBI_CONSTANT:
        return point(expression->value);
    case RBI_ARGUMENT:
        return point((int64_t)request->arguments[expression->value].bytes);
    case RBI_GANGS:
        return request->launch->gangs[0] > 0 ? point(gangs_asked_for(request->launch)) : unknown;
    case RBI_UNKNOWN:
        return (struct rbi_bounds){a.least, a.most, a.is_known && !evaluation->is_exact, true};
    case RBI_COUNTER:
        if (!evaluation->is_exact)
            return point(a.is_known ? a.least / 2 : 0);
        return (struct rbi_bounds){0, a.most > 0 ? a.most - 1 : 0, a.is_known, false};
    case RBI_LOAD:
        return load(evaluation, expression, a);
    case RBI_SELECT:
        return select_between(evaluation, expression, a);
    default:
        break;
    }
    const struct rbi_bounds b =
        expression->b == RBI_NO_EXPRESSION ? point(0) : rbi_evaluate(evaluation, expression->b);
    if (!a.is_known || !b.is_known)
        return unknown;
    struct rbi_bounds result = is_point(a) && is_point(b) ? on_points(expression, a.least, b.least)
                                                          : on_ranges(expression, a, b);
    result.is_guess = b.is_guess;
    return result;
}

struct rbi_bounds rbi_evaluate(struct rbi_evaluation *evaluation, rbi_expression_index index)
{
    if (index == RBI_NO_EXPRESSION)
        return unknown;
    if (!evaluation->is_done[index]) {
        const struct rbi_expression *expression = &evaluation->expressions[index];
        const bool is_moot = expression->operation == RBI_UNKNOWN && evaluation->is_exact;
        const struct rbi_bounds a = is_moot ? unknown : rbi_evaluate(evaluation, expression->a);
        struct rbi_bounds result = apply(evaluation, expression, a);
        result.is_guess |= a.is_guess;
        evaluation->results[index] = result;
        evaluation->is_done[index] = true;
    }
    return evaluation->results[index];
}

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
        if (!is_point(stride))
            return false;
        access->strides[i] = stride.least;
        access->counts[i] = count.is_known ? count.most : INT64_C(1) << 48;
        *is_tight &= is_point(count);
    }
    return true;
}

static bool are_in_different_allocations(struct rbi_evaluation *exact,
                                         const struct rbi_overlap_test *test)
{
    /* A pointer such as `v - 1` lies just before the allocation that it is for. */
    enum { SLACK = 16 };
    const struct rbi_geometry_request *request = exact->request;
    uintptr_t own[2], next[2];
    for (int side = 0; side < 2; side++) {
        const struct rbi_bounds base = rbi_evaluate(exact, test->bases[side]);
        if (!is_point(base))
            return false;
        if (base.least == 0)
            return true;
        own[side] = request->allocation(request->context, (uintptr_t)base.least);
        next[side] = request->allocation(request->context, (uintptr_t)base.least + SLACK);
    }
    return own[0] && own[1] && own[0] != own[1] && own[0] != next[1] && own[1] != next[0];
}

bool rbi_passes_test(struct rbi_evaluation *exact, const struct rbi_overlap_test *test)
{
    const struct rbi_bounds distance = rbi_evaluate(exact, test->distance);
    struct rbi_strided_access a, b;
    bool is_tight = is_point(distance);
    if (distance.is_known && read_terms(exact, test, 0, &a, &is_tight) &&
        read_terms(exact, test, 1, &b, &is_tight)) {
        if (!rbi_may_overlap(&a, &b, distance.least, distance.most))
            return true;
        if (is_tight && distance.least > -4096 && distance.least < 4096)
            return false;
    }
    return are_in_different_allocations(exact, test);
}
