/* Interval arithmetic over a schedule's expressions. */
#include "runtime/launch/expression.h"
#include "kernel/overlap.h"
#include "runtime/hooks.h"
#include "runtime/support.h"

#include <stdlib.h>
#include <string.h>

enum { SMALL_PAGE = 1024, LARGE_PAGE = 65536 };

static const struct rbi_bounds unknown = {0};

static struct rbi_bounds point(int64_t value)
{
    return (struct rbi_bounds){value, value, .is_known = true};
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
    return rbi_acc_locate(rbi_acc_scope(), address, &object) && address >= object.extent.start &&
           address + size <= object.extent.start + object.extent.size;
}

/* The memory around the address, or null if the device will not give that much. */
static const struct rbi_page *page_at(struct rbi_evaluation *exact, uintptr_t address, size_t size)
{
    for (const struct rbi_page *page = exact->pages; page < exact->pages + RBI_PAGES; page++)
        if (address >= page->start && address + size <= page->start + page->size)
            return page;
    const struct rbi_geometry_request *request = exact->request;
    struct rbi_page *page = &exact->pages[exact->next_page++ % RBI_PAGES];
    if (!page->bytes)
        page->bytes = rbi_acc_resize(NULL, LARGE_PAGE, 1);
    for (page->size = exact->next_page > 2 || size == SMALL_PAGE ? LARGE_PAGE : SMALL_PAGE;
         page->size >= SMALL_PAGE; page->size /= 8) {
        page->start = address & -page->size;
        if (address + size <= page->start + page->size &&
            request->read(request->context, page->start, page->bytes, page->size))
            return page;
    }
    page->size = 0;
    return NULL;
}

static bool read_machine(struct rbi_evaluation *exact, uintptr_t address, void *to, size_t size)
{
    const struct rbi_geometry_request *request = exact->request;
    const struct rbi_page *page =
        request->machine == RBI_MACHINE_HOST ? NULL : page_at(exact, address, size);
    return page ? memcpy(to, page->bytes + (address - page->start), size) != NULL
                : request->read(request->context, address, to, size);
}

static struct rbi_bounds load_exactly(struct rbi_evaluation *exact,
                                      const struct rbi_expression *load, uintptr_t address)
{
    const size_t size = (load->bits + 7u) / 8;
    uint64_t bits = 0;
    if (load->value)
        memcpy(&bits, (const void *)address, size);
    const struct rbi_bounds result =
        load->value || (address && read_machine(exact, address, &bits, size))
            ? point(sign_extend(bits, load->bits))
            : unknown;
    if (exact->readings && address)
        *RBI_APPEND(exact->readings->loads) = (struct rbi_reading){
            load->value ? 0 : address, result.least,
            (rbi_expression_index)(load - exact->expressions), result.is_known};
    return result;
}

static struct rbi_bounds load_likely(const struct rbi_evaluation *guess,
                                     const struct rbi_expression *load, uintptr_t address)
{
    const size_t size = (load->bits + 7u) / 8;
    uint64_t bits = 0;
    if (!load->value && !is_readable(address, size))
        return unknown;
    memcpy(&bits, load->value ? host_pointer_at(guess->request, address) : (const void *)address,
           size);
    struct rbi_bounds result = point(sign_extend(bits, load->bits));
    result.is_guess = !load->value;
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
    return (struct rbi_bounds){(int64_t)least, (int64_t)most,
                               .is_known = least >= -limit && most < limit};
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
                   ? (struct rbi_bounds){a.least < 0 ? 1 - b.most : 0, b.most - 1, .is_known = true}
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
    if (rbi_is_point(condition))
        return rbi_evaluate(evaluation, condition.least ? expression->b : expression->c);
    const struct rbi_bounds b = rbi_evaluate(evaluation, expression->b);
    const struct rbi_bounds c = rbi_evaluate(evaluation, expression->c);
    if (!evaluation->is_exact)
        return (struct rbi_bounds){b.least, b.most, b.is_known, .is_guess = true};
    return (struct rbi_bounds){b.least < c.least ? b.least : c.least,
                               b.most > c.most ? b.most : c.most,
                               .is_known = b.is_known && c.is_known};
}

int64_t rbi_gangs_asked_for(const struct rootball_acc_launch *launch)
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
        return request->launch->gangs[0] > 0 ? point(rbi_gangs_asked_for(request->launch))
                                             : unknown;
    case RBI_UNKNOWN:
        return (struct rbi_bounds){a.least, a.most, a.is_known && !evaluation->is_exact,
                                   .is_guess = true};
    case RBI_COUNTER:
        if (!evaluation->is_exact)
            return point(a.is_known ? a.least / 2 : 0);
        return (struct rbi_bounds){0, a.most > 0 ? a.most - 1 : 0, a.is_known,
                                   .is_empty = a.most <= 0};
    case RBI_LOAD:
        if (!rbi_is_point(a))
            return unknown;
        return evaluation->is_exact ? load_exactly(evaluation, expression, (uintptr_t)a.least)
                                    : load_likely(evaluation, expression, (uintptr_t)a.least);
    case RBI_SELECT:
        return select_between(evaluation, expression, a);
    default:
        break;
    }
    const struct rbi_bounds b =
        expression->b == RBI_NO_EXPRESSION ? point(0) : rbi_evaluate(evaluation, expression->b);
    if (!a.is_known || !b.is_known)
        return unknown;
    struct rbi_bounds result = rbi_is_point(a) && rbi_is_point(b)
                                   ? on_points(expression, a.least, b.least)
                                   : on_ranges(expression, a, b);
    result.is_guess = b.is_guess;
    result.is_empty = a.is_empty || b.is_empty;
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
        const bool is_pinned = evaluation->pins && evaluation->pins[index] != RBI_UNPINNED;
        struct rbi_bounds result =
            is_pinned ? point(evaluation->pins[index]) : apply(evaluation, expression, a);
        result.is_guess |= a.is_guess;
        evaluation->results[index] = result;
        evaluation->is_done[index] = true;
    }
    return evaluation->results[index];
}

/* Operands come before what uses them, so one pass finds all that rests on the counter. */
void rbi_pin_counter(struct rbi_evaluation *exact, rbi_expression_index counter, int64_t value)
{
    if (!exact->pins) {
        exact->pins = rbi_acc_resize(NULL, exact->count, sizeof *exact->pins);
        for (size_t i = 0; i < exact->count; i++)
            exact->pins[i] = RBI_UNPINNED;
    }
    bool is_stale[exact->count + 1];
    memset(is_stale, 0, sizeof is_stale);
    exact->pins[counter] = value;
    for (size_t i = (size_t)counter; i < exact->count; i++) {
        const struct rbi_expression *each = &exact->expressions[i];
        is_stale[i] = i == (size_t)counter || (each->a >= 0 && is_stale[each->a]) ||
                      (each->b >= 0 && is_stale[each->b]) || (each->c >= 0 && is_stale[each->c]);
        exact->is_done[i] &= !is_stale[i];
    }
}

void rbi_begin_readings(struct rbi_evaluation *exact, rbi_readings *readings)
{
    RBI_CLEAR(readings->loads);
    RBI_CLEAR(readings->stretches);
    RBI_CLEAR(readings->bytes);
    exact->readings = readings;
    memset(exact->is_done, 0, exact->count);
}

static int by_address(const void *a, const void *b)
{
    const uintptr_t x = ((const struct rbi_reading *)a)->address,
                    y = ((const struct rbi_reading *)b)->address;
    return (x > y) - (x < y);
}

static void add_to_stretches(rbi_readings *readings, const struct rbi_reading *load, size_t size)
{
    struct rbi_extent *last = readings->stretches.count
                                  ? &readings->stretches.items[readings->stretches.count - 1]
                                  : NULL;
    if (!last || load->address > last->start + last->size) {
        last = RBI_APPEND(readings->stretches);
        *last = (struct rbi_extent){load->address, 0};
    }
    for (size_t at = last->start + last->size - load->address; at < size; at++, last->size++)
        *RBI_APPEND(readings->bytes) = ((const char *)&load->value)[at];
}

void rbi_end_readings(struct rbi_evaluation *exact)
{
    rbi_readings *readings = exact->readings;
    size_t kept = 0;
    if (readings->loads.count)
        qsort(readings->loads.items, readings->loads.count, sizeof *readings->loads.items,
              by_address);
    for (size_t i = 0; i < readings->loads.count; i++) {
        const struct rbi_reading load = readings->loads.items[i];
        if (load.address && load.is_known)
            add_to_stretches(readings, &load, (exact->expressions[load.load].bits + 7u) / 8);
        else
            readings->loads.items[kept++] = load;
    }
    readings->loads.count = kept;
    exact->readings = NULL;
}

static bool holds_bytes(struct rbi_evaluation *exact, struct rbi_extent stretch, const char *bytes)
{
    char now[SMALL_PAGE];
    for (size_t at = 0, step; at < stretch.size; at += step) {
        step = RBI_MIN(stretch.size - at, SMALL_PAGE - (stretch.start + at) % SMALL_PAGE);
        if (!read_machine(exact, stretch.start + at, now, step) ||
            memcmp(now, bytes + at, step) != 0)
            return false;
    }
    return true;
}

bool rbi_reads_the_same(struct rbi_evaluation *exact, const rbi_readings *readings)
{
    for (size_t i = 0; i < readings->loads.count; i++) {
        const struct rbi_reading *then = &readings->loads.items[i];
        const struct rbi_bounds now =
            then->address ? load_exactly(exact, &exact->expressions[then->load], then->address)
                          : rbi_evaluate(exact, then->load);
        if (now.is_known != then->is_known || now.least != then->value)
            return false;
    }
    const char *bytes = readings->bytes.items;
    for (size_t i = 0; i < readings->stretches.count; bytes += readings->stretches.items[i++].size)
        if (!holds_bytes(exact, readings->stretches.items[i], bytes))
            return false;
    return true;
}

void rbi_end_evaluation(struct rbi_evaluation *evaluation)
{
    for (size_t i = 0; i < RBI_PAGES && evaluation->pages[i].bytes; i++)
        free(evaluation->pages[i].bytes);
    if (evaluation->pins)
        free(evaluation->pins);
}
