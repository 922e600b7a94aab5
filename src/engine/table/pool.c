/* A range allocator whose records live on the host. Free ranges are listed by the logarithm of
 * their size, and merge with free neighbours. */
#include "base/settings.h"
#include "engine/table/device.h"

#include <string.h>

enum { SLAB_UNIT = 2 << 20 /* CUDA's own granule */ };

struct rbi_slab {
    uintptr_t address;
    size_t size;
    struct rbi_placement *first;
    /* Only look-ups from device to host need the index, so it is made for them. */
    atomic_bool indexed;
    RBI_VECTOR(const struct rbi_placement *) index;
};

struct rbi_retired {
    struct rbi_placement *list;
    void *mark;
};

static unsigned class_of(size_t size)
{
    return (unsigned)(63 - __builtin_clzll(size));
}

static bool is_whole_slab(const struct rbi_placement *range)
{
    return !range->before && !range->after;
}

static void list_free(struct rbi_pool *pool, struct rbi_placement *range)
{
    unsigned class = class_of(range->high - range->low);
    range->free = true;
    range->previous = NULL;
    range->next = pool->free[class];
    if (range->next)
        range->next->previous = range;
    pool->free[class] = range;
    pool->classes_in_use |= UINT64_C(1) << class;
    if (is_whole_slab(range))
        pool->idle += range->slab->size;
}

static void unlist_free(struct rbi_pool *pool, struct rbi_placement *range)
{
    unsigned class = class_of(range->high - range->low);
    *(range->previous ? &range->previous->next : &pool->free[class]) = range->next;
    if (range->next)
        range->next->previous = range->previous;
    if (!pool->free[class])
        pool->classes_in_use &= ~(UINT64_C(1) << class);
    range->free = false;
    if (is_whole_slab(range))
        pool->idle -= range->slab->size;
}

/* How many slabs start at or before `address`. */
static size_t slabs_up_to(const struct rbi_pool *pool, uintptr_t address)
{
    size_t low = 0;
    for (size_t high = pool->slabs.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (pool->slabs.items[middle]->address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct rbi_placement *add_slab(struct rbi_pool *pool, uintptr_t address, size_t size)
{
    struct rbi_slab *slab = rbi_alloc_zeroed(sizeof *slab);
    struct rbi_placement *range = rbi_alloc(sizeof *range);
    if (!slab || !range || !RBI_RESERVE(pool->slabs, 1)) {
        rbi_free(slab, sizeof *slab);
        rbi_free(range, sizeof *range);
        return NULL;
    }
    *range = (struct rbi_placement){.low = address, .high = address + size, .slab = slab};
    slab->address = address;
    slab->size = size;
    slab->first = range;
    size_t at = slabs_up_to(pool, address);
    memmove(&pool->slabs.items[at + 1], &pool->slabs.items[at],
            (pool->slabs.count++ - at) * RBI_ITEM_SIZE(pool->slabs));
    pool->slabs.items[at] = slab;
    return range;
}

static void remove_slab(struct rbi_pool *pool, struct rbi_slab *slab)
{
    size_t at = slabs_up_to(pool, slab->address) - 1;
    while (pool->slabs.items[at] != slab)
        at--;
    memmove(&pool->slabs.items[at], &pool->slabs.items[at + 1],
            (--pool->slabs.count - at) * RBI_ITEM_SIZE(pool->slabs));
    pool->foreign_slabs -= slab->first->foreign;
    RBI_RELEASE(slab->index);
    rbi_free(slab->first, sizeof *slab->first);
    rbi_free(slab, sizeof *slab);
}

static void reclaim_retired(rootball_device *device)
{
    struct rbi_pool *pool = &device->pool;
    for (size_t i = pool->retired.count; i--;) {
        struct rbi_retired retired = pool->retired.items[i];
        if (rbi_bind(device) || !device->backend->queue_passed(device->self, retired.mark))
            continue;
        pool->retired.items[i] = pool->retired.items[--pool->retired.count];
        while (retired.list) {
            struct rbi_placement *placement = retired.list;
            retired.list = placement->next;
            rbi_pool_give(device, placement);
        }
    }
}

void rbi_pool_trim(rootball_device *device, size_t keep)
{
    struct rbi_pool *pool = &device->pool;
    reclaim_retired(device);
    if (pool->idle <= keep || rbi_bind(device) || pool->before_release(device))
        return;
    for (size_t i = pool->slabs.count; i-- && pool->idle > keep;) {
        struct rbi_slab *slab = pool->slabs.items[i];
        if (!slab->first->free || !is_whole_slab(slab->first))
            continue;
        unlist_free(pool, slab->first);
        device->backend->release(device->self, slab->address, slab->size);
        pool->held -= slab->size;
        remove_slab(pool, slab);
    }
}

static struct rbi_placement *find_free(const struct rbi_pool *pool, size_t size)
{
    /* A small block would keep a huge slab from the driver. */
    size_t largest_slab = RBI_MAX(2 * (size_t)RBI_SHARED_SLAB, 4 * size);
    uint64_t classes = pool->classes_in_use >> class_of(size) << class_of(size);
    for (; classes; classes &= classes - 1) {
        struct rbi_placement *range = pool->free[__builtin_ctzll(classes)];
        for (int tries = size < SLAB_UNIT ? 4 : 64; range && tries--; range = range->next)
            if (range->high - range->low >= size && range->slab->size <= largest_slab)
                return range;
    }
    return NULL;
}

static rootball_status new_slab(rootball_device *device, size_t size, struct rbi_placement **range)
{
    struct rbi_pool *pool = &device->pool;
    rootball_status status = rbi_bind(device);
    if (status)
        return status;
    size_t whole =
        rbi_round_up(RBI_MAX(size, RBI_MIN(pool->held / 4, (size_t)RBI_SHARED_SLAB)), SLAB_UNIT);
    uintptr_t address;
    status = device->backend->allocate(device->self, whole, &address);
    if (status == ROOTBALL_ERROR_MEMORY) {
        if (pool->retired.count)
            rbi_wait_for_device(device);
        rbi_pool_trim(device, 0);
        whole = size;
        status = device->backend->allocate(device->self, whole, &address);
    }
    if (status)
        return status;
    if (!(*range = add_slab(pool, address, whole))) {
        device->backend->release(device->self, address, whole);
        return rbi_fail_host_memory();
    }
    pool->held += whole;
    return ROOTBALL_OK;
}

/* Cuts a placement off a free range, if the rest can stay where it is in its list. Or else NULL. */
static struct rbi_placement *take_front(struct rbi_placement *range, size_t size)
{
    const size_t whole = range->high - range->low;
    struct rbi_placement *front =
        range->before && whole > size && class_of(whole - size) == class_of(whole)
            ? rbi_alloc(sizeof *front)
            : NULL;
    if (!front)
        return NULL;
    *front = (struct rbi_placement){.low = range->low,
                                    .high = range->low + size,
                                    .slab = range->slab,
                                    .before = range->before,
                                    .after = range};
    range->before->after = front;
    range->before = front;
    range->low += size;
    atomic_store_explicit(&range->slab->indexed, false, memory_order_relaxed);
    return front;
}

rootball_status rbi_pool_take(rootball_device *device, size_t size, struct rbi_placement **taken)
{
    RBI_ASSERT(size && size % RBI_LINE == 0);
    struct rbi_pool *pool = &device->pool;
    struct rbi_placement *range = find_free(pool, size);
    if (!range && pool->retired.count) {
        reclaim_retired(device);
        range = find_free(pool, size);
    }
    if (range && (*taken = take_front(range, size)))
        return ROOTBALL_OK;
    rootball_status status = ROOTBALL_OK;
    if (range)
        unlist_free(pool, range);
    else if ((status = new_slab(device, size, &range)))
        return status;

    struct rbi_placement *rest =
        range->high - range->low > size ? rbi_pool_split(range, range->low + size) : NULL;
    if (rest)
        list_free(pool, rest);
    atomic_store_explicit(&range->slab->indexed, false, memory_order_relaxed);
    *taken = range;
    return status;
}

struct rbi_placement *rbi_pool_adopt(rootball_device *device, uintptr_t address, size_t size)
{
    struct rbi_placement *placement = add_slab(&device->pool, address, size);
    if (placement)
        placement->foreign = true;
    device->pool.foreign_slabs += placement != NULL;
    return placement;
}

struct rbi_placement *rbi_pool_split(struct rbi_placement *placement, uintptr_t address)
{
    RBI_ASSERT(placement->low < address && address < placement->high);
    struct rbi_placement *rest = rbi_alloc(sizeof *rest);
    if (!rest)
        return NULL;
    *rest = (struct rbi_placement){.low = address,
                                   .high = placement->high,
                                   .slab = placement->slab,
                                   .before = placement,
                                   .after = placement->after,
                                   .foreign = placement->foreign};
    if (rest->after)
        rest->after->before = rest;
    placement->after = rest;
    placement->high = address;
    return rest;
}

static void absorb_next(struct rbi_placement *range)
{
    struct rbi_placement *gone = range->after;
    range->high = gone->high;
    range->after = gone->after;
    if (range->after)
        range->after->before = range;
    rbi_free(gone, sizeof *gone);
}

/* Foreign ranges merge too, but are never listed for use. */
void rbi_pool_give(rootball_device *device, struct rbi_placement *placement)
{
    RBI_ASSERT(!placement->free);
    struct rbi_pool *pool = &device->pool;
    bool ours = !placement->foreign;
    atomic_store_explicit(&placement->slab->indexed, false, memory_order_relaxed);
    if (placement->after && placement->after->free) {
        if (ours)
            unlist_free(pool, placement->after);
        absorb_next(placement);
    }
    if (placement->before && placement->before->free) {
        placement = placement->before;
        if (ours)
            unlist_free(pool, placement);
        absorb_next(placement);
    }
    placement->window = NULL;
    placement->runs = 0;
    placement->free = true;
    if (ours)
        list_free(pool, placement);
    else if (is_whole_slab(placement))
        remove_slab(pool, placement->slab);
}

rootball_status rbi_pool_retire(rootball_device *device, struct rbi_placement *list, int queue)
{
    struct rbi_retired retired = {list, NULL};
    rootball_status status =
        RBI_RESERVE(device->pool.retired, 1) ? rbi_bind(device) : rbi_fail_host_memory();
    if (!status)
        status = device->backend->queue_mark(device->self, queue, &retired.mark);
    if (!status)
        device->pool.retired.items[device->pool.retired.count++] = retired;
    return status;
}

static bool index_slab(struct rbi_pool *pool, struct rbi_slab *slab)
{
    if (atomic_load_explicit(&slab->indexed, memory_order_acquire))
        return true;
    pthread_mutex_lock(&pool->index_lock);
    bool complete = true;
    if (!slab->indexed) {
        slab->index.count = 0;
        for (const struct rbi_placement *range = slab->first; range; range = range->after)
            complete = complete && RBI_PUSH(slab->index, range);
        slab->indexed = complete;
    }
    pthread_mutex_unlock(&pool->index_lock);
    return complete;
}

static struct rbi_slab *slab_at(const struct rbi_pool *pool, uintptr_t address)
{
    size_t before = slabs_up_to(pool, address);
    struct rbi_slab *slab = before ? pool->slabs.items[before - 1] : NULL;
    return slab && address - slab->address < slab->size ? slab : NULL;
}

struct rbi_extent rbi_pool_slab(const struct rbi_pool *pool, uintptr_t address)
{
    const struct rbi_slab *slab = slab_at(pool, address);
    return slab ? (struct rbi_extent){slab->address, slab->size} : (struct rbi_extent){0, 0};
}

const struct rbi_placement *rbi_pool_find(rootball_device *device, uintptr_t address)
{
    struct rbi_slab *slab = slab_at(&device->pool, address);
    if (!slab)
        return NULL;
    const struct rbi_placement *range = slab->first;
    if (index_slab(&device->pool, slab)) {
        size_t low = 0;
        for (size_t count = slab->index.count; count > 1; count -= count / 2)
            if (slab->index.items[low + count / 2]->low <= address)
                low += count / 2;
        range = slab->index.items[low];
    }
    while (range && address >= range->high)
        range = range->after;
    return range && range->window ? range : NULL;
}
