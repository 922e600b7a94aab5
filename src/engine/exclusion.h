/* What the verbs ask about other threads' kernels; exclusion.c has the idea. Every verb asks, so
 * the answer for a single thread takes no call. */
#ifndef ROOTBALL_ENGINE_EXCLUSION_H
#define ROOTBALL_ENGINE_EXCLUSION_H

#include "engine/table/device.h"

/* Whether this thread has the device exclusively; whether another has. */
bool rbi_is_exclusive(const rootball_device *device);

static inline bool rbi_is_excluded(const rootball_device *device)
{
    const void *owner = atomic_load_explicit(&device->exclusion.owner, memory_order_relaxed);
    return owner && owner != rbi_this_thread();
}

/* Under the lock. rbi_end_launch undoes it. */
void rbi_count_launch(rootball_device *device);

/* Whether this thread is between those two. */
bool rbi_is_in_launch(void);

static inline bool rbi_others_are_in_launch(const rootball_device *device)
{
    return device->tracking.launching && !rbi_is_in_launch();
}

static inline bool rbi_others_have_queued(const rootball_device *device)
{
    const void *queuer = device->exclusion.queuer;
    return queuer && queuer != rbi_this_thread();
}

/* Whether other threads' kernels may be under way. A launch says that it has queued its kernel
 * before it ends, hence the order. */
static inline bool rbi_has_company(const rootball_device *device)
{
    return rbi_others_are_in_launch(device) || rbi_others_have_queued(device);
}

/* Call it exclusive and unlocked. */
rootball_status rbi_wait_until_alone(rootball_device *device);

/* A construct was told where these bytes are, and nothing was counted. */
void rbi_note_uncounted_use(rootball_device *device, struct rbi_found found);

/* As rbi_must_be_alone, before releasing the entry or what it holds. */
bool rbi_must_release_alone(rootball_device *device, const struct rbi_entry *entry);

/* Whether another thread is launching a kernel that may store in shared bytes. */
static inline bool rbi_others_are_launching(const rootball_device *device)
{
    return device->tracking.shared && rbi_others_are_in_launch(device);
}

/* rbi_lock, at a moment when none is; and the rbi_lock of such a launch. */
void rbi_lock_idle(rootball_device *device, const struct rbi_request *request);
void rbi_lock_for_kernel(rootball_device *device);

#endif
