/* rootball.h's functions, as requests to the engine. */
#include "engine/audit.h"
#include "engine/plan/plan.h"
#include "engine/table/footprint.h"
#include "engine/verb.h"

rootball_status rbi_check_device(const rootball_device *device)
{
    if (device)
        return ROOTBALL_OK;
    if (rootball_last_status() == ROOTBALL_ERROR_NO_DEVICE &&
        !strstr(rootball_last_error(), "is NULL"))
        return rbi_fail(ROOTBALL_ERROR_NO_DEVICE, "the device is NULL: %s", rootball_last_error());
    return rbi_fail(ROOTBALL_ERROR_NO_DEVICE,
                    "the device is NULL\n  fix: check what rootball_open returns");
}

struct rbi_request rbi_library_request(ROOTBALL_ROOT_PARAMETERS_)
{
    return (struct rbi_request){.host = root,
                                .count = count,
                                .size = size,
                                .shape = shape,
                                .flags = flags & ROOTBALL_FLAG_CONST_ ? RBI_READ_ONLY : 0,
                                .origin = {text, file, line}};
}

/* An empty root has no bytes to name, but its exit must still find it. */
static rootball_status enter_empty(rootball_device *device, const void *root)
{
    rbi_lock(device, NULL);
    return rbi_unlock(device,
                      RBI_PUSH(device->empty_roots, root) ? ROOTBALL_OK : rbi_fail_host_memory());
}

static bool exit_empty(rootball_device *device, const void *root)
{
    rbi_lock(device, NULL);
    size_t i = device->empty_roots.count;
    while (i && device->empty_roots.items[i - 1] != root)
        i--;
    if (i)
        device->empty_roots.items[i - 1] = device->empty_roots.items[--device->empty_roots.count];
    rbi_unlock(device, ROOTBALL_OK);
    return i;
}

void *rootball_enter_(rootball_device *device, int verb, ROOTBALL_ROOT_PARAMETERS_)
{
    /* Not null, so not a failure; and in a page that is never mapped. */
    enum { NOWHERE = 256 };
    struct rbi_request request =
        rbi_library_request(root, count, size, flags, shape, text, file, line);
    request.flags |= RBI_HAND_OUT | (verb == ROOTBALL_VERB_COPY_ ? RBI_COPY : 0);
    struct rbi_entered entered = {.address = NOWHERE};
    rootball_status status = rbi_check_device(device);
    if (!status)
        status = count && size ? rbi_enter(device, &request, &entered) : enter_empty(device, root);
    return rbi_conclude(status, &request.origin) ? NULL : (void *)entered.address;
}

rootball_status rootball_exit_(rootball_device *device, int verb, const void *root,
                               const char *text, const char *file, int line)
{
    struct rbi_request request = rbi_library_request(root, 0, 1, 0, NULL, text, file, line);
    request.flags |= verb == ROOTBALL_VERB_COPY_ ? RBI_COPY : 0;
    rootball_status status = rbi_check_device(device);
    if (!status && !exit_empty(device, root))
        status = rbi_exit(device, &request);
    return rbi_conclude(status, &request.origin);
}

rootball_status rootball_update_(rootball_device *device, int verb, ROOTBALL_ROOT_PARAMETERS_)
{
    struct rbi_request request =
        rbi_library_request(root, count, size, flags, shape, text, file, line);
    request.flags |= verb == ROOTBALL_VERB_BARE_ ? RBI_LINKS_ONLY : 0;
    rootball_status status = rbi_check_device(device);
    if (!status)
        status =
            rbi_update(device, &request, verb == ROOTBALL_VERB_SELF_ ? RBI_TO_HOST : RBI_TO_DEVICE);
    return rbi_conclude(status, &request.origin);
}

rootball_status rootball_verify_(rootball_device *device, ROOTBALL_ROOT_PARAMETERS_)
{
    struct rbi_request request =
        rbi_library_request(root, count, size, flags, shape, text, file, line);
    rootball_status status = rbi_check_device(device);
    return rbi_conclude(status ? status : rbi_verify(device, &request), &request.origin);
}

/* Our table first, then the other runtime's. */
static uintptr_t look_up(rootball_device *device, const void *host, size_t size, unsigned flags)
{
    uintptr_t address = 0;
    if (rbi_conclude(rbi_check_device(device), NULL) || !host ||
        rbi_find(device, host, size, flags, &address) != RBI_ABSENT)
        return address;
    rbi_lock(device, NULL);
    rbi_conclude(rbi_unlock(device, rbi_find_foreign(device, (uintptr_t)host, size, &address)),
                 NULL);
    return address;
}

int rootball_is_present(rootball_device *device, const void *host, size_t size)
{
    if (look_up(device, host, size + !size, 0))
        return 1;
    if (!device || ((uintptr_t)host | size) >> RBI_ADDRESS_BITS)
        return 0;
    /* Neighbours on the host need not be neighbours on the device. */
    uintptr_t covered = (uintptr_t)host, end = covered + size + !size;
    rbi_lock(device, NULL);
    RBI_EACH_RUN (at, &device->table, (uintptr_t)host, end)
        covered = rbi_at_start(at) <= covered ? rbi_at_end(at) : covered;
    rbi_unlock(device, ROOTBALL_OK);
    return covered >= end;
}

void *rootball_device_address(rootball_device *device, const void *host)
{
    return (void *)look_up(device, host, 0, RBI_HAND_OUT);
}

void *rootball_host_address(rootball_device *device, const void *on_device)
{
    return rbi_conclude(rbi_check_device(device), NULL)
               ? NULL
               : (void *)rbi_find_host(device, (uintptr_t)on_device);
}

/* ---- A device as a whole ---- */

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
    while (table->entries) {
        struct rbi_entry *entry = table->entries;
        if (entry->published)
            device->backend->withdraw(device->self, entry->request.host);
        rbi_footprint_abandon(table, entry->footprint);
        if (entry->lender && !--entry->lender->dependants)
            rbi_footprint_abandon(table, entry->lender);
        rbi_entry_destroy(table, entry);
    }
    while (table->windows)
        rbi_table_drop_window(device, table->windows);
    RBI_RELEASE(device->empty_roots);
    RBI_RELEASE(device->table.departed.carried);
    RBI_RELEASE(device->tracking.unprepared);
    RBI_RELEASE(device->tracking.outdated);
    RBI_RELEASE(device->tracking.stale);
    RBI_RELEASE(device->tracking.to_link);
    RBI_RELEASE(device->tracking.sent_types);
    RBI_RELEASE(device->tracking.deleted);
    table->linked_count = 0;
    rbi_trim_marks(device, true);
}

rootball_status rootball_reset(rootball_device *device)
{
    rootball_status status = rbi_check_device(device);
    if (status)
        return rbi_conclude(status, NULL);
    rbi_lock(device, NULL);
    if (!(status = rbi_bind(device))) {
        /* A device that has failed still lets go of everything. */
        status = rbi_wait_for_device(device);
        rbi_deferred_close(device);
        rbi_read_cache_close(&device->bus->read_cache);
        drop_everything(device);
        rbi_give_back_released(device, 0);
        rbi_stream_close(device);
        device->tracking.exposed = device->tracking.twins_everywhere = false;
        device->tracking.queued = device->tracking.shared = false;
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
        return device->table.entry_count;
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
