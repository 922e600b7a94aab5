/* Tells the observers what the engine does. With none, each of these costs one load. */
#ifndef ROOTBALL_ENGINE_TABLE_ANNOUNCE_H
#define ROOTBALL_ENGINE_TABLE_ANNOUNCE_H

#include "engine/table/device.h"

void rbi_announce(rootball_device *device, struct rbi_bytes bytes);
void rbi_announce_run(rootball_device *device, enum rbi_byte_event event, struct rbi_at at);

/* Sets each flag if some observer needs that. */
void rbi_observers_needs(bool *bytes, bool *digests);

void rbi_observers_start(rootball_device *device, const struct rbi_request *request,
                         struct rbi_outcome *outcome);
void rbi_observers_finish(rootball_device *device, const struct rbi_request *request,
                          struct rbi_outcome *outcome);

#endif
