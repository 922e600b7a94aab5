/* A deep copy that is written by hand names millions of small blocks, one in each request. Such a
 * block is lone: it has no pointers, or only ones that the program attaches itself. There is
 * nothing to follow or merge, and planning would take four times as long as all the rest of its
 * entry. It is put in the table directly, as a plan would have put it, but needs no footprint. */
#ifndef ROOTBALL_ENGINE_PLAN_LONE_H
#define ROOTBALL_ENGINE_PLAN_LONE_H

#include "engine/table/device.h"

enum { RBI_LONE_SLOTS = 64 };

struct rbi_lone_block {
    uint64_t by_hand; /* the members that its slots are */
    size_t slot_count;
    uint16_t slots[RBI_LONE_SLOTS]; /* position plus kind, in order */
};

/* For a request whose bytes are all absent. If they are a lone block, describes it. */
bool rbi_is_lone_block(rootball_device *device, const struct rbi_request *request,
                       struct rbi_lone_block *block);

/* Makes the block's run, with a new entry on it, and sends nothing. A failure changes nothing. */
rootball_status rbi_place_lone_block(rootball_device *device, const struct rbi_request *request,
                                     const struct rbi_lone_block *block, struct rbi_at *at);

#endif
