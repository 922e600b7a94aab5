/* A mark says that the device stored a byte, but not whether the host has overwritten it since. It
 * may have, in data that it takes for absent: a buffer that it has taken out of a struct, or its
 * own part of a pool. Nothing announces the host's writes, so they are found by comparing.
 *
 * A tracked byte's baseline is the host's value at the first launch after the byte last moved. All
 * have one, but for those that came for a single compute construct, in which the host does nothing.
 *
 * Kernels mark nothing in a named entry until it is linked, and then it all counts as stored; see
 * linked.h. So an entry that may come to be linked is *watched*. Its baseline is what last moved.
 */
#ifndef ROOTBALL_ENGINE_TRANSFER_BASELINES_H
#define ROOTBALL_ENGINE_TRANSFER_BASELINES_H

#include "engine/table/baseline.h"
#include "engine/table/device.h"
#include "engine/transfer/transfer.h"

/* These three are false if memory is exhausted. */

/* Gives a window a baseline: at the next launch, or now if kernels may have stored in it, as they
 * cannot have in one that `is_fresh`. */
bool rbi_watch_window(rootball_device *device, struct rbi_window *window, bool is_fresh);

/* For bytes that have had no baseline so far. With `now`, it does not wait for a launch. */
bool rbi_watch(rootball_device *device, uintptr_t start, uintptr_t end, bool now);

/* After a transfer, which has called rbi_baseline_outdate for what it moved. */
bool rbi_note_moved(rootball_device *device, const struct rbi_item *items, size_t count);

/* Before code runs on the device. Stops early, with windows still listed, if the program frees
 * anything meanwhile, since that must not be read. */
rootball_status rbi_renew_baselines(rootball_device *device);

#endif
