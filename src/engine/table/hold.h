/* A hold is the record of what one walk reached: it keeps those runs on the device, and says what a
 * copy-out brings back. It lists ranges, not runs, and so costs almost nothing. A range claims the
 * runs born with the hold, or those born before it; a run that fills a gap later, or replaces one
 * that was freed, is younger, and so never mistaken for the hold's. */
#ifndef ROOTBALL_ENGINE_TABLE_HOLD_H
#define ROOTBALL_ENGINE_TABLE_HOLD_H

#include "engine/device.h"

struct rbi_hold {
    struct rbi_hold *older; /* a partial update adds a hold to the chain */
    size_t added_until_merge;
    uint64_t birth;
    uint64_t digest;   /* of what was wanted, to recognise the same again */
    size_t dependants; /* names that borrow from it, now that its own has gone */
    size_t count;
    struct rbi_range claims[]; /* window by window */
};

struct rbi_hold *rbi_hold_create(size_t count, uint64_t birth);

/* Lets go of a chain, and drops the runs that nothing else keeps. If a name borrows from it, the
 * chain stays until the last such name has gone. Cannot fail to release; the status is that of
 * turning the survivors' dangling pointers back into host pointers. */
rootball_status rbi_hold_release(rootball_device *device, struct rbi_hold *hold,
                                 const struct rbi_name *leaving);

/* Frees a chain's memory, for when the table goes too. */
void rbi_hold_destroy(struct rbi_hold *hold);

/* Puts `hold` at the head of a name's chain. */
void rbi_hold_add(rootball_device *device, struct rbi_name *name, struct rbi_hold *hold);

/* Gives the host's pointers back to foreign bytes that are about to lose their last holder. */
rootball_status rbi_restore_foreign(rootball_device *device, const struct rbi_hold *hold,
                                    const struct rbi_name *leaving);

static inline bool rbi_hold_claims(const struct rbi_hold *hold, struct rbi_range claim,
                                   struct rbi_at at)
{
    return rbi_pick_by_birth(claim.pick, rbi_run_extra(at.window, at.index).birth, hold->birth);
}

#define RBI_EACH_CLAIMED_RUN(at, table, hold, claim)                                               \
    RBI_EACH_RUN (at, table, (claim).start, (claim).start + (claim).size)                          \
        if (rbi_hold_claims(hold, claim, at))

bool rbi_hold_has(const struct rbi_table *table, const struct rbi_hold *hold, uintptr_t host);

/* Brings back [start, end) of the name's own bytes, and what its chain carries. */
rootball_status rbi_hold_fetch(rootball_device *device, struct rbi_name *name, uintptr_t start,
                               uintptr_t end, bool takes_named);

#endif
