/* A mark says that the device stored a byte, but not whether the host has overwritten it since. An
 * update of that byte's own structure need not know. But where structures share an allocation, one
 * may mean bytes on the far side of another's pointer, as ghost cells or a view do, or it may not.
 * There the later write must win, whichever structure is updated.
 *
 * So the windows around such a pointer are watched. Each has a baseline: the host's bytes at the
 * first launch after their last transfer. A marked element that differs from it is overwritten. If
 * most of a slice's are, all count as such, since some may have got their old values again. */
#ifndef ROOTBALL_ENGINE_TRANSFER_OVERWRITES_H
#define ROOTBALL_ENGINE_TRANSFER_OVERWRITES_H

#include "engine/transfer/tracking.h"

/* Watches all of these bytes. If kernels may have stored there, their baseline is what the host has
 * now. These four are false if memory is exhausted. */
bool rbi_watch(rootball_device *device, uintptr_t start, uintptr_t end, bool has_stores);

/* For a pointer into a present allocation: watches where its slice meets others. */
bool rbi_watch_pointer(rootball_device *device, uintptr_t anchor, struct rbi_extent allocation);

/* The same for the pointers in a root that was present, and is not walked. */
bool rbi_watch_members(rootball_device *device, const struct rbi_request *root);

/* After a transfer: the baselines of its windows are out of date. */
bool rbi_outdate_baselines(rootball_device *device, enum rbi_transfer_kind kind,
                           const struct rbi_item *items, size_t count);

/* Before rbi_prepare_marks. */
rootball_status rbi_renew_baselines(rootball_device *device);

/* For bytes that are tracked again. What the host wrote while they were named overwrites nothing.
 */
void rbi_reset_baselines(rootball_device *device, uintptr_t start, uintptr_t end);

/* Clears the marks of overwritten bytes, after rbi_find_stores. */
rootball_status rbi_unmark_overwritten(rootball_device *device, uintptr_t start, uintptr_t end);

/* Whether any of these bytes is overwritten. */
rootball_status rbi_find_overwrite(rootball_device *device, uintptr_t start, uintptr_t end,
                                   bool *found);

/* rbi_fetch_marked, but for what the host has overwritten. */
rootball_status rbi_fetch_later_stores(rootball_device *device, uintptr_t start, uintptr_t end);

/* The size of a slice's end, if that alone of what kernels stored in it is not overwritten, and may
 * be ghost cells or follows mostly changed bytes. Else 0. */
rootball_status rbi_find_spared_tail(rootball_device *device, uintptr_t start, uintptr_t end,
                                     size_t *tail);

/* The size of a slice's start, if that is overwritten, and as much of what follows is not, though
 * kernels have stored there. Else 0. */
rootball_status rbi_find_overwritten_head(rootball_device *device, uintptr_t start, uintptr_t end,
                                          size_t *head);

/* Around a deep fetch: takes the marks off what is overwritten in other structures' slices, and
 * puts them back. The second frees the list, and is false if memory is exhausted. */
rootball_status rbi_withhold_overwritten(rootball_device *device, const struct rbi_item *items,
                                         size_t count, rbi_ranges *withheld);
bool rbi_restore_withheld(rootball_device *device, rbi_ranges *withheld);

#endif
