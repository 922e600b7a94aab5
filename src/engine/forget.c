/* Freed memory. `free` can be called under any lock, the driver's too, so it only leaves a note,
 * and the device's next call drops the bytes before it looks at anything else. */
#include "engine/device.h"

/* Notes are dropped early, if the device happens to be idle, once there are this many. */
enum { MANY_NOTES = 4096 };

static void drop(rootball_device *device, uintptr_t start, uintptr_t end)
{
    RBI_EACH_RUN (at, &device->table, start, end) {
        struct rbi_name *name = rbi_run_name(at.window, at.index);
        /* Named bytes stay, but nothing holds them any longer. */
        if (name)
            at.window->extras[at.index] = (struct rbi_run_extra){name, ++device->table.clock, 0};
        else
            rbi_at_run(at)->state |= RBI_RUN_DOOMED;
    }
    rbi_table_sweep_range(device, start, end);
}

void rbi_drop_forgotten(rootball_device *device)
{
    pthread_mutex_lock(&device->forget_lock);
    __typeof__(device->forgotten) notes = device->forgotten;
    memset(&device->forgotten, 0, sizeof device->forgotten);
    device->has_forgotten = false;
    pthread_mutex_unlock(&device->forget_lock);

    /* Programs tend to free in address order, and a window's last run is the cheapest to drop. */
    for (size_t i = notes.count; i--;)
        drop(device, notes.items[i].start, notes.items[i].start + notes.items[i].size);
    RBI_RELEASE(notes);
}

static bool is_near_present(const rootball_device *device, uintptr_t start, size_t size)
{
    for (uintptr_t at = rbi_window_base(start); at < start + size; at += RBI_WINDOW)
        if (rbi_table_window(&device->table, at))
            return true;
    return false;
}

/* The runtime's own small blocks come and go beside the program's data, at every launch. */
static bool is_known_absent(rootball_device *device, struct rbi_extent extent)
{
    if (pthread_mutex_trylock(&device->lock))
        return false;
    struct rbi_at at = {NULL, 0};
    bool absent = !rbi_table_next(&device->table, extent.start, extent.start + extent.size, &at);
    pthread_mutex_unlock(&device->lock);
    return absent;
}

static void leave_note(rootball_device *device, struct rbi_extent extent)
{
    pthread_mutex_lock(&device->forget_lock);
    bool noted = RBI_PUSH(device->forgotten, extent);
    bool many = device->forgotten.count >= MANY_NOTES;
    atomic_store_explicit(&device->has_forgotten, true, memory_order_release);
    pthread_mutex_unlock(&device->forget_lock);
    if (!noted)
        rbi_log(ROOTBALL_SEVERITY_ERROR,
                "the host has no memory left, so %s keeps a copy of freed data", device->name);
    if (many && !pthread_mutex_trylock(&device->lock)) {
        device->call.request = NULL;
        rbi_drop_forgotten(device);
        pthread_mutex_unlock(&device->lock);
    }
}

void rbi_forget(const void *host, size_t size)
{
    const struct rbi_extent extent = {(uintptr_t)host, size};
    for (rootball_device *device = rbi_device_next(NULL); device; device = device->next)
        if (size && is_near_present(device, extent.start, size) && !is_known_absent(device, extent))
            leave_note(device, extent);
}
