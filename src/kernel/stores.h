/* How marks become the report that engine/backend.h describes. take_marks.c does this on a GPU,
 * with a thread for each row of a piece, and sim goes through the rows in turn. */
#ifndef ROOTBALL_KERNEL_STORES_H
#define ROOTBALL_KERNEL_STORES_H

#include "engine/backend.h"

enum {
    RBI_ROW_GRAINS = 16, /* as many as one note can count */
    RBI_ROW_BYTES = RBI_ROW_GRAINS * RBI_GRAIN,
    RBI_PIECE_ROWS = RBI_MARKED_PIECE_MAX / RBI_ROW_BYTES
};

/* Places in a report's two lists. */
struct rbi_report_cursor {
    unsigned note, grain;
};

/* From a grain's four marks to a bit for each of its bytes. */
static inline uint16_t rbi_grain_mask(uint32_t marks)
{
    marks = (marks | marks >> 4) & 0x00ff00ff;
    return (uint16_t)(marks | marks >> 8);
}

/* Appends a row's notes, and the numbers of its marked grains; with no lists it only counts. */
__attribute__((always_inline)) static inline struct rbi_report_cursor
rbi_report_row(const uint32_t marks[RBI_ROW_GRAINS], unsigned row, struct rbi_report_cursor at,
               struct rbi_store_note *notes, uint16_t *grains)
{
    unsigned more = 0;
#pragma GCC unroll 1 /* the driver compiles this at a first run */
    for (unsigned i = 0; i < RBI_ROW_GRAINS; i++) {
        if (!marks[i])
            continue;
        const unsigned grain = row * RBI_ROW_GRAINS + i;
        more = i && marks[i] == marks[i - 1] ? more + 1 : 0;
        at.note += !more;
        if (notes) {
            notes[at.note - 1] = rbi_store_note(grain - more, more + 1, rbi_grain_mask(marks[i]));
            grains[at.grain] = (uint16_t)grain;
        }
        at.grain++;
    }
    return at;
}

#endif
