/* What the race finder remembers of device memory: a cell for each place.
 *
 * A place is a word, until an access starts or ends inside one. Then all the words near it are cut
 * there, and each piece inherits the cell. So an access always covers whole places, and the copy of
 * a small struct meets the store to its last member.
 *
 * All of this belongs to the thread that is between rbi_start_races and rbi_finish_races. */
#ifndef ROOTBALL_CHECK_CELLS_H
#define ROOTBALL_CHECK_CELLS_H

#include "check/pairs.h"

#pragma GCC visibility push(hidden)

enum { RBI_CUT_ALIKE = 512 }; /* bytes, whose words are all cut at the same offsets */

/* What one kernel has done to a place, which says whether a clause could stand for it. */
enum rbi_history {
    RBI_NOT_ONLY_MAX = 1, /* some access was no part of keeping a maximum */
    RBI_NOT_ONLY_MIN = 2,
    RBI_IS_INPUT = 4,     /* an iteration read what it had not written, or used an atomic */
    RBI_IS_REREAD = 8,    /* one read what it had written */
    RBI_IS_REUSED = 16,   /* two parallel ones wrote it */
    RBI_IS_HANDED_ON = 32 /* it was read across the start or end of a parallel loop */
};

struct rbi_cell {
    uint32_t stored, loaded; /* times; 0 is never */
    rbi_call_site storer, loader;
    uint8_t flags;   /* of the store */
    uint8_t history; /* of the kernel with this number: */
    uint16_t kernel;
};

/* Places at the same offset in a word share a plane, so an array of doubles touches only one.
 * Planes that were a power of two apart would compete for the same sets of the cache and the TLB.
 */
enum { RBI_PLANE_SKEW = (4096 + 512) / sizeof(struct rbi_cell) };

struct rbi_cells {
    struct rbi_cell planes[RBI_WORD][RBI_CHUNK / RBI_WORD + RBI_PLANE_SKEW];
    uint8_t cuts[RBI_CHUNK / RBI_CUT_ALIKE]; /* a bit for each offset but 0 */
};

extern void *rbi_cell_chunks[RBI_CHUNKS];

static inline struct rbi_cell *rbi_cell_in(struct rbi_cells *cells, uintptr_t address)
{
    return &cells->planes[address % RBI_WORD][address % RBI_CHUNK / RBI_WORD];
}

/* Bit n says whether a place starts n bytes on, as far as the end of the word. */
static inline unsigned rbi_starts_from(const struct rbi_cells *cells, uintptr_t address)
{
    return (cells->cuts[address % RBI_CHUNK / RBI_CUT_ALIKE] | 1U | 1U << RBI_WORD) >>
           address % RBI_WORD;
}

/* NULL unless these bytes, at most a word, are one place already. */
static inline struct rbi_cell *rbi_cell_if_exact(uintptr_t address, size_t size)
{
    struct rbi_cells *cells = rbi_cell_chunks[(address >> RBI_CHUNK_BITS) % RBI_CHUNKS];
    return cells && rbi_starts_from(cells, address) % (2U << size) == (1U | 1U << size)
               ? rbi_cell_in(cells, address)
               : NULL;
}

static inline struct rbi_cells *rbi_cells_around(uintptr_t address)
{
    void **slot = &rbi_cell_chunks[(address >> RBI_CHUNK_BITS) % RBI_CHUNKS];
    struct rbi_cells *cells = *slot ? *slot : rbi_leaf_make(slot, sizeof *cells);
    if (!cells)
        rbi_check_run_out();
    return cells;
}

/* Both are for the place that starts here. */
static inline struct rbi_cell *rbi_cell_of(uintptr_t address)
{
    return rbi_cell_in(rbi_cells_around(address), address);
}

static inline size_t rbi_place_size(uintptr_t address)
{
    return 1 + (size_t)__builtin_ctz(rbi_starts_from(rbi_cells_around(address), address) >> 1);
}

/* Makes these bytes whole places. */
void rbi_cut_places(uintptr_t start, size_t size);

void rbi_forget_cells(void);

#pragma GCC visibility pop

#endif
