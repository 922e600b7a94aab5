/* Tells the observers what the engine does. */
#ifndef ROOTBALL_ENGINE_TABLE_ANNOUNCE_H
#define ROOTBALL_ENGINE_TABLE_ANNOUNCE_H

#include "engine/table/device.h"

void rbi_announce(rootball_device *device, struct rbi_bytes bytes);
void rbi_announce_run(rootball_device *device, enum rbi_byte_event event, struct rbi_at at);

extern atomic_uint rbi_observer_count;

/* The three below are only for when this is true. */
static inline bool rbi_is_observed(void)
{
    return atomic_load_explicit(&rbi_observer_count, memory_order_acquire);
}

/* Sets each flag if some observer needs that. */
void rbi_observers_needs(bool *bytes, bool *digests);

void rbi_observers_start(rootball_device *device, const struct rbi_request *request,
                         struct rbi_outcome *outcome);
void rbi_observers_finish(rootball_device *device, const struct rbi_request *request,
                          struct rbi_outcome *outcome);

#endif
