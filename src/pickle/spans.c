/* Programs mostly visit their blocks in the order that they allocated them, from a few regions. So
 * the sort splits by address range, keeping the order, and stops at any part that is sorted
 * already; and a search first looks beside the last find. Neither depends on that order to be O(n
 * log n). */
#include "pickle/spans.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    PAGE = 4096,
    HUGE_PAGE = 2 << 20,
    BUCKET_BITS = 8, /* few enough write streams for the first-level cache */
    BUCKETS = 1 << BUCKET_BITS,
    INSERTION_LIMIT = 48, /* below this, clearing the buckets costs more than the moves */
    NEARBY = 8            /* two cache lines of runs */
};

void *rbi_prefer_huge_pages(void *memory, size_t size)
{
    /* Faulting in small pages takes longer than filling them. The hint may be ignored. */
    if (memory && size >= (size_t)2 * HUGE_PAGE) {
        size_t skip = (0 - (uintptr_t)memory) % PAGE;
        (void)madvise((char *)memory + skip, (size - skip) / PAGE * PAGE, MADV_HUGEPAGE);
    }
    return memory;
}

void *rbi_enlarge(void *items, size_t *capacity, size_t item_size)
{
    /* Room that is never touched costs nothing, and growing less often copies less. */
    size_t more = *capacity ? *capacity * 8 : 64;
    void *larger = rbi_prefer_huge_pages(malloc(more * item_size), more * item_size);
    if (!larger)
        return NULL;
    if (items)
        memcpy(larger, items, *capacity * item_size);
    free(items);
    *capacity = more;
    return larger;
}

static void insertion_sort(struct rbi_image_span *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct rbi_image_span item = items[i];
        size_t to = i;
        for (; to > 0 && items[to - 1].start > item.start; to--)
            items[to] = items[to - 1];
        items[to] = item;
    }
}

/* Each level takes BUCKET_BITS off the range, so there are eight at most. */
static void sort(struct rbi_image_span *items, struct rbi_image_span *scratch, size_t count)
{
    if (count <= INSERTION_LIMIT) {
        insertion_sort(items, count);
        return;
    }
    uintptr_t low = items[0].start;
    uintptr_t high = low;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        uintptr_t start = items[i].start;
        sorted &= start >= high;
        low = start < low ? start : low;
        high = start > high ? start : high;
    }
    if (sorted)
        return;

    int bits = 64 - __builtin_clzll(high - low);
    int shift = bits > BUCKET_BITS ? bits - BUCKET_BITS : 0;
    size_t next[BUCKETS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        next[((items[i].start - low) >> shift) + 1]++;
    for (size_t bucket = 1; bucket < BUCKETS; bucket++)
        next[bucket] += next[bucket - 1];
    for (size_t i = 0; i < count; i++)
        scratch[next[(items[i].start - low) >> shift]++] = items[i];
    memcpy(items, scratch, count * sizeof *items);
    for (size_t bucket = 0, first = 0; bucket < BUCKETS; first = next[bucket++])
        sort(items + first, scratch, next[bucket] - first);
}

bool rbi_spans_sort(struct rbi_spans *spans)
{
    if (spans->count == 0)
        return true;
    size_t size = spans->count * sizeof *spans->items;
    struct rbi_image_span *scratch = rbi_prefer_huge_pages(malloc(size), size);
    if (!scratch)
        return false;
    sort(spans->items, scratch, spans->count);
    free(scratch);
    return true;
}

void rbi_spans_merge(struct rbi_spans *spans, uintptr_t *starts)
{
    size_t runs = 0;
    for (size_t i = 0; i < spans->count; runs++) {
        struct rbi_image_span run = spans->items[i];
        uintptr_t best = run.start;
        for (i++; i < spans->count && spans->items[i].start <= run.end; i++) {
            struct rbi_image_span span = spans->items[i];
            run.end = span.end > run.end ? span.end : run.end;
            if ((span.start & (0 - span.start)) > (best & (0 - best)))
                best = span.start;
        }
        spans->items[runs] = run;
        if (starts)
            starts[runs] = best;
    }
    spans->count = runs;
}

static bool holds(const struct rbi_image_span *run, uintptr_t address)
{
    return run->start <= address && address <= run->end;
}

/* Moves *at a few steps at most, to the last run that starts at or before `address`. */
static bool step_to(const struct rbi_spans *runs, size_t *at, uintptr_t address)
{
    const struct rbi_image_span *items = runs->items;
    size_t i = *at;
    size_t last = i + NEARBY < runs->count ? i + NEARBY : runs->count - 1;
    if (address < items[i > NEARBY ? i - NEARBY : 0].start || address > items[last].end)
        return false;
    while (items[i].start > address)
        i--;
    while (i < last && items[i + 1].start <= address)
        i++;
    *at = i;
    return true;
}

/* The last run that starts at or before `address`, or else the first. */
static size_t search(const struct rbi_image_span *runs, size_t count, uintptr_t address)
{
    size_t found = 0;
    while (count > 1) {
        size_t half = count / 2;
        __builtin_prefetch(&runs[found + half / 2]);
        __builtin_prefetch(&runs[found + half + half / 2]);
        found += runs[found + half].start <= address ? half : 0;
        count -= half;
    }
    return found;
}

const struct rbi_image_span *rbi_finder_find(struct rbi_finder *finder, uintptr_t address)
{
    const struct rbi_spans *runs = &finder->runs;
    if (runs->count == 0)
        return NULL;
    size_t *recent = &finder->recent[address / PAGE % RBI_FINDER_PAGES];
    size_t at = *recent;
    if (holds(&runs->items[at], address))
        return &runs->items[at];
    if (!step_to(runs, &at, address)) {
        at = finder->recent[(address / PAGE - 1) % RBI_FINDER_PAGES];
        if (!step_to(runs, &at, address))
            at = search(runs->items, runs->count, address);
    }
    *recent = at;
    return holds(&runs->items[at], address) ? &runs->items[at] : NULL;
}
