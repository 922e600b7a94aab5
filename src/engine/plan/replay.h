/* A program often updates one structure again and again, and changes only its numbers. A walk then
 * finds what the last one did, at a cost greater than that of the send. So a second update that
 * finds nothing new leaves a replay: the objects whose shapes it ran, the ranges that it sent, and
 * digests of the table and of the shapes' visits. If both digests are the same next time, so is the
 * plan.
 *
 * A shape may read anything, so it is always run again. What a replay saves is the look-ups, the
 * logs and the survey. It needs a program whose frees are seen: one changes the table's digest. */
#ifndef ROOTBALL_ENGINE_PLAN_REPLAY_H
#define ROOTBALL_ENGINE_PLAN_REPLAY_H

#include "engine/plan/plan.h"

/* Notes objects whose shape a walk runs, if its plan wants a replay. */
void rbi_note_objects(struct rbi_plan *plan, struct rbi_scratch *scratch, uintptr_t start,
                      size_t count, size_t size, rootball_shape *shape);

/* For a plan that has been sent, and found just what `footprint` holds. May keep nothing. */
void rbi_keep_replay(const struct rbi_plan *plan, struct rbi_footprint *footprint);

/* Whether a walk for this request would find what the footprint's replay has. If not, that goes. */
bool rbi_can_replay(rootball_device *device, const struct rbi_request *request,
                    struct rbi_footprint *footprint);

rootball_status rbi_send_replay(rootball_device *device, const struct rbi_footprint *footprint);

#endif
