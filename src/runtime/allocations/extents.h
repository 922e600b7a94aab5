/* Where each heap block starts, and the size that the program asked for.
 *
 * Two blocks of G bytes or more cannot start in the same G bytes. So a block is recorded in one
 * cell, on the level whose granule G suits its size, and belongs to that cell alone: recording and
 * removing are one plain store each, whatever the size. Levels are 16 times apart, so the block
 * around an interior pointer is at most 16 cells back on one of them. Cells live in lazily
 * touched tables, one for each 256 MB of addresses.
 *
 * Blocks start at multiples of 16, but jemalloc and its like put their tiniest halfway between.
 * Those have a table of their own, which other programs never make. */
#ifndef ROOTBALL_RUNTIME_ALLOCATIONS_EXTENTS_H
#define ROOTBALL_RUNTIME_ALLOCATIONS_EXTENTS_H

#include "base/directory.h"
#include "engine/engine.h"

#pragma GCC visibility push(hidden)

enum {
    RBI_REGION_BITS = 28,
    RBI_GRAIN_BITS = 4,
    RBI_TINY_LIMIT = 255,   /* below this, a size plus one fits a byte */
    RBI_SMALL_LIMIT = 4096, /* below this, a block is tiny or on the finest level */
    RBI_FINEST_BITS = 8,
    RBI_OFFSET_BITS = RBI_REGION_BITS - RBI_GRAIN_BITS, /* a cell: the size, then the start */
    RBI_LEVELS = 6, /* of larger blocks, with granules of 256 bytes to a whole region */
    RBI_POOL_GRAIN_BITS = 21,
    RBI_RESIDUE_BITS = 9
};

struct rbi_region {
    uint8_t tiny[1 << (RBI_REGION_BITS - RBI_GRAIN_BITS)];
    uint64_t cells[0x111111]; /* all levels, finest first: 16^5 + 16^4 + ... + 1 */
    bool managed[1 << (RBI_REGION_BITS - RBI_POOL_GRAIN_BITS)];
    bool residue[1 << (RBI_REGION_BITS - RBI_RESIDUE_BITS)]; /* see residue.c */
    uint8_t *halfway;                                        /* like `tiny`, or NULL */
};

extern struct rbi_region *rbi_regions[1 << (RBI_ADDRESS_BITS - RBI_REGION_BITS)];

/* For the address of a block that was recorded once. */
static inline struct rbi_region *rbi_known_region(uintptr_t address)
{
    return rbi_leaf_get(rbi_regions, address >> RBI_REGION_BITS);
}

static inline struct rbi_region *rbi_region_of(uintptr_t address)
{
    return address >> RBI_ADDRESS_BITS ? NULL : rbi_known_region(address);
}

/* NULL if there is no memory for it. */
static inline struct rbi_region *rbi_make_region(uintptr_t address)
{
    if (address >> RBI_ADDRESS_BITS)
        return NULL;
    return rbi_leaf_make(&rbi_regions[address >> RBI_REGION_BITS], sizeof(struct rbi_region));
}

static inline uintptr_t rbi_region_offset(uintptr_t address)
{
    return address & (((uintptr_t)1 << RBI_REGION_BITS) - 1);
}

static inline uint8_t *rbi_tiny_cell(struct rbi_region *region, uintptr_t address)
{
    return &region->tiny[rbi_region_offset(address) >> RBI_GRAIN_BITS];
}

static inline uint64_t *rbi_finest_cell(struct rbi_region *region, uintptr_t address)
{
    return &region->cells[rbi_region_offset(address) >> RBI_FINEST_BITS];
}

static inline uint64_t rbi_extent_cell(uintptr_t start, size_t size)
{
    return (uint64_t)size << RBI_OFFSET_BITS | rbi_region_offset(start) >> RBI_GRAIN_BITS;
}

/* For a size below RBI_SMALL_LIMIT. */
static inline void rbi_extent_record_small(struct rbi_region *region, uintptr_t start, size_t size)
{
    if (size < RBI_TINY_LIMIT)
        __atomic_store_n(rbi_tiny_cell(region, start), (uint8_t)(size + 1), __ATOMIC_RELAXED);
    else
        __atomic_store_n(rbi_finest_cell(region, start), rbi_extent_cell(start, size),
                         __ATOMIC_RELAXED);
}

/* Without memory for the tables, the block stays unknown. */
void rbi_extent_record(uintptr_t start, size_t size);

/* The size of the block that starts here, if it is below RBI_SMALL_LIMIT and starts at a multiple
 * of 16; else SIZE_MAX. */
static inline size_t rbi_extent_small_size(struct rbi_region *region, uintptr_t start)
{
    if (start % (1 << RBI_GRAIN_BITS))
        return SIZE_MAX;
    const uint8_t tiny = __atomic_load_n(rbi_tiny_cell(region, start), __ATOMIC_RELAXED);
    if (tiny)
        return tiny - 1U;
    const uint64_t cell = __atomic_load_n(rbi_finest_cell(region, start), __ATOMIC_RELAXED);
    const size_t size = cell >> RBI_OFFSET_BITS;
    return cell && cell == rbi_extent_cell(start, size) ? size : SIZE_MAX;
}

static inline void rbi_extent_remove_small(struct rbi_region *region, uintptr_t start, size_t size)
{
    if (size < RBI_TINY_LIMIT)
        __atomic_store_n(rbi_tiny_cell(region, start), 0, __ATOMIC_RELAXED);
    else
        __atomic_store_n(rbi_finest_cell(region, start), 0, __ATOMIC_RELAXED);
}

/* Returns false if no block starts here. */
bool rbi_extent_remove(uintptr_t start, size_t *size);

/* The block that starts at `pointer`. */
bool rbi_extent_at(uintptr_t pointer, struct rbi_extent *extent);

/* The block that holds `pointer`, or else ends at it. */
bool rbi_extent_around(uintptr_t pointer, struct rbi_extent *extent);

/* Marks whole grains of the managed pool. Returns false without memory for the tables. */
bool rbi_extent_mark_managed(uintptr_t start, size_t size, bool managed);

static inline bool rbi_region_is_managed(const struct rbi_region *region, uintptr_t address)
{
    return __atomic_load_n(&region->managed[rbi_region_offset(address) >> RBI_POOL_GRAIN_BITS],
                           __ATOMIC_RELAXED);
}

static inline bool rbi_is_managed(uintptr_t address)
{
    const struct rbi_region *region = rbi_region_of(address);
    return region && rbi_region_is_managed(region, address);
}

#pragma GCC visibility pop

#endif
