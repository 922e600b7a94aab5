/* Memory that only a runtime's own synchronous copy reaches: channels do their work as they start.
 */
#include "device/unit.h"

#include <sys/mman.h>

rootball_status rbi_map_staging(void *self, size_t size, void **memory)
{
    (void)self;
    *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (*memory != MAP_FAILED)
        return ROOTBALL_OK;
    *memory = NULL;
    return rbi_fail(ROOTBALL_ERROR_MEMORY, "no host memory to stage %zu bytes", size);
}

void rbi_unmap_staging(void *self, void *memory, size_t size)
{
    (void)self;
    munmap(memory, size);
}

static rootball_status open_channel(void *self, void **channel)
{
    *channel = self;
    return ROOTBALL_OK;
}

static void close_channel(void *self, void *channel)
{
    (void)self, (void)channel;
}

static rootball_status start(void *self, void *channel, enum rbi_direction direction,
                             const struct rbi_piece *pieces, size_t count)
{
    (void)channel;
    struct rbi_unit *unit = self;
    for (size_t i = 0; i < count; i++)
        if (pieces[i].size)
            RBI_TRY_DEVICE(unit->copy(unit, direction, pieces[i]));
    return ROOTBALL_OK;
}

static rootball_status finish(void *self, void *channel)
{
    (void)self, (void)channel;
    return ROOTBALL_OK;
}

void rbi_use_opaque_memory(struct rbi_unit *unit)
{
    unit->memory = RBI_MEMORY_OPAQUE;
    unit->backend = (struct rbi_backend){.allocate_staging = rbi_map_staging,
                                         .release_staging = rbi_unmap_staging,
                                         .open_channel = open_channel,
                                         .close_channel = close_channel,
                                         .start = start,
                                         .finish = finish};
}
