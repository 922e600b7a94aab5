/* A few copies of device memory, of which the least recently used makes way. */
#include "engine/transfer/bus.h"

enum {
    COPY_SIZE = 64 << 10, /* takes hardly longer to read than a few bytes do */
    LARGEST_READ = 4096,
    STREAK = 8 /* a program that fetches a few values after each kernel gains nothing */
};

bool rbi_read_cache_is_possible(const rootball_device *device, size_t bytes)
{
    const struct rbi_request *request = device->call.request;
    return bytes <= LARGEST_READ && request && (request->flags & RBI_KERNELS_ANNOUNCED) &&
           !device->tracking.exposed && !device->call.watched && !device->pool.foreign_slabs &&
           !device->bus->read_cache.unfinished;
}

bool rbi_read_cache_suits(rootball_device *device, size_t bytes)
{
    return rbi_read_cache_is_possible(device, bytes) && ++device->bus->read_cache.streak > STREAK;
}

static rootball_status refill(rootball_device *device, struct rbi_read_cache_copy *copy,
                              uintptr_t address)
{
    struct rbi_extent slab = rbi_pool_slab(&device->pool, address);
    uintptr_t start = address & ~(uintptr_t)(COPY_SIZE - 1), end = start + COPY_SIZE;
    start = RBI_MAX(start, slab.start);
    end = RBI_MIN(end, slab.start + slab.size);
    if (!copy->bytes && !(copy->bytes = rbi_alloc(COPY_SIZE)))
        return rbi_fail_host_memory();
    const unsigned char *bytes;
    rootball_status status = rbi_deferred_read_now(device, start, end - start, &bytes);
    if (status)
        return status;
    memcpy(copy->bytes, bytes, end - start);
    copy->extent = (struct rbi_extent){start, end - start};
    return ROOTBALL_OK;
}

/* The copy that has this address, or else the one to replace. */
static struct rbi_read_cache_copy *copy_for(struct rbi_read_cache *read_cache, uintptr_t address)
{
    struct rbi_read_cache_copy *oldest = read_cache->copies;
    for (struct rbi_read_cache_copy *copy = oldest;
         copy < read_cache->copies + RBI_READ_CACHE_COPIES; copy++) {
        if (address - copy->extent.start < copy->extent.size)
            return copy;
        oldest = copy->last_use < oldest->last_use ? copy : oldest;
    }
    return oldest;
}

rootball_status rbi_read_cache_read(rootball_device *device, const struct rbi_piece *pieces,
                                    size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (struct rbi_piece rest = pieces[i]; rest.size;) {
            struct rbi_read_cache_copy *copy = copy_for(&device->bus->read_cache, rest.from);
            rootball_status status = rest.from - copy->extent.start < copy->extent.size
                                         ? ROOTBALL_OK
                                         : refill(device, copy, rest.from);
            if (status)
                return status;
            size_t offset = rest.from - copy->extent.start,
                   size = RBI_MIN(rest.size, copy->extent.size - offset);
            memcpy((void *)rest.to, copy->bytes + offset, size);
            copy->last_use = ++device->bus->read_cache.clock;
            rest = (struct rbi_piece){rest.to + size, rest.from + size, rest.size - size};
        }
    }
    return ROOTBALL_OK;
}

void rbi_read_cache_close(struct rbi_read_cache *read_cache)
{
    for (size_t i = 0; i < RBI_READ_CACHE_COPIES; i++)
        rbi_free(read_cache->copies[i].bytes, COPY_SIZE);
    memset(read_cache->copies, 0, sizeof read_cache->copies);
}
