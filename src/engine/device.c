/* Devices live as long as the process, in a list that only grows. One lock covers each. */
#include "base/settings.h"
#include "engine/linked.h"
#include "engine/transfer/overwrites.h"

#include <stdio.h>
#include <time.h>

static _Atomic(rootball_device *) devices;
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;

/* A fork waits for calls to end, so that the child finds every table whole and unlocked. */
static void before_fork(void)
{
    pthread_mutex_lock(&list_lock);
    for (rootball_device *device = devices; device; device = device->next)
        rbi_begin_exclusive(device);
    for (rootball_device *device = devices; device; device = device->next)
        pthread_mutex_lock(&device->lock);
    for (rootball_device *device = devices; device; device = device->next)
        pthread_mutex_lock(&device->forget_lock);
}

static void after_fork(void)
{
    for (rootball_device *device = devices; device; device = device->next) {
        pthread_mutex_unlock(&device->forget_lock);
        pthread_mutex_unlock(&device->lock);
        rbi_end_exclusive(device);
    }
    pthread_mutex_unlock(&list_lock);
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork);
}

/* Deferred writes may be meant for idle memory, and the read cache may hold a copy of it. */
static rootball_status before_release(rootball_device *device)
{
    rbi_read_cache_drop(&device->bus->read_cache, 0, SIZE_MAX);
    return rbi_deferred_flush(device);
}

struct device_memory {
    rootball_device device;
    struct rbi_bus bus;
};

rootball_device *rbi_device_create(const struct rbi_backend *backend, void *self, const char *name,
                                   const char *description)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);

    struct device_memory *memory = rbi_alloc_sparse(sizeof *memory);
    if (!memory) {
        rbi_fail_host_memory();
        return NULL;
    }
    rootball_device *device = &memory->device;
    device->bus = &memory->bus;
    device->pool.before_release = before_release;
    device->backend = backend;
    device->self = self;
    (void)snprintf(device->name, sizeof device->name, "%s", name);
    (void)snprintf(device->description, sizeof device->description, "%s", description);
    pthread_mutex_init(&device->lock, NULL);
    pthread_mutex_init(&device->exclusion.lock, NULL);
    pthread_mutex_init(&device->forget_lock, NULL);
    pthread_mutex_init(&device->pool.index_lock, NULL);
    pthread_mutex_init(&device->table.known.lock, NULL);

    pthread_mutex_lock(&list_lock);
    _Atomic(rootball_device *) *end = &devices;
    while (*end)
        end = &(*end)->next;
    *end = device;
    pthread_mutex_unlock(&list_lock);
    return device;
}

const struct rbi_backend *rbi_device_backend(const rootball_device *device, void **self)
{
    if (self)
        *self = device->self;
    return device->backend;
}

rootball_device *rbi_device_next(const rootball_device *device)
{
    return device ? device->next : devices;
}

/* ---- Freed memory ----
 *
 * `free` can be called under any lock, the driver's too, so it only leaves a note, and the device's
 * next call drops the bytes before it looks at anything else. */

/* Notes are dropped early, if the device happens to be idle, once there are this many. */
enum { MANY_NOTES = 4096 };

/* What lies beside the bytes stays, as the rest of a block that realloc has shrunk. */
static void cut_at(struct rbi_table *table, uintptr_t host)
{
    if (!rbi_table_entry(table, host) && !rbi_table_cut(table, host))
        rbi_log(
            ROOTBALL_SEVERITY_ERROR,
            "the host has no memory left, so the device loses data that lay beside freed bytes");
}

/* Whether the bytes came as a later part of a block. Were they dropped, a pointer to them would
 * pass for that block's end. So a variable's stay, for the next one there; see unnamed_locals.c. */
static bool continues_block(const struct rbi_table *table, uintptr_t start)
{
    struct rbi_at at;
    return rbi_table_run(table, start, &at) && rbi_run_is_tracked(at.window, at.index) &&
           (rbi_at_start(at) < start || (rbi_at_run(at)->state & RBI_RUN_JOINED));
}

static void drop(rootball_device *device, struct rbi_forgotten note)
{
    const uintptr_t start = note.bytes.start, end = start + note.bytes.size;
    if (note.is_variable && continues_block(&device->table, start))
        return;
    cut_at(&device->table, start);
    cut_at(&device->table, end);
    RBI_EACH_RUN (at, &device->table, start, end) {
        struct rbi_entry *entry = rbi_run_entry(at.window, at.index);
        /* Named bytes stay, but nothing holds them any longer. */
        if (entry) {
            entry->is_freed = true;
            device->table.has_freed_holder |= entry->footprint != NULL;
            entry->is_watched = false;
            rbi_unlink(&device->table, entry);
            at.window->extras[at.index] = (struct rbi_run_extra){entry, ++device->table.clock, 0};
        } else {
            rbi_at_run(at)->state |= RBI_RUN_DOOMED;
        }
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
        drop(device, notes.items[i]);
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

static void leave_note(rootball_device *device, struct rbi_forgotten note)
{
    pthread_mutex_lock(&device->forget_lock);
    bool noted = RBI_PUSH(device->forgotten, note);
    bool many = device->forgotten.count >= MANY_NOTES;
    device->has_forgotten = true;
    pthread_mutex_unlock(&device->forget_lock);
    for (unsigned spins = 0; device->host_readers;)
        rbi_spin(&spins);
    if (!noted)
        rbi_log(ROOTBALL_SEVERITY_ERROR,
                "the host has no memory left, so %s keeps a copy of freed data", device->name);
    if (many && !pthread_mutex_trylock(&device->lock)) {
        device->call.request = NULL;
        rbi_drop_forgotten(device);
        pthread_mutex_unlock(&device->lock);
    }
}

static void forget(struct rbi_forgotten note)
{
    const struct rbi_extent bytes = note.bytes;
    for (rootball_device *device = rbi_device_next(NULL); device; device = device->next)
        if (bytes.size && is_near_present(device, bytes.start, bytes.size) &&
            !is_known_absent(device, bytes))
            leave_note(device, note);
}

void rbi_forget(const void *host, size_t size)
{
    forget((struct rbi_forgotten){{(uintptr_t)host, size}, false});
}

void rbi_forget_variable(struct rbi_extent bytes)
{
    forget((struct rbi_forgotten){bytes, true});
}

static rootball_status bring_home(rootball_device *device, uintptr_t start, uintptr_t end)
{
    struct rbi_at at = {NULL, 0};
    rbi_lock_idle(device, NULL);
    rootball_status status = ROOTBALL_OK;
    if (rbi_table_next(&device->table, start, end, &at) &&
        (device->tracking.queued || device->tracking.exposed))
        status = rbi_wait_for_device(device);
    return rbi_unlock(device, status ? status : rbi_fetch_later_stores(device, start, end));
}

static bool is_in_call(void)
{
    for (rootball_device *device = rbi_device_next(NULL); device; device = device->next)
        if (atomic_load_explicit(&device->caller, memory_order_relaxed) == rbi_this_thread())
            return true;
    return false;
}

/* The driver may call realloc while the engine waits for it, so the lock is not taken for granted.
 */
bool rbi_before_move(const void *host, size_t size)
{
    enum { TRIES = 25 };
    const uintptr_t start = (uintptr_t)host;
    bool any = false;
    for (rootball_device *device = rbi_device_next(NULL); device; device = device->next) {
        if (!size || !is_near_present(device, start, size) ||
            is_known_absent(device, (struct rbi_extent){start, size}))
            continue;
        any = true;
        for (int tries = is_in_call() ? 0 : TRIES; tries; tries--) {
            if (rbi_table_is_free(device)) {
                rbi_conclude(bring_home(device, start, start + size), NULL);
                break;
            }
        }
    }
    return any;
}

void rbi_before_hiding(const void *host, size_t size)
{
    for (rootball_device *device = rbi_device_next(NULL); device; device = device->next) {
        if (!is_near_present(device, (uintptr_t)host, size) || is_in_call() ||
            !rbi_table_is_free(device))
            continue;
        rbi_lock(device, NULL);
        rbi_conclude(rbi_unlock(device, rbi_flush_and_renew(device)), NULL);
    }
}

/* ---- The frame of a call ---- */

void rbi_lock(rootball_device *device, const struct rbi_request *request)
{
    pthread_mutex_lock(&device->lock);
    atomic_store_explicit(&device->caller, rbi_this_thread(), memory_order_relaxed);
    device->call = (struct rbi_call){.released = device->call.released};
    if (rbi_is_observed())
        rbi_observers_needs(&device->call.watched, &device->call.digested);
    if (atomic_load_explicit(&device->has_forgotten, memory_order_acquire))
        rbi_drop_forgotten(device);
    device->call.request = request;
}

rootball_status rbi_unlock(rootball_device *device, rootball_status status)
{
    if (!status && (device->tracking.exposed || device->call.watched) &&
        !rbi_others_are_launching(device))
        status = rbi_send_stale(device);
    if (!device->table.entry_count)
        device->tracking.shared = device->exclusion.has_uncounted_use = false;
    if (device->call.released)
        rbi_give_back_released(device, rbi_setting_number(RBI_SETTING_POOL));
    if (device->call.bound && device->backend->unbind)
        device->backend->unbind(device->self);
    atomic_store_explicit(&device->caller, NULL, memory_order_relaxed);
    pthread_mutex_unlock(&device->lock);
    return status;
}

bool rbi_table_is_free(rootball_device *device)
{
    enum { SECOND = 1000000000, PATIENCE = SECOND / 5 };
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_sec += (end.tv_nsec + PATIENCE) / SECOND;
    end.tv_nsec = (end.tv_nsec + PATIENCE) % SECOND;
    return pthread_mutex_timedlock(&device->lock, &end) == 0 &&
           pthread_mutex_unlock(&device->lock) == 0;
}
