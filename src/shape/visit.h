/* What one visit by a shape means: the block that it brings, or why it is invalid. Shared by the
 * fast walk and the trace, so that both see the same structure. */
#ifndef ROOTBALL_SHAPE_VISIT_H
#define ROOTBALL_SHAPE_VISIT_H

#include "base/directory.h"
#include "shape/inference.h"
#include "shape/trace.h"

extern __attribute__((visibility("hidden"))) struct rbi_inference rbi_inference;

struct rbi_block {
    uintptr_t start;
    size_t size;
    uintptr_t objects; /* the first whole element */
    size_t count;
};

static inline bool rbi_site_has_slot(const rootball_site_ *site)
{
    return rbi_site_kind(site) != ROOTBALL_KIND_MEMBER_ &&
           rbi_site_kind(site) != ROOTBALL_KIND_FLEXIBLE_;
}

/* Each returns NULL, or the problem, as words that follow a path. */
const char *rbi_check_slot(uintptr_t where);
const char *rbi_check_mapped(struct rbi_block block);
const char *rbi_measure(uintptr_t pointer, ptrdiff_t first, ptrdiff_t count, size_t size,
                        struct rbi_block *block);

static inline const char *rbi_measure_bounds(uintptr_t pointer, ptrdiff_t first, ptrdiff_t count,
                                             size_t size, struct rbi_block *block)
{
    const uintptr_t limit = (uintptr_t)1 << RBI_ADDRESS_BITS;
    ptrdiff_t offset;
    *block = (struct rbi_block){0, 0, 0, 0};
    if (count < 0)
        return "has a negative length\n  fix: set the length before the copy, or correct it";
    if (!count || !size)
        return NULL;
    if (!pointer)
        return "is null, but its length is not 0\n"
               "  fix: allocate it, or give it the length 0 while it is null";
    size_t bytes;
    if (__builtin_mul_overflow((size_t)count, size, &bytes) || bytes >= limit ||
        __builtin_mul_overflow(first, (ptrdiff_t)size, &offset))
        return "has a length or lower bound that overflows the address space\n"
               "  fix: set the length before the copy, or correct it";
    uintptr_t start = pointer + (uintptr_t)offset;
    if (start < 4096 || start >= limit - bytes)
        return "lies outside the address space\n  fix: set the pointer and its length before the "
               "copy";
    *block = (struct rbi_block){start, bytes, start, (size_t)count};
    return NULL;
}

/* For a string, its length in elements with the terminator; 0 if it is null. */
ptrdiff_t rbi_string_count(uintptr_t pointer, size_t size);

/* The allocation that an inferred pointer points into or just past; or with a positive count, as a
 * container has, that many elements. */
static inline bool rbi_infer_extent(void *scope, uintptr_t pointer, ptrdiff_t count, size_t size,
                                    struct rbi_extent *extent)
{
    if (count <= 0)
        return rbi_inference.extent && rbi_inference.extent(scope, pointer, size, extent) &&
               extent->size;
    struct rbi_block block;
    rbi_measure(pointer, 0, count, size, &block);
    *extent = (struct rbi_extent){block.start, block.size};
    return block.size;
}

/* Whether it leads to no allocation, as after a free. */
static inline bool rbi_is_dangling(void *scope, uintptr_t pointer)
{
    return pointer && !rbi_infer_extent(scope, pointer, 0, 1, &(struct rbi_extent){0});
}

/* Of a site; rootball_acc.h explains it. */
enum { RBI_FLAG_LEFT = 1024 };

/* A walk's hints, which only the wrapper's shapes set; rootball_acc.h explains them. */
enum {
    RBI_HINT_BY_HAND = 1,
    RBI_HINT_MAY_BE_NUMBER = 2,
    RBI_HINT_OFFSET = 4,
    RBI_HINT_SUM = 64,
    RBI_HINT_SWAPPED = 128,
    RBI_HINT_TO_NUMBERS = 1 << 14,
    RBI_HINT_END = 1 << 15,
    RBI_HINT_BACKWARD = 1 << 24,
    RBI_HINT_EMBEDDED = 1 << 25,
    RBI_HINT_BIT_SHIFT = 8,
    RBI_HINT_LEAD_SHIFT = 16
};

/* If the program moves this inferred pointer's data by hand, its bit in a set of members; or 0. */
static inline uint64_t rbi_member_by_hand(const struct rbi_request *request,
                                          const rootball_site_ *site, unsigned hints)
{
    const bool is_row = (request->flags & RBI_ROWS_BY_HAND) && (site->kind & ROOTBALL_FLAG_ROW_);
    return (uint64_t)(is_row || (hints & RBI_HINT_BY_HAND)) << (hints >> RBI_HINT_BIT_SHIFT) % 64;
}

/* Whether it visits an element's own pointer, which has no member's name. */
static inline bool rbi_site_is_element(const rootball_site_ *site)
{
    return *site->text == '*';
}

enum {
    RBI_LOW_ADDRESS_BITS = 40, /* ordinary numbers have no more */
    RBI_MOST_PADDING = 15      /* between variables that count as touching */
};

/* What an inferred pointer means. Both walks ask here. */
struct rbi_target {
    struct rbi_extent extent; /* the allocation, or the request's root; empty if there is none */
    uintptr_t anchor;         /* the byte of it that is nearest to where the pointer points */
    bool is_root;
    const char *problem; /* as for the functions above */
};

/* Whether a pointer into a named section means that alone, and not the allocation around it. */
bool rbi_means_only_section(struct rbi_extent section, struct rbi_extent allocation,
                            uintptr_t pointer, size_t size);

struct rbi_target rbi_find_target(const struct rbi_request *request, const rootball_site_ *site,
                                  unsigned hints, uintptr_t pointer, ptrdiff_t count);

/* The block for an inferred pointer, given the part [low, high) of the allocation to bring. */
struct rbi_block rbi_inferred_block(const rootball_site_ *site, uintptr_t pointer, uintptr_t low,
                                    uintptr_t high);

bool rbi_may_be_foreign(uintptr_t host, size_t size);

/* Whether the pointer at `where`, with its lower bound, points to memory that both sides see. */
bool rbi_points_to_shared(uintptr_t where, ptrdiff_t first, size_t size);

#endif
