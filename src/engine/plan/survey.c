/* Turns one window's logs into sorted wants and slots. Blocks that overlap become one block, cut
 * wherever its flags change; blocks that only touch stay apart. Logs are mostly in order already.
 */
#include "engine/plan/plan.h"

enum { SHORT_LIST = 24, PROPERTIES = 3 };

static const unsigned properties[PROPERTIES] = {RBI_WANT_WRITABLE, RBI_WANT_ESSENTIAL,
                                                RBI_WANT_ROOT};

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

/* Takes the wants' totals. Returns whether they are in order and apart, and so final. */
RBI_WIDE static bool add_up(struct rbi_part *part, const struct rbi_want *wants, size_t count)
{
    int gaps = 0;
    unsigned flags = 0, sizes = 0, bytes = 0;
    for (size_t i = 0; i < count; i++) {
        flags |= wants[i].flags;
        sizes |= wants[i].last + 1U - wants[i].start;
        bytes += wants[i].last + 1U - wants[i].start;
    }
    for (size_t i = 1; i < count; i++)
        gaps |= wants[i].start - 1 - wants[i - 1].last;
    part->has_root = flags & RBI_WANT_ROOT;
    part->has_large = sizes >= RBI_LARGE_BLOCK;
    part->bytes = bytes;
    return gaps >= 0;
}

/* Gives up, with the list still whole, once it is clear that a radix sort is faster. */
static bool insertion_sort(struct rbi_want *wants, size_t count)
{
    size_t moves = 0;
    for (size_t i = 1; i < count; i++) {
        struct rbi_want want = wants[i];
        size_t at = i;
        for (; at && wants[at - 1].start > want.start; at--)
            wants[at] = wants[at - 1];
        wants[at] = want;
        moves += i - at;
        if (moves > 2 * i + (size_t)SHORT_LIST * SHORT_LIST / 4 && count > SHORT_LIST)
            return false;
    }
    return true;
}

static void radix_sort(struct rbi_want *wants, struct rbi_want *spare, size_t count)
{
    uint32_t low[257] = {0}, high[257] = {0};
    for (size_t i = 0; i < count; i++) {
        low[(wants[i].start & 255) + 1]++;
        high[(wants[i].start >> 8) + 1]++;
    }
    for (size_t i = 1; i < 256; i++) {
        low[i] += low[i - 1];
        high[i] += high[i - 1];
    }
    for (size_t i = 0; i < count; i++)
        spare[low[wants[i].start & 255]++] = wants[i];
    for (size_t i = 0; i < count; i++)
        wants[high[spare[i].start >> 8]++] = spare[i];
}

/* Merges the blocks that overlap the first, directly or not. Returns how many there were. */
static size_t merge_block(const struct rbi_want *from, size_t count, struct rbi_want **out)
{
    struct rbi_want *first = *out;
    size_t taken = 0, position = from->start, end = position + 1, until[PROPERTIES] = {0};
    unsigned joined = 0, starts = 0;
    while (position < end) {
        for (; taken < count && from[taken].start == position; taken++) {
            size_t beyond = from[taken].last + (size_t)1;
            end = RBI_MAX(end, beyond);
            joined |= from[taken].flags & RBI_WANT_JOINED;
            for (size_t k = 0; k < PROPERTIES; k++)
                if (from[taken].flags & properties[k])
                    until[k] = RBI_MAX(until[k], beyond);
            if (position != from->start)
                starts = RBI_MAX(starts, (unsigned)__builtin_ctzll(position | RBI_MAX_ALIGNMENT));
        }
        size_t next = taken < count ? RBI_MIN(end, from[taken].start) : end;
        unsigned flags = RBI_WANT_FRESH;
        for (size_t k = 0; k < PROPERTIES; k++) {
            flags |= until[k] > position ? properties[k] : 0;
            next = until[k] > position ? RBI_MIN(next, until[k]) : next;
        }
        if (*out == first || ((*out)[-1].flags & ~(unsigned)RBI_WANT_JOINED) != flags)
            *(*out)++ = (struct rbi_want){(uint16_t)position, 0, (uint16_t)(flags | joined), 0};
        (*out)[-1].last = (uint16_t)(next - 1);
        joined = RBI_WANT_JOINED;
        position = next;
    }
    first->flags |= (uint16_t)(starts << RBI_WANT_ALIGNMENT_SHIFT);
    return taken;
}

static size_t merge(const struct rbi_want *from, size_t count, struct rbi_want *merged)
{
    struct rbi_want *out = merged;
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
    struct rbi_want *wants = part->wants = join_logs(part, blocks_of, &scratch->arena, &size);
    if (!wants)
        return false;
    size_t count = size / sizeof *wants;
    if (!add_up(part, wants, count)) {
        if (!RBI_RESERVE(scratch->wants, 2 * count))
            return false;
        struct rbi_want *spare = scratch->wants.items;
        if (!insertion_sort(wants, count))
            radix_sort(wants, spare, count);
        if (!add_up(part, wants, count)) {
            count = merge(wants, count, spare);
            add_up(part, spare, count);
            part->wants = count * sizeof *wants <= size
                              ? memcpy(wants, spare, count * sizeof *wants)
                              : rbi_arena_copy(&scratch->arena, spare, count * sizeof *wants);
        }
    }
    part->want_count = (uint32_t)count;
    if (part->wants)
        part->digest =
            rbi_mix(part->base, rbi_hash((const void *)part->wants, count * sizeof *wants));
    return part->wants;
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
        uint64_t links = of_kind[RBI_SLOT_LINK][word], weak = of_kind[RBI_SLOT_WEAK][word] & ~links;
        for (uint64_t all = links | weak | of_kind[RBI_SLOT_KEPT][word]; all; all &= all - 1) {
            unsigned bit = (unsigned)__builtin_ctzll(all);
            slots[count++] =
                (uint16_t)(word * 512 + (size_t)bit * 8 + (links >> bit & 1) * RBI_SLOT_LINK +
                           (weak >> bit & 1) * RBI_SLOT_WEAK);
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
        while (bin->specials) {
            struct rbi_special *special = bin->specials;
            bin->specials = special->next;
            special->next = part->specials;
            part->specials = special;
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
    const struct rbi_want *want = part->wants, *end = want + part->want_count;
    for (const uint16_t *slot = part->slots, *slots_end = slot + part->slot_count;
         slot < slots_end;) {
        unsigned position = *slot & ~7U;
        while (want < end && want->last < position)
            want++;
        if (want == end || want->start > position ||
            (want->last < position + 7 && (want + 1 == end || want[1].start != want->last + 1))) {
            rbi_plan_fault(plan, RBI_FAULT_STRAY, part->base + position);
            return;
        }
        for (unsigned last = want->last; ++slot < slots_end && (*slot | 7U) <= last;)
            continue;
    }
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

struct rbi_want *rbi_plan_want(const struct rbi_plan *plan, uintptr_t host)
{
    const struct rbi_part *part = rbi_walk_part(plan, host);
    if (!part || !part->want_count)
        return NULL;
    struct rbi_want *want = part->wants;
    for (size_t count = part->want_count; count > 1; count -= count / 2)
        want += want[count / 2].start <= (uint16_t)host ? count / 2 : 0;
    return want->start <= (uint16_t)host && (uint16_t)host <= want->last ? want : NULL;
}

static bool is_fixed(const struct rbi_table *table, const struct rbi_want *want, uintptr_t host)
{
    struct rbi_at at;
    return rbi_table_run(table, host, &at)
               ? rbi_run_is_fixed(at.window, at.index)
               : (__atomic_load_n(&want->flags, __ATOMIC_RELAXED) & RBI_WANT_ROOT) != 0;
}

/* An alias where two blocks touch may be the end of one or the start of the other. Made one block,
 * they are neighbours on the device too, and it is right either way. */
static void join_at(struct rbi_plan *plan, struct rbi_want *lower, struct rbi_want *upper,
                    uintptr_t seam)
{
    const struct rbi_table *table = &plan->device->table;
    if (lower == upper || is_fixed(table, lower, seam - 1) || is_fixed(table, upper, seam))
        return;
    __atomic_or_fetch(&upper->flags, RBI_WANT_JOINED, __ATOMIC_RELAXED);
    plan->has_joined = true;
}

/* An alias belongs first to what this structure brings, and then to anything that is present. */
void rbi_resolve_aliases(struct rbi_plan *plan, struct rbi_part *part, struct rbi_scratch *scratch)
{
    (void)scratch;
    const struct rbi_table *table = &plan->device->table;
    for (struct rbi_special *special = part->specials; special; special = special->next) {
        if (!special->alias)
            continue;
        uintptr_t where = part->base + special->position, pointer = rbi_load64((const void *)where);
        struct rbi_want *lower = rbi_plan_want(plan, pointer - 1),
                        *upper = rbi_plan_want(plan, pointer);
        bool is_end = special->alias->kind & ROOTBALL_FLAG_END_;
        struct rbi_at at;
        if (lower && (is_end || !upper))
            special->bias = upper || rbi_table_run(table, pointer, &at) ? -1 : 0;
        else if (lower)
            join_at(plan, lower, upper, pointer);
        else if (!upper && !is_end && !rbi_table_target(table, pointer, &at))
            rbi_plan_fault(plan, RBI_FAULT_ALIAS, where);
    }
}
