/* A deep copy that is written by hand names millions of small plain blocks, one in each request.
 * Such a lone block has nothing to walk or merge, and planning would take four times as long as
 * all the rest of its entry. It is put in the table directly, as a plan would have put it. */
#ifndef ROOTBALL_ENGINE_PLAN_LONE_H
#define ROOTBALL_ENGINE_PLAN_LONE_H

#include "engine/table/device.h"

/* For a request whose bytes are all absent. */
bool rbi_is_lone_block(const rootball_device *device, const struct rbi_request *request);

/* Makes the block's run, with a new entry on it, and sends nothing. A failure changes nothing. */
rootball_status rbi_place_lone_block(rootball_device *device, const struct rbi_request *request,
                                     struct rbi_at *at);

#endif
