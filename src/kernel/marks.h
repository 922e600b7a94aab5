/* How kernels mark their stores; engine/table/marks.h says why, and engine/backend.h has the
 * layout. compiler/codegen/marks.c puts a call of these after each store. */
#ifndef ROOTBALL_KERNEL_MARKS_H
#define ROOTBALL_KERNEL_MARKS_H

#include "engine/backend.h"

/* The symbol of the `struct rbi_mark_map` in the marked PTX. */
#define RBI_GPU_MARK_MAP "rootball_mark_map"

/* On a GPU only: for 1, 2, 4, 8 or 16 bytes that are aligned to their size. */
void rootball_mark_aligned(uintptr_t address, size_t size);

/* The same after an atomic, when many threads may have the same address. */
void rootball_mark_contended(uintptr_t address, size_t size);

/* For any bytes. On sim the runtime has this. */
void rootball_mark(uintptr_t address, size_t size);

/* The mark for the 4 bytes around an address, or 0 if it needs none. */
static inline uintptr_t rbi_mark_address(struct rbi_mark_map map, uintptr_t address,
                                         uintptr_t (*load)(uintptr_t))
{
    const uint64_t granule = (address >> RBI_GRANULE_BITS) - map.first;
    const uintptr_t marks = granule < map.count ? load(map.table + granule * sizeof marks) : 0;
    return marks ? marks + address % (1U << RBI_GRANULE_BITS) / RBI_BYTES_A_MARK : 0;
}

/* Of the 4 bytes from `word` on, those that lie in [start, end). */
static inline unsigned rbi_mark_bits(uintptr_t word, uintptr_t start, uintptr_t end)
{
    const unsigned all = (1U << RBI_BYTES_A_MARK) - 1;
    return (start > word ? all << (start - word) : all) &
           (end - word < RBI_BYTES_A_MARK ? (1U << (end - word)) - 1 : all);
}

#endif
