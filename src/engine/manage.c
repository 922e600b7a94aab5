/* rootball.h's functions on a device as a whole. */
#include "engine/table/hold.h"

const char *rootball_device_name(const rootball_device *device)
{
    return device ? device->name : "no device";
}

const char *rootball_device_description(const rootball_device *device)
{
    return device ? device->description : "no device";
}

static void drop_everything(rootball_device *device)
{
    struct rbi_table *table = &device->table;
    while (table->names) {
        struct rbi_name *name = table->names;
        if (name->published)
            device->backend->withdraw(device->self, name->request.host);
        rbi_hold_destroy(name->hold);
        if (name->patron && !--name->patron->dependants)
            rbi_hold_destroy(name->patron);
        rbi_name_destroy(table, name);
    }
    while (table->windows)
        rbi_table_drop_window(device, table->windows);
    RBI_RELEASE(device->empty_roots);
    RBI_RELEASE(device->guard.pending);
}

rootball_status rootball_reset(rootball_device *device)
{
    rootball_status status = rbi_check_device(device);
    if (status)
        return rbi_conclude(status, NULL);
    rbi_lock(device, NULL);
    if (!(status = rbi_bind(device))) {
        /* A device that has failed still lets go of everything. */
        if (device->backend->wait)
            status = device->backend->wait(device->self, RBI_WAIT_EVERYTHING);
        rbi_backlog_close(device);
        rbi_ahead_close(&device->ahead);
        drop_everything(device);
        rbi_give_back_released(device, 0);
        rbi_stream_close(device);
        device->guard.exposed = false;
    }
    return rbi_conclude(rbi_unlock(device, status), NULL);
}

rootball_status rootball_trim(rootball_device *device)
{
    rootball_status status = rbi_check_device(device);
    if (status)
        return rbi_conclude(status, NULL);
    rbi_lock(device, NULL);
    if (!(status = rbi_bind(device)))
        rbi_give_back_released(device, 0);
    rbi_walk_trim(device);
    rbi_memory_trim();
    return rbi_conclude(rbi_unlock(device, status), NULL);
}

static uint64_t present_bytes(const struct rbi_table *table)
{
    uint64_t bytes = 0;
    for (const struct rbi_window *window = table->windows; window; window = window->next)
        for (size_t i = 0; i < window->run_count; i++)
            bytes += window->runs[i].last + 1U - window->runs[i].start;
    return bytes;
}

static uint64_t statistic(const rootball_device *device, rootball_statistic which)
{
    switch (which) {
    case ROOTBALL_STAT_NAMED_ENTRIES:
        return device->table.name_count;
    case ROOTBALL_STAT_PRESENT_BYTES:
        return present_bytes(&device->table);
    case ROOTBALL_STAT_DEVICE_BYTES:
        return device->pool.held;
    case ROOTBALL_STAT_BOOKKEEPING_BYTES:
        return rbi_memory_in_use();
    default:
        return (unsigned)which <= ROOTBALL_STAT_TRANSFERS ? device->totals[which] : 0;
    }
}

uint64_t rootball_stat(rootball_device *device, rootball_statistic which)
{
    if (rbi_conclude(rbi_check_device(device), NULL))
        return 0;
    rbi_lock(device, NULL);
    uint64_t value = statistic(device, which);
    rbi_unlock(device, ROOTBALL_OK);
    return value;
}
