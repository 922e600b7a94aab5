/* What every layer asks of the back end. */
#include "engine/table/device.h"
#include "shape/visit.h"

rootball_status rbi_bind(rootball_device *device)
{
    if (device->call.bound || !device->backend->bind)
        return ROOTBALL_OK;
    rootball_status status = device->backend->bind(device->self);
    device->call.bound = !status;
    return status;
}

rootball_status rbi_wait_for_device(rootball_device *device)
{
    if (!device->backend->wait)
        return ROOTBALL_OK;
    const rootball_status status = rbi_bind(device);
    return status ? status : device->backend->wait(device->self, RBI_WAIT_EVERYTHING);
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

rootball_status rbi_find_foreign(rootball_device *device, uintptr_t host, size_t size,
                                 uintptr_t *address)
{
    *address = 0;
    if (!device->backend->find_foreign || !rbi_may_be_foreign(rbi_window_base(host), RBI_WINDOW))
        return ROOTBALL_OK;
    rootball_status status = rbi_bind(device);
    if (!status)
        *address =
            device->backend->find_foreign(device->self, (const void *)host, RBI_MAX(size, 1));
    return status;
}
