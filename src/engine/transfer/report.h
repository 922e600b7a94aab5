/* The back end reports on kernels' stores a portion at a time; engine/backend.h has the form. */
#ifndef ROOTBALL_ENGINE_TRANSFER_REPORT_H
#define ROOTBALL_ENGINE_TRANSFER_REPORT_H

#include "engine/transfer/stage.h"

/* A part of a placement that is small enough for one report, and lies in one granule. */
struct rbi_portion {
    struct rbi_placement *placement;
    struct rbi_window *window;
    const struct rbi_item *item; /* of the transfer that asks; NULL if marks are only cleared */
    uintptr_t low;
    uint32_t size;
    uint32_t room; /* for its report; afterwards, 0 or the room that it would have needed */
    bool with_bytes;
};

typedef RBI_VECTOR(struct rbi_portion) rbi_portions;

/* take.c: appends those of a placement that has marks. False if memory is exhausted. */
bool rbi_add_portions(rbi_portions *portions, struct rbi_placement *placement,
                      const struct rbi_item *item, bool with_bytes);

/* take.c: clears their marks, whatever those were. */
rootball_status rbi_clear_marks(rootball_device *device, rbi_portions *portions);

/* take.c: takes the marks of a transfer's windows from the device. In a fetch, most of the stored
 * bytes come with them and are written; the other marks are kept in their windows. */
rootball_status rbi_take_marks(struct rbi_transfer_state *moving);

/* report.c: for a thread that has the portion's window to itself. */
void rbi_read_report(struct rbi_transfer_state *moving, struct rbi_mover *mover,
                     const struct rbi_portion *portion, struct rbi_marked_piece piece,
                     uintptr_t report);

#endif
