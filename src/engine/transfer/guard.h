/* The guard tells whether the device has changed a run, from a hash of what was last transferred.
 * Hashes are taken as late as possible, and not compared while no kernel can have run. */
#ifndef ROOTBALL_ENGINE_TRANSFER_GUARD_H
#define ROOTBALL_ENGINE_TRANSFER_GUARD_H

#include "base/hash.h"
#include "engine/table/table.h"
#include "engine/transfer/transfer.h"

static inline uint64_t rbi_guard_hash(const unsigned char *bytes, size_t size)
{
    uint64_t hash = rbi_hash(bytes, size);
    return hash < RBI_HASH_STATES ? hash + RBI_HASH_STATES : hash;
}

/* Whether no kernel can have run since the run was placed. */
bool rbi_guard_is_untouched(const rootball_device *device, const struct rbi_window *window,
                            size_t run);

/* Call before guarded runs are split, partly written or named, with ranges in address order.
 * Afterwards each run that they overlap is changed, pending or blank. */
rootball_status rbi_guard_disturb(rootball_device *device, const struct rbi_range *ranges,
                                  size_t count);
rootball_status rbi_guard_disturb_bytes(rootball_device *device, uintptr_t start, uintptr_t end);

/* Disturbs these bytes, and makes them whole runs. */
rootball_status rbi_guard_cut(rootball_device *device, uintptr_t start, uintptr_t end);

/* Disturbs the runs that a transfer moves only in part, which no hash can follow. */
rootball_status rbi_guard_before_transfer(rootball_device *device, const struct rbi_item *items,
                                          size_t count);

/* Declares a run unchanged as it is now. Its window must have hashes. */
void rbi_guard_reset(rootball_device *device, struct rbi_at at);

/* Takes the pending hashes. */
rootball_status rbi_guard_settle(rootball_device *device);

#endif
