/* Cuts words into the places that accesses cover. */
#include "check/cells.h"

#include <sys/mman.h>

void *rbi_cell_chunks[RBI_CHUNKS];

static void cut_at(uintptr_t address)
{
    if (address % RBI_WORD == 0)
        return;
    struct rbi_cells *cells = rbi_cells_around(address);
    size_t back = 0;
    while (!(rbi_starts_from(cells, address - back) & 1))
        back++;
    if (!back)
        return;
    const uintptr_t first = address - address % RBI_CUT_ALIKE + address % RBI_WORD;
    for (uintptr_t piece = first; piece < first + RBI_CUT_ALIKE; piece += RBI_WORD)
        *rbi_cell_in(cells, piece) = *rbi_cell_in(cells, piece - back);
    cells->cuts[address % RBI_CHUNK / RBI_CUT_ALIKE] |= 1U << address % RBI_WORD;
}

void rbi_cut_places(uintptr_t start, size_t size)
{
    cut_at(start);
    cut_at(start + size);
}

void rbi_forget_cells(void)
{
    for (size_t i = 0; i < RBI_CHUNKS; i++)
        if (rbi_cell_chunks[i])
            madvise(rbi_cell_chunks[i], sizeof(struct rbi_cells), MADV_DONTNEED);
}
