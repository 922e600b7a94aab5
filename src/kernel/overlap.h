/* Whether two accesses can touch the same bytes in different iterations of a loop. The compiler
 * asks with the numbers that it knows, and a launch asks again when some were arguments.
 *
 * For `a[j * 100 + i] = a[j * 100 + i + 1]` with i below 99, in the loop over j, the question is
 * whether 800 x + 8 y - 8 lies strictly between -8 and 8 for some x other than 0 and some y from
 * -98 to 98. The search takes the longest stride first, which leaves it one or two values to try.
 */
#ifndef ROOTBALL_KERNEL_OVERLAP_H
#define ROOTBALL_KERNEL_OVERLAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { RBI_MAX_TERMS = 8, RBI_OVERLAP_STEPS = 2000 };

/* The first stride and count are those of the loop in question, and the others of loops in it. */
struct rbi_strided_access {
    int64_t size;
    size_t count;
    int64_t strides[RBI_MAX_TERMS], counts[RBI_MAX_TERMS];
};

__extension__ typedef __int128 rbi_wide;

struct rbi_unknown {
    rbi_wide stride, least, most;
    bool skips_zero;
};

struct rbi_equation {
    struct rbi_unknown unknowns[2 * RBI_MAX_TERMS]; /* by falling stride, all positive */
    size_t count;
    int steps_left;
};

static inline void rbi_add_unknown(struct rbi_equation *equation, struct rbi_unknown unknown)
{
    if (unknown.stride < 0)
        unknown = (struct rbi_unknown){-unknown.stride, -unknown.most, -unknown.least,
                                       unknown.skips_zero};
    if (unknown.stride == 0)
        return;
    for (size_t i = 0; i < equation->count; i++) {
        struct rbi_unknown *same = &equation->unknowns[i];
        if (same->stride == unknown.stride && !same->skips_zero && !unknown.skips_zero) {
            same->least += unknown.least;
            same->most += unknown.most;
            return;
        }
    }
    size_t at = equation->count++;
    for (; at > 0 && equation->unknowns[at - 1].stride < unknown.stride; at--)
        equation->unknowns[at] = equation->unknowns[at - 1];
    equation->unknowns[at] = unknown;
}

static inline rbi_wide rbi_floor_divide(rbi_wide a, rbi_wide b)
{
    return a / b - (a % b < 0);
}

/* Whether the unknowns from `at` on can sum to something from `least` to `most`. */
static inline bool rbi_can_reach(struct rbi_equation *equation, size_t at, rbi_wide least,
                                 rbi_wide most)
{
    if (at == equation->count)
        return least <= 0 && 0 <= most;
    rbi_wide rest_least = 0, rest_most = 0;
    for (size_t i = at + 1; i < equation->count; i++) {
        rest_least += equation->unknowns[i].stride * equation->unknowns[i].least;
        rest_most += equation->unknowns[i].stride * equation->unknowns[i].most;
    }
    const struct rbi_unknown *own = &equation->unknowns[at];
    if (least > rest_most + own->stride * own->most || most < rest_least + own->stride * own->least)
        return false;
    const rbi_wide from = -rbi_floor_divide(rest_most - least, own->stride);
    const rbi_wide to = rbi_floor_divide(most - rest_least, own->stride);
    for (rbi_wide x = from > own->least ? from : own->least; x <= to && x <= own->most; x++) {
        if (equation->steps_left-- <= 0)
            return true;
        if (!(x == 0 && own->skips_zero) &&
            rbi_can_reach(equation, at + 1, least - x * own->stride, most - x * own->stride))
            return true;
    }
    return false;
}

/* In their first iterations, a's address less b's is from `nearest` to `farthest`. When the search
 * runs out of steps, the answer is yes. */
static inline bool rbi_may_overlap(const struct rbi_strided_access *a,
                                   const struct rbi_strided_access *b, int64_t nearest,
                                   int64_t farthest)
{
    if (a->counts[0] < 2)
        return false;
    struct rbi_equation equation = {.steps_left = RBI_OVERLAP_STEPS};
    const bool in_step = a->strides[0] == b->strides[0];
    if (in_step)
        rbi_add_unknown(&equation, (struct rbi_unknown){a->strides[0], 1 - a->counts[0],
                                                        a->counts[0] - 1, true});
    for (int side = 0; side < 2; side++) {
        const struct rbi_strided_access *access = side ? b : a;
        for (size_t i = in_step; i < access->count; i++) {
            if (access->counts[i] < 1)
                return false;
            const rbi_wide stride = access->strides[i];
            rbi_add_unknown(&equation, (struct rbi_unknown){side ? -stride : stride, 0,
                                                            access->counts[i] - 1, false});
        }
    }
    return rbi_can_reach(&equation, 0, (rbi_wide)1 - a->size - farthest,
                         (rbi_wide)b->size - 1 - nearest);
}

#endif
