/* Keeps threads from taking data away under each other's kernels.
 *
 * A compute construct makes many calls, and ends up with device addresses, some of them for bytes
 * that it has no count on. So from its first look at the table until its launch has begun, it has
 * the device exclusively: other threads' verbs wait. From then on they go ahead, but one that finds
 * that it must move bytes, or release some that a kernel may use without a count, starts again when
 * the other threads' kernels have finished. */
#include "engine/verb.h"

#include <time.h>

static _Thread_local unsigned own_launches;

static const char several_threads;

static void pause_a_little(unsigned *spins)
{
    if (!rbi_spin(spins))
        nanosleep(&(struct timespec){0, 50000}, NULL);
}

/* ---- Exclusive use ---- */

bool rbi_is_exclusive(const rootball_device *device)
{
    return atomic_load_explicit(&device->exclusion.owner, memory_order_relaxed) ==
           rbi_this_thread();
}

/* The device's lock orders the owner's store before any verb that could matter to it. */
void rbi_begin_exclusive(rootball_device *device)
{
    struct rbi_exclusion *exclusion = &device->exclusion;
    if (!rbi_is_exclusive(device)) {
        pthread_mutex_lock(&exclusion->lock);
        atomic_store_explicit(&exclusion->owner, rbi_this_thread(), memory_order_relaxed);
    }
    exclusion->depth++;
}

void rbi_end_exclusive(rootball_device *device)
{
    struct rbi_exclusion *exclusion = &device->exclusion;
    if (!rbi_is_exclusive(device) || --exclusion->depth)
        return;
    atomic_store_explicit(&exclusion->owner, NULL, memory_order_relaxed);
    pthread_mutex_unlock(&exclusion->lock);
}

void rbi_abandon_exclusive(void)
{
    for (rootball_device *device = rbi_device_next(NULL); device; device = device->next)
        while (rbi_is_exclusive(device))
            rbi_end_exclusive(device);
}

/* ---- Other threads' kernels ---- */

void rbi_count_launch(rootball_device *device)
{
    device->tracking.launching++;
    own_launches++;
}

void rbi_end_launch(rootball_device *device, bool finished)
{
    if (finished) {
        rbi_after_kernel(device);
    } else {
        const void *nobody = NULL;
        device->tracking.queued = true;
        if (device->exclusion.queuer != rbi_this_thread() &&
            !atomic_compare_exchange_strong(&device->exclusion.queuer, &nobody, rbi_this_thread()))
            device->exclusion.queuer = &several_threads;
    }
    own_launches--;
    device->tracking.launching--;
}

bool rbi_is_in_launch(void)
{
    return own_launches;
}

rootball_status rbi_wait_until_alone(rootball_device *device)
{
    for (unsigned spins = 0; rbi_others_are_in_launch(device);)
        pause_a_little(&spins);
    rbi_lock(device, NULL);
    const rootball_status status =
        rbi_others_have_queued(device) ? rbi_wait_for_device(device) : ROOTBALL_OK;
    device->exclusion.queuer = rbi_others_have_queued(device) ? NULL : device->exclusion.queuer;
    return rbi_unlock(device, status);
}

void rbi_note_uncounted_use(rootball_device *device, struct rbi_found found)
{
    if (found.entry)
        found.entry->has_uncounted_use = true;
    if (found.presence != RBI_NAMED)
        device->exclusion.has_uncounted_use = true;
}

bool rbi_must_release_alone(rootball_device *device, const struct rbi_entry *entry)
{
    return (entry->has_uncounted_use ||
            (device->exclusion.has_uncounted_use && (entry->footprint || entry->lender))) &&
           rbi_must_be_alone(device);
}

/* ---- Kernels that may store in the same tracked bytes ---- */

void rbi_lock_idle(rootball_device *device, const struct rbi_request *request)
{
    rbi_lock(device, request);
    if (!rbi_others_are_launching(device))
        return;
    device->tracking.waiting++;
    for (unsigned spins = 0; rbi_others_are_launching(device); rbi_lock(device, request)) {
        rbi_unlock(device, ROOTBALL_OK);
        while (device->tracking.launching)
            pause_a_little(&spins);
    }
    device->tracking.waiting--;
}

void rbi_lock_for_kernel(rootball_device *device)
{
    for (unsigned spins = 0; device->tracking.waiting && !own_launches;)
        pause_a_little(&spins);
    rbi_lock(device, NULL);
    if (device->tracking.stale.count && rbi_others_are_launching(device)) {
        rbi_unlock(device, ROOTBALL_OK);
        rbi_lock_idle(device, NULL);
    }
}
