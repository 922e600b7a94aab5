/* Gives fresh bytes their device addresses. They lie in host order and keep their position within
 * a 64-byte line, so a device address is a host address plus a difference. In a window that is
 * mostly needed, the difference is the same throughout; in others, unneeded lines are squeezed
 * out, so that the cost follows the data and not the address range.
 *
 * The line of the byte just past a block is always kept, so an end pointer is never also a pointer
 * into some other block. A block keeps the alignment of its host address. */
#include "engine/plan/explain.h"
#include "engine/plan/plan.h"

static inline size_t line_of(size_t position)
{
    return position & ~(size_t)(RBI_LINE - 1);
}

static inline size_t alignment_of(struct rbi_need segment)
{
    size_t own = (size_t)1 << __builtin_ctz(segment.start | (unsigned)RBI_MAX_ALIGNMENT);
    size_t inside = (size_t)1 << (segment.flags >> RBI_NEED_ALIGNMENT_SHIFT);
    /* A block that goes on into the next window is aligned there in every way. */
    return segment.last == RBI_WINDOW - 1 ? RBI_MAX_ALIGNMENT : RBI_MAX(own, inside);
}

/* Closes the gap before each group of segments whose lines touch, as far as their alignment lets
 * it. Returns how much was taken out. */
static size_t squeeze(struct rbi_part *part)
{
    size_t removed = 0, reach = part->first_line;
    for (struct rbi_need *first = part->segments, *end = first + part->segment_count;
         first < end;) {
        if (!(first->flags & RBI_NEED_FRESH)) {
            first++;
            continue;
        }
        size_t gap = line_of(first->start) - reach + removed, alignment = RBI_LINE;
        struct rbi_need *beyond = first;
        for (reach = first->start; beyond < end && line_of(beyond->start) <= reach; beyond++) {
            if (!(beyond->flags & RBI_NEED_FRESH))
                continue;
            alignment = RBI_MAX(alignment, alignment_of(*beyond));
            reach = line_of(beyond->last + (size_t)1) + RBI_LINE;
        }
        /* The groups before keep their places, so less may be taken out here than was there. */
        removed = gap & ~(alignment - 1);
        for (; first < beyond; first++)
            first->removed = (uint16_t)removed;
    }
    return removed;
}

/* The first of the touching segments that end a part; 0 if there is nothing fresh before them. */
static uint32_t find_tail(const struct rbi_part *part)
{
    const struct rbi_need *segments = part->segments;
    uint32_t tail = part->segment_count - 1;
    while (tail && segments[tail - 1].last + 1 == segments[tail].start &&
           (segments[tail - 1].flags & RBI_NEED_FRESH))
        tail--;
    return tail && (segments[tail - 1].flags & RBI_NEED_FRESH) ? tail : 0;
}

static size_t head_extent(const struct rbi_part *part)
{
    struct rbi_need last = part->segments[part->tail - 1];
    return rbi_segment_offset(part, last) + line_of(last.last + (size_t)1) + RBI_LINE -
           line_of(last.start);
}

void rbi_lay_out(struct rbi_plan *plan, struct rbi_part *part, struct rbi_scratch *scratch)
{
    (void)plan;
    (void)scratch;
    if (!part->fresh_count)
        return;
    struct rbi_need *first = part->segments, *last = first + part->segment_count - 1;
    part->tail = last->last == RBI_WINDOW - 1 ? find_tail(part) : 0;
    while (!(first->flags & RBI_NEED_FRESH))
        first++;
    while (!(last->flags & RBI_NEED_FRESH))
        last--;
    part->fresh_from_start = first->start == 0;
    part->fresh_to_end = last->last == RBI_WINDOW - 1;
    part->first_line = (uint32_t)line_of(first->start);
    size_t extent = line_of(last->last + (size_t)1) + RBI_LINE - part->first_line;
    /* Squeezed, a block would take a line more than its size. A quarter more than that costs less
     * than a search for every pointer. */
    size_t squeezed = (part->bytes + (size_t)part->segment_count * RBI_LINE) * part->fresh_count /
                      part->segment_count;
    part->dense = 3 * extent <= 4 * squeezed;
    part->extent = (uint32_t)(extent - (part->dense ? 0 : squeeze(part)));

    size_t alignment = part->extent >= 4 * RBI_MAX_ALIGNMENT ? RBI_MAX_ALIGNMENT : RBI_LINE;
    for (; first <= last && alignment < RBI_MAX_ALIGNMENT; first++)
        if (first->flags & RBI_NEED_FRESH)
            alignment = RBI_MAX(alignment, alignment_of(*first));
    part->alignment = (uint32_t)alignment;
    part->head_extent = part->tail ? (uint32_t)head_extent(part) : 0;
}

/* Whether the fresh bytes of parts[i] go on from those of the part before with no gap. */
static bool continues(const struct rbi_plan *plan, size_t i)
{
    if (!i || i == plan->parts.count)
        return false;
    const struct rbi_part *before = plan->parts.items[i - 1], *part = plan->parts.items[i];
    return before->base + RBI_WINDOW == part->base && before->fresh_to_end &&
           part->fresh_from_start;
}

/* Parts that get one range of the pool. Blocks cross most windows' edges, so a group may also end
 * just before a part's tail, with which the next group then starts. */
struct group {
    size_t first, end, size, alignment;
    bool starts_at_tail, ends_at_tail;
};

/* Puts a part's fresh segments, from `skipped` bytes after its origin on, at the end of a group. */
static void add_part(struct group *group, struct rbi_part *part, size_t skipped, bool continued)
{
    size_t padding = (part->first_line + skipped - group->size) & (part->alignment - 1);
    part->offset = continued ? group->size - RBI_LINE : group->size + padding - skipped;
    group->size = part->offset + part->extent;
    group->alignment = RBI_MAX(group->alignment, part->alignment);
}

/* Takes whole blocks for as long as they fit a shared slab. */
static struct group next_group(struct rbi_plan *plan, size_t first, bool at_tail)
{
    struct group group = {first, first, 0, RBI_LINE, at_tail, false}, grown = group;
    bool continued = false;
    for (size_t i = first; i < plan->parts.count; i++) {
        struct rbi_part *part = rbi_plan_part(plan, i);
        bool only_tail = at_tail && i == first;
        if (part->fresh_count)
            add_part(&grown, part,
                     only_tail ? rbi_segment_offset(part, part->segments[part->tail]) : 0,
                     continued);
        grown.end = i + 1;
        struct group candidate = grown;
        if ((continued = continues(plan, i + 1))) {
            if (only_tail || !part->tail)
                continue;
            candidate.ends_at_tail = true;
            candidate.size = part->offset + part->head_extent;
        }
        if (group.size && candidate.size + RBI_MAX_ALIGNMENT > RBI_SHARED_SLAB)
            break;
        group = candidate;
    }
    return group;
}

static rootball_status place_group(struct rbi_plan *plan, struct group group)
{
    struct rbi_placement *placement = NULL;
    rootball_status status =
        rbi_pool_take(plan->device, group.size + group.alignment - RBI_LINE, &placement);
    if (status)
        return status;
    uintptr_t start = rbi_round_up(placement->low, group.alignment);
    bool is_first = true;
    for (size_t i = group.first; i < group.end; i++) {
        struct rbi_part *part = plan->parts.items[i];
        if (!part->fresh_count)
            continue;
        if (!is_first && !(placement = rbi_pool_split(placement, start + part->offset)))
            return rbi_fail_host_memory();
        placement->origin = start + part->offset;
        placement->birth = plan->birth;
        *(is_first && group.starts_at_tail ? &part->tail_placement : &part->placement) = placement;
        is_first = false;
    }
    return ROOTBALL_OK;
}

rootball_status rbi_place(struct rbi_plan *plan)
{
    rootball_status status = ROOTBALL_OK;
    for (struct group group = {0}; group.end < plan->parts.count && !status;) {
        group = next_group(plan, group.end - group.ends_at_tail, group.ends_at_tail);
        if (group.size)
            status = place_group(plan, group);
    }
    return status == ROOTBALL_ERROR_MEMORY
               ? rbi_explain_no_room(plan->device, plan->request, plan->bytes)
               : status;
}
