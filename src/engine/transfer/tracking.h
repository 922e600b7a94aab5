/* Finds out what the device has stored in tracked bytes; table/marks.h says why.
 *
 * Rootball's own kernels mark their stores. Other code does not: a library that was handed a device
 * address, or a kernel from another compiler. A window whose tracked bytes such code may reach gets
 * a twin, a copy on the host of what the device held when last seen. If an unmarked byte then
 * differs from its twin, its whole slice counts as stored. */
#ifndef ROOTBALL_ENGINE_TRANSFER_TRACKING_H
#define ROOTBALL_ENGINE_TRANSFER_TRACKING_H

#include "engine/table/device.h"
#include "engine/transfer/transfer.h"

/* Before a kernel that marks: gives all tracked bytes their marks on the device, cleared. */
rootball_status rbi_prepare_marks(rootball_device *device);

/* Returns to the pool the marks that nothing uses; with `all`, the table too. No kernel may run. */
rootball_status rbi_trim_marks(rootball_device *device, bool all);

/* Lists a window that has new tracked runs, for rbi_prepare_marks. The list must have room. */
static inline void rbi_start_tracking(rootball_device *device, struct rbi_window *window)
{
    struct rbi_tracking *tracking = &device->tracking;
    RBI_ASSERT(tracking->unprepared.count < tracking->unprepared.capacity);
    if (!window->unprepared)
        tracking->unprepared.items[tracking->unprepared.count++] = window->base;
    window->tracked = window->unprepared = true;
}

/* Makes room in such a list for so many more. */
bool rbi_reserve_window_bases(const struct rbi_table *table, rbi_window_bases *list,
                              size_t windows);

static inline bool rbi_reserve_tracking(rootball_device *device, size_t windows)
{
    return rbi_reserve_window_bases(&device->table, &device->tracking.unprepared, windows);
}

/* Whether no code that does not mark can have written the run since it was placed. */
static inline bool rbi_is_untouched(const rootball_device *device, struct rbi_at at)
{
    return !device->tracking.exposed &&
           rbi_run_extra(at.window, at.index).birth > device->tracking.last_kernel;
}

/* Brings the windows' bitmaps up to date for these bytes, by marks and by twins. */
rootball_status rbi_find_stores(rootball_device *device, uintptr_t start, uintptr_t end);

/* Looks for a store in any tracked bytes, until the program is known to rely on inference. */
rootball_status rbi_settle_reliance(rootball_device *device);

/* Appends the tracked bytes of [start, end) that the device has not stored, or that the host is
 * known to have overwritten since. */
rootball_status rbi_list_unmarked(rootball_device *device, uintptr_t start, uintptr_t end,
                                  rbi_ranges *ranges);

/* Brings back the tracked bytes of [start, end) that it has. */
rootball_status rbi_fetch_marked(rootball_device *device, uintptr_t start, uintptr_t end);

/* The host may have changed these bytes, so the unmarked ones are to be sent again. That waits for
 * rbi_send_stale, so that many structs in one pool have it sent once. */
bool rbi_note_stale(rootball_device *device, struct rbi_extent bytes);
rootball_status rbi_send_stale(rootball_device *device);

/* Gives twins to the windows with tracked bytes in [start, end), or to all, now and later. */
rootball_status rbi_make_twins(rootball_device *device, uintptr_t start, uintptr_t end);
rootball_status rbi_make_all_twins(rootball_device *device);

/* Reads tracked bytes into the twins that their windows have. */
rootball_status rbi_reset_twins(rootball_device *device, uintptr_t start, uintptr_t end);

/* For a pointer that the engine writes to the device outside a transfer. */
static inline void rbi_twin_store(const struct rbi_window *window, uintptr_t where, uintptr_t value)
{
    if (window->twin)
        rbi_store64(window->twin + (uint16_t)where, value);
}

#endif
