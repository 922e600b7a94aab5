/* Turns one window's logs into sorted needs and slots. Blocks that overlap become one block, cut
 * wherever its flags change; blocks that only touch stay apart. Logs are mostly in order already.
 */
#include "engine/plan/plan.h"
#include "shape/trace.h"

enum { SHORT_LIST = 24, PROPERTIES = 4 };

static const unsigned properties[PROPERTIES] = {RBI_NEED_WRITABLE, RBI_NEED_ESSENTIAL,
                                                RBI_NEED_ROOT, RBI_NEED_SLICED};

typedef const struct rbi_log *log_of(const struct rbi_bin *bin);

static const struct rbi_log *blocks_of(const struct rbi_bin *bin)
{
    return &bin->blocks;
}

static const struct rbi_log *slots_of(const struct rbi_bin *bin)
{
    return &bin->slots;
}

/* All the threads' entries for a window, in one array. NULL if memory is exhausted. */
static inline void *join_logs(const struct rbi_part *part, log_of *pick, struct rbi_arena *arena,
                              size_t *size)
{
    const struct rbi_bin *first = part->bins;
    *size = 0;
    for (const struct rbi_bin *bin = first; bin; bin = bin->sibling)
        *size += rbi_log_size(pick(bin));
    if (*size && *size == rbi_log_size(pick(first)) && !pick(first)->newest->older)
        return pick(first)->newest + 1;

    char *joined = rbi_arena_take(arena, *size);
    size_t end = *size;
    for (const struct rbi_bin *bin = first; bin && joined; bin = bin->sibling) {
        size_t unused = (uintptr_t)pick(bin)->end - (uintptr_t)pick(bin)->next;
        for (const struct rbi_log_chunk *chunk = pick(bin)->newest; chunk;
             chunk = chunk->older, unused = 0) {
            end -= chunk->size - unused;
            memcpy(joined + end, chunk + 1, chunk->size - unused);
        }
    }
    return joined;
}

/* Takes the needs' totals. Returns whether they are in order and apart, and so final. */
RBI_WIDE static bool add_up(struct rbi_part *part, const struct rbi_need *needs, size_t count)
{
    int gaps = 0;
    unsigned flags = 0, sizes = 0, bytes = 0;
    for (size_t i = 0; i < count; i++) {
        flags |= needs[i].flags;
        sizes |= needs[i].last + 1U - needs[i].start;
        bytes += needs[i].last + 1U - needs[i].start;
    }
    for (size_t i = 1; i < count; i++)
        gaps |= needs[i].start - 1 - needs[i - 1].last;
    part->has_root = flags & RBI_NEED_ROOT;
    part->has_sliced = flags & RBI_NEED_SLICED;
    part->has_large = sizes >= RBI_LARGE_BLOCK;
    part->bytes = bytes;
    return gaps >= 0;
}

/* Gives up, with the list still whole, once it is clear that a radix sort is faster. */
static bool insertion_sort(struct rbi_need *needs, size_t count)
{
    size_t moves = 0;
    for (size_t i = 1; i < count; i++) {
        struct rbi_need need = needs[i];
        size_t at = i;
        for (; at && needs[at - 1].start > need.start; at--)
            needs[at] = needs[at - 1];
        needs[at] = need;
        moves += i - at;
        if (moves > 2 * i + (size_t)SHORT_LIST * SHORT_LIST / 4 && count > SHORT_LIST)
            return false;
    }
    return true;
}

static void radix_sort(struct rbi_need *needs, struct rbi_need *spare, size_t count)
{
    uint32_t low[257] = {0}, high[257] = {0};
    for (size_t i = 0; i < count; i++) {
        low[(needs[i].start & 255) + 1]++;
        high[(needs[i].start >> 8) + 1]++;
    }
    for (size_t i = 1; i < 256; i++) {
        low[i] += low[i - 1];
        high[i] += high[i - 1];
    }
    for (size_t i = 0; i < count; i++)
        spare[low[needs[i].start & 255]++] = needs[i];
    for (size_t i = 0; i < count; i++)
        needs[high[spare[i].start >> 8]++] = spare[i];
}

/* Merges the blocks that overlap the first, directly or not. Returns how many there were. */
static size_t merge_block(const struct rbi_need *from, size_t count, struct rbi_need **out)
{
    struct rbi_need *first = *out;
    size_t taken = 0, position = from->start, end = position + 1, until[PROPERTIES] = {0};
    unsigned joined = 0, starts = 0;
    while (position < end) {
        for (; taken < count && from[taken].start == position; taken++) {
            size_t beyond = from[taken].last + (size_t)1;
            end = RBI_MAX(end, beyond);
            joined |= from[taken].flags & RBI_NEED_JOINED;
            for (size_t k = 0; k < PROPERTIES; k++)
                if (from[taken].flags & properties[k])
                    until[k] = RBI_MAX(until[k], beyond);
            if (position != from->start)
                starts = RBI_MAX(starts, (unsigned)__builtin_ctzll(position | RBI_MAX_ALIGNMENT));
        }
        size_t next = taken < count ? RBI_MIN(end, from[taken].start) : end;
        unsigned flags = RBI_NEED_FRESH;
        for (size_t k = 0; k < PROPERTIES; k++) {
            flags |= until[k] > position ? properties[k] : 0;
            next = until[k] > position ? RBI_MIN(next, until[k]) : next;
        }
        if (*out == first || ((*out)[-1].flags & ~(unsigned)RBI_NEED_JOINED) != flags)
            *(*out)++ = (struct rbi_need){(uint16_t)position, 0, (uint16_t)(flags | joined), 0};
        (*out)[-1].last = (uint16_t)(next - 1);
        joined = RBI_NEED_JOINED;
        position = next;
    }
    first->flags |= (uint16_t)(starts << RBI_NEED_ALIGNMENT_SHIFT);
    return taken;
}

static size_t merge(const struct rbi_need *from, size_t count, struct rbi_need *merged)
{
    struct rbi_need *out = merged;
    for (size_t i = 0; i < count;) {
        if (i + 1 == count || from[i + 1].start > from[i].last)
            *out++ = from[i++];
        else
            i += merge_block(from + i, count - i, &out);
    }
    return (size_t)(out - merged);
}

static bool survey_blocks(struct rbi_part *part, struct rbi_scratch *scratch)
{
    size_t size;
    struct rbi_need *needs = part->needs = join_logs(part, blocks_of, &scratch->arena, &size);
    if (!needs)
        return false;
    size_t count = size / sizeof *needs;
    if (!add_up(part, needs, count)) {
        if (!RBI_RESERVE(scratch->needs, 2 * count))
            return false;
        struct rbi_need *spare = scratch->needs.items;
        if (!insertion_sort(needs, count))
            radix_sort(needs, spare, count);
        if (!add_up(part, needs, count)) {
            count = merge(needs, count, spare);
            add_up(part, spare, count);
            part->needs = count * sizeof *needs <= size
                              ? memcpy(needs, spare, count * sizeof *needs)
                              : rbi_arena_copy(&scratch->arena, spare, count * sizeof *needs);
        }
    }
    part->need_count = (uint32_t)count;
    if (part->needs)
        part->digest =
            rbi_mix(part->base, rbi_hash((const void *)part->needs, count * sizeof *needs));
    return part->needs;
}

/* Sorts through bitmaps. A slot that was visited twice gets the stronger kind. */
static size_t sort_slots(uint16_t *slots, size_t count)
{
    enum { WORDS = RBI_WINDOW / 8 / 64 };
    uint64_t of_kind[RBI_SLOT_LINK + 1][WORDS] = {{0}};
    for (size_t i = 0; i < count; i++)
        of_kind[slots[i] & RBI_SLOT_KIND][slots[i] / 512] |= UINT64_C(1) << (slots[i] / 8 % 64);
    count = 0;
    for (size_t word = 0; word < WORDS; word++) {
        const uint64_t links = of_kind[RBI_SLOT_LINK][word],
                       followed = links | of_kind[RBI_SLOT_WEAK][word],
                       odd = links | (of_kind[RBI_SLOT_LEFT][word] & ~followed),
                       all = followed | odd | of_kind[RBI_SLOT_KEPT][word];
        uint16_t *const first = slots + count;
        for (uint64_t bits = all; bits; bits &= bits - 1)
            slots[count++] =
                (uint16_t)(word * 512 + (size_t)__builtin_ctzll(bits) * 8 + RBI_SLOT_LINK);
        for (uint16_t *slot = first; all != links && slot < slots + count; slot++) {
            const unsigned bit = *slot / 8 % 64;
            *slot = (uint16_t)(*slot - RBI_SLOT_LINK + (followed >> bit & 1) * RBI_SLOT_FOLLOWED +
                               (odd >> bit & 1));
        }
    }
    return count;
}

RBI_WIDE static bool survey_slots(struct rbi_part *part, struct rbi_scratch *scratch)
{
    size_t size;
    uint16_t *slots = part->slots = join_logs(part, slots_of, &scratch->arena, &size);
    if (!slots)
        return false;
    for (struct rbi_bin *bin = part->bins; bin; bin = bin->sibling) {
        part->loose = part->loose || bin->loose;
        while (bin->notes) {
            struct rbi_link_note *note = bin->notes;
            bin->notes = note->next;
            note->next = part->notes;
            part->notes = note;
        }
    }
    size_t count = size / sizeof *slots;
    int steps = 0;
    for (size_t i = 1; i < count; i++)
        steps |= slots[i] - (slots[i - 1] | 7) - 1;
    part->slot_count = (uint32_t)(steps < 0 ? sort_slots(slots, count) : count);
    return true;
}

/* A slot outside every block would be written into memory that is not the structure's. */
static void check_slots(struct rbi_plan *plan, const struct rbi_part *part)
{
    const struct rbi_need *need = part->needs, *end = need + part->need_count;
    for (const uint16_t *slot = part->slots, *slots_end = slot + part->slot_count;
         slot < slots_end;) {
        unsigned position = *slot & ~7U;
        while (need < end && need->last < position)
            need++;
        if (need == end || need->start > position ||
            (need->last < position + 7 && (need + 1 == end || need[1].start != need->last + 1))) {
            rbi_plan_fault(plan, RBI_FAULT_STRAY, part->base + position);
            return;
        }
        for (unsigned last = need->last; ++slot < slots_end && (*slot | 7U) <= last;)
            continue;
    }
}

/* ---- Against the table: which bytes are absent, and which blocks could not lie in one piece ----
 */

struct comparison {
    struct rbi_part *part;
    struct rbi_need *out;
    uintptr_t delta; /* of the latest segment, if that is present */
};

static void add_segment(struct comparison *comparison, struct rbi_need segment, uintptr_t delta)
{
    struct rbi_part *part = comparison->part;
    bool fresh = segment.flags & RBI_NEED_FRESH;
    if ((segment.flags & RBI_NEED_JOINED) && segment.start &&
        (fresh != !!(comparison->out[-1].flags & RBI_NEED_FRESH) || delta != comparison->delta))
        part->conflicted = true;
    part->fresh_count += fresh;
    comparison->delta = delta;
    *comparison->out++ = segment;
}

static void add_present(struct comparison *comparison, struct rbi_need segment, size_t run)
{
    struct rbi_part *part = comparison->part;
    const struct rbi_window *window = part->window;
    struct rbi_run_extra extra = rbi_run_extra(window, run);
    if (!extra.holders && !extra.entry && !rbi_run_place(window, run)->foreign) {
        segment.flags |= RBI_NEED_VACANT;
        part->has_vacant = true;
    }
    part->cuts |=
        segment.start != window->runs[run].start || segment.last != window->runs[run].last;
    part->youngest = RBI_MAX(part->youngest, extra.birth);
    add_segment(comparison, segment, rbi_run_delta(window, run));
}

/* Returns the first run that may overlap the next need. */
static size_t compare_need(struct comparison *comparison, struct rbi_need need, size_t run)
{
    const struct rbi_window *window = comparison->part->window;
    if (run < window->run_count && window->runs[run].last < need.start)
        run = rbi_run_of(window, run, need);
    for (;; need.flags |= RBI_NEED_JOINED) {
        struct rbi_need segment = need;
        segment.flags &= (uint16_t) ~(RBI_NEED_FRESH | RBI_NEED_VACANT);
        if (run < window->run_count && window->runs[run].start <= need.start) {
            segment.last = RBI_MIN(need.last, window->runs[run].last);
            add_present(comparison, segment, run);
            run += segment.last == window->runs[run].last;
        } else {
            if (run < window->run_count && window->runs[run].start <= need.last)
                segment.last = (uint16_t)(window->runs[run].start - 1);
            segment.flags |= RBI_NEED_FRESH;
            add_segment(comparison, segment, 0);
        }
        if (segment.last == need.last)
            return run;
        need.start = (uint16_t)(segment.last + 1);
    }
}

static bool compare_with_window(struct rbi_part *part, struct rbi_scratch *scratch)
{
    size_t run = rbi_first_run(part->window, part->needs->start);
    size_t runs = rbi_first_run(part->window, part->needs[part->need_count - 1].last) - run + 1;
    if (!RBI_RESERVE(scratch->other_needs, part->need_count + 2 * runs))
        return false;
    struct comparison comparison = {part, scratch->other_needs.items, 0};
    for (size_t i = 0; i < part->need_count; i++)
        run = compare_need(&comparison, part->needs[i], run);
    part->segment_count = (uint32_t)(comparison.out - scratch->other_needs.items);
    size_t size = part->segment_count * sizeof *part->segments;
    part->segments = part->segment_count == part->need_count
                         ? memcpy(part->needs, scratch->other_needs.items, size)
                         : rbi_arena_copy(&scratch->arena, scratch->other_needs.items, size);
    return part->segments;
}

/* The usual case of an update: the window holds this structure alone, and nothing has changed. */
RBI_WIDE static bool compare_if_identical(struct rbi_part *part)
{
    const struct rbi_window *window = part->window;
    if (part->need_count != window->run_count || window->extras || window->place_count != 1)
        return false;
    struct rbi_need *needs = part->needs;
    unsigned differences = 0;
    for (size_t i = 0; i < part->need_count; i++) {
        struct rbi_run run = window->runs[i];
        differences |= (unsigned)((needs[i].start ^ run.start) | (needs[i].last ^ run.last) |
                                  (needs[i].flags & ~run.state & RBI_RUN_JOINED));
        needs[i].flags &= (uint16_t)~RBI_NEED_FRESH;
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
    part->segments = part->needs;
    part->segment_count = part->need_count;
    part->fresh_count = part->window ? 0 : part->need_count;
    if (!part->window || !part->need_count || (part->identical = compare_if_identical(part)))
        return;
    if (!compare_with_window(part, scratch))
        rbi_plan_fault(plan, RBI_FAULT_MEMORY, 0);
}

void rbi_survey(struct rbi_plan *plan, struct rbi_part *part, struct rbi_scratch *scratch)
{
    if (!survey_blocks(part, scratch) || !survey_slots(part, scratch)) {
        rbi_plan_fault(plan, RBI_FAULT_MEMORY, 0);
        return;
    }
    check_slots(plan, part);
    rbi_compare(plan, part, scratch);
}

struct rbi_need *rbi_plan_need(const struct rbi_plan *plan, uintptr_t host)
{
    const struct rbi_part *part = rbi_walk_part(plan, host);
    if (!part || !part->need_count)
        return NULL;
    struct rbi_need *need = part->needs;
    for (size_t count = part->need_count; count > 1; count -= count / 2)
        need += need[count / 2].start <= (uint16_t)host ? count / 2 : 0;
    return need->start <= (uint16_t)host && (uint16_t)host <= need->last ? need : NULL;
}

static bool is_fixed(const struct rbi_plan *plan, const struct rbi_need *need, uintptr_t host,
                     bool widening)
{
    struct rbi_at at;
    if (rbi_table_run(&plan->device->table, host, &at))
        return rbi_run_is_fixed(at, widening);
    return !widening && (__atomic_load_n(&need->flags, __ATOMIC_RELAXED) & RBI_NEED_ROOT);
}

/* An alias where two blocks touch may be the end of one or the start of the other. Made one block,
 * they are neighbours on the device too, and it is right either way. */
static void join_at(struct rbi_plan *plan, struct rbi_need *lower, struct rbi_need *upper,
                    uintptr_t seam, bool widening)
{
    if (lower == upper || is_fixed(plan, lower, seam - 1, widening) ||
        is_fixed(plan, upper, seam, widening))
        return;
    if (widening)
        plan->widens = true;
    __atomic_or_fetch(&upper->flags, RBI_NEED_JOINED, __ATOMIC_RELAXED);
    plan->has_joined = true;
}

/* An alias belongs first to what this structure brings, and then to anything that is present. */
void rbi_resolve_aliases(struct rbi_plan *plan, struct rbi_part *part, struct rbi_scratch *scratch)
{
    (void)scratch;
    const struct rbi_table *table = &plan->device->table;
    for (struct rbi_link_note *note = part->notes; note; note = note->next) {
        if (!note->alias)
            continue;
        uintptr_t where = part->base + note->position, pointer = rbi_load64((const void *)where);
        struct rbi_need *lower = rbi_plan_need(plan, pointer - 1),
                        *upper = rbi_plan_need(plan, pointer);
        bool is_end = note->alias->kind & ROOTBALL_FLAG_END_;
        struct rbi_at at;
        if (!rbi_walk_part(plan, pointer - 1) || !rbi_walk_part(plan, pointer))
            rbi_forgo_replay(plan);
        if (rbi_site_kind(note->alias) == ROOTBALL_KIND_INFERRED_) {
            if (lower && upper)
                join_at(plan, lower, upper, pointer, true);
            continue;
        }
        if (lower && (is_end || !upper))
            note->bias = upper || rbi_table_run(table, pointer, &at) ? -1 : 0;
        else if (lower)
            join_at(plan, lower, upper, pointer, false);
        else if (!upper && !is_end && !rbi_table_target(table, pointer, &at))
            rbi_plan_fault(plan, RBI_FAULT_ALIAS, where);
    }
}
