/* The allocation around a pointer: what the engine asks about every inferred member. */
#include "runtime/allocations/extents.h"
#include "runtime/runtime.h"

#include <pthread.h>

/* Locals come before the heap's interior, since a thread's stack can be a heap block. */
static bool locate(void *scope, uintptr_t address, size_t element, struct rbi_acc_object *object)
{
    *object = (struct rbi_acc_object){.storage = RBI_ACC_HEAP};
    return rbi_extent_at(address, &object->extent) || rbi_acc_find_local(scope, address, object) ||
           rbi_extent_around(address, &object->extent) ||
           rbi_acc_find_static(address, element, object);
}

bool rbi_acc_locate(void *scope, uintptr_t address, struct rbi_acc_object *object)
{
    return locate(scope, address, 1, object);
}

static __attribute__((noinline)) bool search_extent(void *scope, uintptr_t pointer, size_t element,
                                                    struct rbi_extent *extent)
{
    struct rbi_acc_object object;
    if (rbi_is_managed(pointer))
        return false;
    if (locate(scope, pointer, element, &object)) {
        *extent = object.extent;
        return true;
    }
    /* What libgomp holds needs no length: one element is enough to attach it. */
    *extent = (struct rbi_extent){pointer, element};
    return rbi_acc_foreign_data && rbi_gomp()->acc_is_present((const void *)pointer, element);
}

/* Most pointers hold the start of a small heap block. */
bool rbi_acc_extent(void *scope, uintptr_t pointer, size_t element, struct rbi_extent *extent)
{
    struct rbi_region *region = rbi_region_of(pointer);
    const size_t size = region ? rbi_extent_small_size(region, pointer) : SIZE_MAX;
    if (size == SIZE_MAX || rbi_region_is_managed(region, pointer))
        return search_extent(scope, pointer, element, extent);
    *extent = (struct rbi_extent){pointer, size};
    return true;
}

unsigned long rootball_acc_room(const void *address)
{
    struct rbi_acc_object object;
    if (!locate(NULL, (uintptr_t)address, 0, &object))
        return 0;
    return object.extent.start + object.extent.size - (uintptr_t)address;
}

static bool may_be_foreign(uintptr_t host, size_t size)
{
    (void)host;
    (void)size;
    return rbi_acc_foreign_data;
}

static void start(void)
{
    static struct rbi_inference inference = {.extent = rbi_acc_extent,
                                             .may_be_foreign = may_be_foreign};
    if (rbi_acc_options() & ROOTBALL_ACC_OPTION_MANAGED)
        inference.is_shared = rbi_is_managed;
    rbi_set_inference(&inference);
}

void rbi_acc_start_inference(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}
