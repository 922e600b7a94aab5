/* Lists of address ranges, by the million: collected, sorted, merged into runs and searched. */
#ifndef ROOTBALL_PICKLE_SPANS_H
#define ROOTBALL_PICKLE_SPANS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct rbi_image_span {
    uintptr_t start, end;
};

/* Zero is an empty list; free `items` when done. */
struct rbi_spans {
    struct rbi_image_span *items;
    size_t count, capacity;
};

/* Asks for huge pages under a fresh allocation, which may be NULL, and returns it. */
void *rbi_prefer_huge_pages(void *memory, size_t size);

/* Returns `items` with more room and updates *capacity, or returns NULL and changes nothing. */
void *rbi_enlarge(void *items, size_t *capacity, size_t item_size);

/* These two return false for lack of memory. */
static inline bool rbi_spans_add(struct rbi_spans *spans, uintptr_t start, uintptr_t end)
{
    if (spans->count == spans->capacity) {
        struct rbi_image_span *items = rbi_enlarge(spans->items, &spans->capacity, sizeof *items);
        if (!items)
            return false;
        spans->items = items;
    }
    spans->items[spans->count++] = (struct rbi_image_span){start, end};
    return true;
}

bool rbi_spans_sort(struct rbi_spans *spans);

/* Joins sorted spans that overlap or touch. Unless it is NULL, starts[i] gets the most aligned of
 * the starts that went into run i. */
void rbi_spans_merge(struct rbi_spans *spans, uintptr_t *starts);

/* Blocks mostly come in the order of their addresses, but at strides that the CPU does not foresee.
 */
static inline void rbi_prefetch_past(uintptr_t address)
{
    enum { DISTANCE = 3072 }; /* the small blocks of a few memory latencies */
    __builtin_prefetch((const void *)(address + DISTANCE));
}

enum { RBI_FINDER_PAGES = 1024 };

/* Searches merged spans, beginning where it last found an address of this page or the one before.
 */
struct rbi_finder {
    struct rbi_spans runs;
    size_t recent[RBI_FINDER_PAGES];
};

/* The run that holds `address` or ends at it, or NULL. */
const struct rbi_image_span *rbi_finder_find(struct rbi_finder *finder, uintptr_t address);

#endif
