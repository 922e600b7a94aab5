/* Each thread keeps the last map that it sent, so no other frees one that it is about to use. */
#include "runtime/launch/addresses.h"
#include "kernel/addresses.h"

#include <stdlib.h>
#include <string.h>

typedef struct rootball_address_range range_t;
typedef RBI_VECTOR(range_t) range_list;

RBI_EXPORT const struct rootball_address_map rootball_address_map_[1] = {{0}};

static RBI_THREAD_LOCAL struct {
    struct rbi_accelerator *accelerator;
    unsigned stops;
    uint64_t version;
    uintptr_t address;
} sent;

bool rbi_is_address_map(const void *global)
{
    return global == rootball_address_map_;
}

static void add_run(struct rbi_extent host, uintptr_t shift, void *context)
{
    range_list *ranges = context;
    const size_t last = ranges->count - 1;
    if (ranges->count && ranges->items[last].shift == shift &&
        ranges->items[last].start + ranges->items[last].size == host.start)
        ranges->items[last].size += host.size;
    else
        *RBI_APPEND(*ranges) = (range_t){host.start, host.size, shift};
}

static int by_start(const void *left, const void *right)
{
    const range_t *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static struct rootball_address_map *make_map(rootball_device *device, size_t *size)
{
    range_list ranges = {0};
    rbi_list_runs(device, add_run, &ranges);
    *size = sizeof(struct rootball_address_map) + 2 * ranges.count * sizeof(range_t);
    struct rootball_address_map *map = rbi_acc_resize(NULL, 1, *size);
    range_t *from_host = (range_t *)(map + 1), *from_device = from_host + ranges.count;
    map->count = ranges.count;
    for (size_t i = 0; i < ranges.count; i++) {
        const range_t range = from_host[i] = ranges.items[i];
        from_device[i] = (range_t){range.start + range.shift, range.size, -range.shift};
    }
    qsort(from_host, ranges.count, sizeof(range_t), by_start);
    qsort(from_device, ranges.count, sizeof(range_t), by_start);
    RBI_RELEASE(ranges);
    return map;
}

uintptr_t rbi_send_address_map(const struct rbi_run *run, const struct rbi_acc_job *job)
{
    const uint64_t version = rbi_layout_version(job->device);
    const bool is_alive = sent.address && sent.stops == sent.accelerator->stops;
    if (is_alive && sent.accelerator == run->accelerator && sent.version == version)
        return sent.address;
    if (is_alive)
        rbi_acc_require(rbi_accelerator_release(sent.accelerator, sent.address), run->origin);
    size_t size;
    struct rootball_address_map *map = make_map(job->device, &size);
    sent.accelerator = run->accelerator;
    sent.stops = run->accelerator->stops;
    sent.version = version;
    rbi_acc_require(rbi_accelerator_allocate(run->accelerator, size, &sent.address), run->origin);
    rbi_acc_require(rbi_accelerator_copy(run->accelerator, RBI_NO_QUEUE, RBI_TO_DEVICE,
                                         (struct rbi_piece){sent.address, (uintptr_t)map, size}),
                    run->origin);
    free(map);
    return sent.address;
}
