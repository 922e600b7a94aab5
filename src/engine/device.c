/* Devices live as long as the process, in a list that only grows. One lock covers each. */
#include "engine/device.h"
#include "base/settings.h"

#include <stdio.h>

static _Atomic(rootball_device *) devices;
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;

/* A fork waits for calls to end, so that the child finds every table whole and unlocked. */
static void before_fork(void)
{
    pthread_mutex_lock(&list_lock);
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
    }
    pthread_mutex_unlock(&list_lock);
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork);
}

rootball_device *rbi_device_create(const struct rbi_backend *backend, void *self, const char *name,
                                   const char *description)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);

    rootball_device *device = rbi_alloc_sparse(sizeof *device);
    if (!device) {
        rbi_fail_host_memory();
        return NULL;
    }
    device->backend = backend;
    device->self = self;
    (void)snprintf(device->name, sizeof device->name, "%s", name);
    (void)snprintf(device->description, sizeof device->description, "%s", description);
    pthread_mutex_init(&device->lock, NULL);
    pthread_mutex_init(&device->forget_lock, NULL);
    pthread_mutex_init(&device->pool.index_lock, NULL);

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

rootball_status rbi_bind(rootball_device *device)
{
    if (device->call.bound || !device->backend->bind)
        return ROOTBALL_OK;
    rootball_status status = device->backend->bind(device->self);
    device->call.bound = !status;
    return status;
}

void rbi_lock(rootball_device *device, const struct rbi_request *request)
{
    pthread_mutex_lock(&device->lock);
    device->call = (struct rbi_call){.released = device->call.released};
    rbi_observers_needs(&device->call.watched, &device->call.digested);
    if (atomic_load_explicit(&device->has_forgotten, memory_order_acquire))
        rbi_drop_forgotten(device);
    device->call.request = request;
}

void rbi_give_back_released(rootball_device *device, size_t keep)
{
    while (device->call.released) {
        struct rbi_placement *placement = device->call.released;
        device->call.released = placement->next;
        rbi_pool_give(device, placement);
    }
    rbi_pool_trim(device, keep);
}

rootball_status rbi_unlock(rootball_device *device, rootball_status status)
{
    if (device->guard.exposed && device->guard.pending.count && !status)
        status = rbi_guard_settle(device);
    if (device->call.released)
        rbi_give_back_released(device, rbi_setting_number(RBI_SETTING_POOL));
    if (device->call.bound && device->backend->unbind)
        device->backend->unbind(device->self);
    pthread_mutex_unlock(&device->lock);
    return status;
}
