/* Where each heap block starts, and the size that the program asked for.
 *
 * Two blocks of G bytes or more cannot start in the same G bytes. So a block is recorded in one
 * cell, on the level whose granule G suits its size, and belongs to that cell alone: recording and
 * removing are one plain store each, whatever the size. Levels are 16 times apart, so the block
 * around an interior pointer is at most 16 cells back on one of them. Blocks start at multiples
 * of 16. Cells live in lazily touched tables, one for each 256 MB of addresses. */
#ifndef ROOTBALL_ACC_EXTENTS_H
#define ROOTBALL_ACC_EXTENTS_H

#include "core/engine.h"

#pragma GCC visibility push(hidden)

enum {
    RBI_ADDRESS_BITS = 48,
    RBI_REGION_BITS = 28,
    RBI_GRAIN_BITS = 4,
    RBI_TINY_LIMIT = 255, /* below this, a size plus one fits a byte */
    RBI_LEVELS = 6,       /* of larger blocks, with granules of 256 bytes to a whole region */
    RBI_POOL_GRAIN_BITS = 21
};

struct rbi_region {
    uint8_t tiny[1 << (RBI_REGION_BITS - RBI_GRAIN_BITS)];
    uint64_t cells[0x111111]; /* all levels, finest first: 16^5 + 16^4 + ... + 1 */
    bool managed[1 << (RBI_REGION_BITS - RBI_POOL_GRAIN_BITS)];
};

extern struct rbi_region *rbi_regions[1 << (RBI_ADDRESS_BITS - RBI_REGION_BITS)];

static inline struct rbi_region *rbi_region_of(uintptr_t address)
{
    if (address >> RBI_ADDRESS_BITS)
        return NULL;
    return __atomic_load_n(&rbi_regions[address >> RBI_REGION_BITS], __ATOMIC_ACQUIRE);
}

static inline uintptr_t rbi_region_offset(uintptr_t address)
{
    return address & (((uintptr_t)1 << RBI_REGION_BITS) - 1);
}

static inline uint8_t *rbi_tiny_cell(struct rbi_region *region, uintptr_t address)
{
    return &region->tiny[rbi_region_offset(address) >> RBI_GRAIN_BITS];
}

void rbi_extent_record_any(uintptr_t start, size_t size);
bool rbi_extent_remove_large(struct rbi_region *region, uintptr_t start, size_t *size);

/* Without memory for the tables, the block stays unknown. */
static inline void rbi_extent_record(uintptr_t start, size_t size)
{
    struct rbi_region *region = rbi_region_of(start);
    if (__builtin_expect(region && size < RBI_TINY_LIMIT, 1))
        __atomic_store_n(rbi_tiny_cell(region, start), (uint8_t)(size + 1), __ATOMIC_RELAXED);
    else
        rbi_extent_record_any(start, size);
}

/* Returns false if no block starts here. */
static inline bool rbi_extent_remove(uintptr_t start, size_t *size)
{
    struct rbi_region *region = rbi_region_of(start);
    if (!region || start % (1 << RBI_GRAIN_BITS))
        return false;
    uint8_t *cell = rbi_tiny_cell(region, start);
    const uint8_t value = __atomic_load_n(cell, __ATOMIC_RELAXED);
    if (!value)
        return rbi_extent_remove_large(region, start, size);
    __atomic_store_n(cell, 0, __ATOMIC_RELAXED);
    *size = value - 1U;
    return true;
}

/* The block that starts at `pointer`. */
bool rbi_extent_at(uintptr_t pointer, struct rbi_extent *extent);

/* The block that holds `pointer`, or else ends at it. */
bool rbi_extent_around(uintptr_t pointer, struct rbi_extent *extent);

/* Marks whole grains of the managed pool. Returns false without memory for the tables. */
bool rbi_extent_mark_managed(uintptr_t start, size_t size, bool managed);

static inline bool rbi_is_managed(uintptr_t address)
{
    const struct rbi_region *region = rbi_region_of(address);
    const size_t grain = rbi_region_offset(address) >> RBI_POOL_GRAIN_BITS;
    return region && __atomic_load_n(&region->managed[grain], __ATOMIC_RELAXED);
}

#pragma GCC visibility pop

#endif
