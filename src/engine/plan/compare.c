/* Sets one window's wants against the table: which bytes are absent, and which blocks could not
 * lie in one piece on the device as things stand. */
#include "engine/plan/plan.h"

struct comparison {
    struct rbi_part *part;
    struct rbi_want *out;
    uintptr_t delta; /* of the latest piece, if that is present */
};

static void add_piece(struct comparison *comparison, struct rbi_want piece, uintptr_t delta)
{
    struct rbi_part *part = comparison->part;
    bool fresh = piece.flags & RBI_WANT_FRESH;
    if ((piece.flags & RBI_WANT_JOINED) && piece.start &&
        (fresh != !!(comparison->out[-1].flags & RBI_WANT_FRESH) || delta != comparison->delta))
        part->conflicted = true;
    part->fresh_count += fresh;
    comparison->delta = delta;
    *comparison->out++ = piece;
}

static void add_present(struct comparison *comparison, struct rbi_want piece, size_t run)
{
    struct rbi_part *part = comparison->part;
    const struct rbi_window *window = part->window;
    struct rbi_run_extra extra = rbi_run_extra(window, run);
    if (!extra.holders && !extra.name && !rbi_run_place(window, run)->foreign) {
        piece.flags |= RBI_WANT_VACANT;
        part->has_vacant = true;
    }
    part->cuts |= piece.start != window->runs[run].start || piece.last != window->runs[run].last;
    part->youngest = RBI_MAX(part->youngest, extra.birth);
    add_piece(comparison, piece, rbi_run_delta(window, run));
}

/* Returns the first run that may overlap the next want. */
static size_t compare_want(struct comparison *comparison, struct rbi_want want, size_t run)
{
    const struct rbi_window *window = comparison->part->window;
    if (run < window->run_count && window->runs[run].last < want.start)
        run = rbi_run_of(window, run, want);
    for (;; want.flags |= RBI_WANT_JOINED) {
        struct rbi_want piece = want;
        piece.flags &= (uint16_t) ~(RBI_WANT_FRESH | RBI_WANT_VACANT);
        if (run < window->run_count && window->runs[run].start <= want.start) {
            piece.last = RBI_MIN(want.last, window->runs[run].last);
            add_present(comparison, piece, run);
            run += piece.last == window->runs[run].last;
        } else {
            if (run < window->run_count && window->runs[run].start <= want.last)
                piece.last = (uint16_t)(window->runs[run].start - 1);
            piece.flags |= RBI_WANT_FRESH;
            add_piece(comparison, piece, 0);
        }
        if (piece.last == want.last)
            return run;
        want.start = (uint16_t)(piece.last + 1);
    }
}

static bool compare_with_window(struct rbi_part *part, struct rbi_scratch *scratch)
{
    size_t run = rbi_first_run(part->window, part->wants->start);
    size_t runs = rbi_first_run(part->window, part->wants[part->want_count - 1].last) - run + 1;
    if (!RBI_RESERVE(scratch->other_wants, part->want_count + 2 * runs))
        return false;
    struct comparison comparison = {part, scratch->other_wants.items, 0};
    for (size_t i = 0; i < part->want_count; i++)
        run = compare_want(&comparison, part->wants[i], run);
    part->piece_count = (uint32_t)(comparison.out - scratch->other_wants.items);
    size_t size = part->piece_count * sizeof *part->pieces;
    part->pieces = part->piece_count == part->want_count
                       ? memcpy(part->wants, scratch->other_wants.items, size)
                       : rbi_arena_copy(&scratch->arena, scratch->other_wants.items, size);
    return part->pieces;
}

/* The usual case of an update: the window holds this structure alone, and nothing has changed. */
RBI_WIDE static bool compare_if_identical(struct rbi_part *part)
{
    const struct rbi_window *window = part->window;
    if (part->want_count != window->run_count || window->extras || window->place_count != 1)
        return false;
    struct rbi_want *wants = part->wants;
    unsigned differences = 0;
    for (size_t i = 0; i < part->want_count; i++) {
        struct rbi_run run = window->runs[i];
        differences |= (unsigned)((wants[i].start ^ run.start) | (wants[i].last ^ run.last) |
                                  (wants[i].flags & ~run.state & RBI_RUN_JOINED));
        wants[i].flags &= (uint16_t)~RBI_WANT_FRESH;
    }
    part->youngest = differences ? 0 : rbi_run_place(window, 0)->birth;
    part->first_delta = rbi_run_delta(window, 0);
    part->last_delta = rbi_run_delta(window, window->run_count - 1);
    return !differences;
}

void rbi_compare(struct rbi_plan *plan, struct rbi_part *part, struct rbi_scratch *scratch)
{
    part->window = rbi_table_window(&plan->device->table, part->base);
    part->identical = part->conflicted = part->cuts = part->has_vacant = false;
    part->pieces = part->wants;
    part->piece_count = part->want_count;
    part->fresh_count = part->window ? 0 : part->want_count;
    if (!part->window || !part->want_count || (part->identical = compare_if_identical(part)))
        return;
    if (!compare_with_window(part, scratch))
        rbi_plan_fault(plan, RBI_FAULT_MEMORY, 0);
}
