/* Device memory. Slabs come from the driver and are cut into placements; a placement holds bytes of
 * one window, and is free again when its last run goes. */
#ifndef ROOTBALL_ENGINE_TABLE_POOL_H
#define ROOTBALL_ENGINE_TABLE_POOL_H

#include "base/vector.h"
#include "engine/backend.h"

#include <pthread.h>

/* Bytes keep their position within a line, from host to device. */
enum { RBI_LINE = 64, RBI_MAX_ALIGNMENT = 4096 };

/* Blocks that need not be neighbours are spread over slabs of this size, so that one survivor
 * does not keep everything from the driver. */
enum { RBI_SHARED_SLAB = 16 << 20 };

struct rbi_placement {
    uintptr_t low, high;
    struct rbi_slab *slab;
    struct rbi_placement *before, *after;  /* within the slab */
    struct rbi_placement *next, *previous; /* among free ones, or in a caller's list */
    bool free;
    bool foreign; /* the memory is another's */

    struct rbi_window *window;
    uintptr_t origin; /* the address that runs are relative to */
    uint64_t birth;
    uint32_t runs;
    bool has_marks;            /* on the device, cleared for it */
    uint64_t taken_at;         /* the count of kernels when they were last known to be clear */
    uint32_t span, span_stamp; /* its open span in a batch, while the stamp is its window's */
};

enum { RBI_POOL_CLASSES = 48 };

struct rbi_pool {
    RBI_VECTOR(struct rbi_slab *) slabs; /* in address order */
    struct rbi_placement *free[RBI_POOL_CLASSES];
    uint64_t classes_in_use;
    size_t foreign_slabs;
    size_t held, idle; /* bytes in all slabs, and in empty ones */
    RBI_VECTOR(struct rbi_retired) retired;
    pthread_mutex_t index_lock;
    /* Called before slabs go back to the driver, for whoever still refers to idle memory. */
    rootball_status (*before_release)(rootball_device *device);
};

/* `size` is a multiple of RBI_LINE, and so is the result's address. */
rootball_status rbi_pool_take(rootball_device *device, size_t size, struct rbi_placement **taken);

/* A placement over memory that the pool does not own. NULL if host memory is exhausted. */
struct rbi_placement *rbi_pool_adopt(rootball_device *device, uintptr_t address, size_t size);

/* Cuts off and returns the part from `address` on. NULL if host memory is exhausted. */
struct rbi_placement *rbi_pool_split(struct rbi_placement *placement, uintptr_t address);

void rbi_pool_give(rootball_device *device, struct rbi_placement *placement);

/* Gives back a list of placements once `queue` has done the work that it has now. */
rootball_status rbi_pool_retire(rootball_device *device, struct rbi_placement *list, int queue);

/* Returns empty slabs to the driver until no more than `keep` bytes of them are left. */
void rbi_pool_trim(rootball_device *device, size_t keep);

/* The slab that holds a device address; its size is 0 if there is none. */
struct rbi_extent rbi_pool_slab(const struct rbi_pool *pool, uintptr_t address);

static inline bool rbi_pool_contains(const struct rbi_pool *pool, uintptr_t address)
{
    return rbi_pool_slab(pool, address).size;
}

/* The placement in use that holds a device address, or NULL. Any thread, while the pool rests. */
const struct rbi_placement *rbi_pool_find(rootball_device *device, uintptr_t address);

#endif
