/* Lists of ranges. */
#include "engine/table/range.h"

#include <stdlib.h>

bool rbi_ranges_add(rbi_ranges *ranges, uintptr_t start, uintptr_t end, enum rbi_selection pick)
{
    while (start < end) {
        uintptr_t stop = RBI_MIN(end, rbi_window_base(start) + RBI_WINDOW);
        if (!RBI_PUSH(*ranges, (struct rbi_range){start, (uint32_t)(stop - start), pick}))
            return false;
        start = stop;
    }
    return true;
}

static int by_start(const void *left, const void *right)
{
    const struct rbi_range *a = left, *b = right;
    return a->start == b->start ? (int)a->pick - (int)b->pick : a->start > b->start ? 1 : -1;
}

void rbi_ranges_sort(rbi_ranges *ranges)
{
    if (ranges->count < 2)
        return;
    qsort(ranges->items, ranges->count, sizeof *ranges->items, by_start);
    size_t distinct = 1;
    for (size_t i = 1; i < ranges->count; i++)
        if (ranges->items[i].start != ranges->items[distinct - 1].start)
            ranges->items[distinct++] = ranges->items[i];
    ranges->count = distinct;
}
