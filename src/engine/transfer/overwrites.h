/* What baselines tell. An element that a kernel has stored is *overwritten* if it differs from its
 * baseline. If most of a slice's are, all count as such, since some may have got their old values
 * again.
 *
 * The later write wins: an overwritten element is sent like an unmarked one, and does not come
 * back. The exception is a fetch that the program has requested, of slices that only its root has.
 * There the host may only have used its copy as scratch, before the kernel. */
#ifndef ROOTBALL_ENGINE_TRANSFER_OVERWRITES_H
#define ROOTBALL_ENGINE_TRANSFER_OVERWRITES_H

#include "engine/transfer/tracking.h"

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

/* Whether the host has written a slice as it would a boundary, a tile or one component, and has
 * left much of what kernels stored there. */
rootball_status rbi_find_overwritten_view(rootball_device *device, uintptr_t start, uintptr_t end,
                                          bool *found);

/* Around a fetch: takes the marks off the elements that must not come back, and puts them back. The
 * second frees the list, and is false if memory is exhausted. */
rootball_status rbi_withhold_overwritten(rootball_device *device,
                                         const struct rbi_transfer *transfer,
                                         const struct rbi_item *items, size_t count,
                                         rbi_ranges *withheld);
bool rbi_restore_withheld(rootball_device *device, rbi_ranges *withheld);

#endif
