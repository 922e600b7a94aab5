/* The allocation around a pointer: what the engine asks about every inferred member.
 *
 * The best answer is an object: a heap block, or a variable. Failing that, it is all the memory
 * that the object could take up: a mapping, or what lies between two known variables. */
#include "runtime/allocations/inference.h"
#include "runtime/allocations/extents.h"
#include "runtime/allocations/heap.h"
#include "runtime/allocations/statics.h"
#include "runtime/gomp/bridge.h"
#include "runtime/gomp/gomp.h"

#include <pthread.h>

static atomic_bool has_met_unnamed_local;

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

/* The heap block that `pointer` is one or two elements before, as in a 1-based array. */
static bool find_block_ahead(uintptr_t pointer, size_t element, struct rbi_extent *extent)
{
    for (size_t count = 1; element && count <= 2; count++)
        if (rbi_extent_at(pointer + count * element, extent) && extent->size &&
            extent->size % element == 0)
            return true;
    return false;
}

static bool find_block_after_gap(uintptr_t pointer, struct rbi_extent *extent)
{
    const uintptr_t gap = 1 << RBI_GRAIN_BITS;
    return rbi_extent_at((pointer + gap) & -gap, extent) && extent->size;
}

/* Whether an element fits at `pointer`, or a whole number of them ends there. */
static bool is_plausible(struct rbi_extent block, uintptr_t pointer, size_t element)
{
    const size_t room = block.start + block.size - pointer;
    return pointer == block.start || room >= element || (!room && block.size % element == 0);
}

/* Own locals have extents of their own, and no other object overlaps one. */
static bool find_in_stack(const struct rbi_acc_thread *thread, uintptr_t pointer,
                          struct rbi_extent *stack)
{
    if (rbi_heap_is_checked() || !rbi_narrow_stack(pointer, stack))
        return false;
    for (size_t i = 0; thread && i < thread->locals.count; i++)
        rbi_acc_exclude(thread->locals.items[i].extent, pointer, stack);
    if (!atomic_load_explicit(&has_met_unnamed_local, memory_order_relaxed))
        has_met_unnamed_local = true;
    return true;
}

static bool find_unnamed(void *scope, uintptr_t pointer, struct rbi_extent *extent)
{
    struct rbi_mapping mapping;
    if (rbi_acc_find_unnamed_static(pointer, extent))
        return true;
    if (!rbi_find_mapping(pointer, &mapping))
        return false;
    *extent = mapping.extent;
    return mapping.kind != RBI_MAPPING_STACK || find_in_stack(scope, pointer, extent);
}

/* What starts where a variable ends may have no name, as a temporary has not. Then the pointer may
 * mean either. */
static void add_unnamed_after(void *scope, struct rbi_extent *variable)
{
    const uintptr_t end = variable->start + variable->size;
    struct rbi_extent rest;
    if (find_unnamed(scope, end, &rest) && rest.start == end)
        variable->size += rest.size;
}

static bool find_allocation(void *scope, uintptr_t pointer, size_t element,
                            struct rbi_extent *extent)
{
    struct rbi_acc_object object, before;
    /* A null byte may not be a literal's end, but a memory checker allows no more to be read. */
    if (!locate(scope, pointer, rbi_heap_is_checked() ? element : 0, &object))
        return find_unnamed(scope, pointer, extent) || find_block_ahead(pointer, element, extent) ||
               find_block_after_gap(pointer, extent);
    if (object.storage == RBI_ACC_HEAP && !is_plausible(object.extent, pointer, element) &&
        find_block_ahead(pointer, element, extent))
        return true;
    *extent = object.extent;
    /* A variable that is too small for one element starts where the pointer's array ends. */
    if (pointer == extent->start && extent->size < element &&
        locate(scope, pointer - 1, 0, &before) &&
        before.extent.start + before.extent.size == pointer && before.extent.size % element == 0)
        *extent = before.extent;
    else if (object.storage != RBI_ACC_HEAP && pointer == extent->start + extent->size)
        add_unnamed_after(scope, extent);
    return true;
}

static __attribute__((noinline)) bool search_extent(void *scope, uintptr_t pointer, size_t element,
                                                    struct rbi_extent *extent)
{
    if (rbi_is_managed(pointer))
        return false;
    if (find_allocation(scope, pointer, element, extent))
        return !rbi_has_kernel_blocks || !rbi_is_kernel_block(extent->start);
    /* What libgomp holds needs no length: one element is enough to attach it. */
    *extent = (struct rbi_extent){pointer, element};
    return rbi_acc_foreign_data && rbi_gomp()->acc_is_present((const void *)pointer, element);
}

/* Most pointers hold the start of a small heap block. */
bool rbi_acc_extent(void *scope, uintptr_t pointer, size_t element, struct rbi_extent *extent)
{
    struct rbi_region *region = rbi_region_of(pointer);
    const size_t size = region ? rbi_extent_small_size(region, pointer) : SIZE_MAX;
    if (size == SIZE_MAX || rbi_region_is_managed(region, pointer) || rbi_has_kernel_blocks)
        return search_extent(scope, pointer, element, extent);
    *extent = (struct rbi_extent){pointer, size};
    return true;
}

unsigned long rootball_acc_room(const void *address)
{
    struct rbi_acc_object object;
    struct rbi_mapping mapping;
    const uintptr_t pointer = (uintptr_t)address;
    if (locate(NULL, pointer, 0, &object) || rbi_acc_find_unnamed_static(pointer, &object.extent))
        return object.extent.start + object.extent.size - pointer;
    if (rbi_find_mapping(pointer, &mapping) && mapping.kind != RBI_MAPPING_STACK)
        return mapping.extent.start + mapping.extent.size - pointer;
    return 0;
}

/* A plain program may have allocated the block before it loaded this library. */
int rootball_acc_is_freed(const void *address, unsigned long size)
{
    const size_t room = rootball_acc_room(address);
    return room < size && (room || rbi_heap_is_interposed() || rbi_heap_is_checked());
}

int rootball_acc_is_readable(const void *address)
{
    struct rbi_mapping mapping;
    struct rbi_acc_object local; /* AddressSanitizer may keep it off the stack */
    return rootball_acc_room(address) >= sizeof(void *) ||
           rbi_acc_find_local(rbi_acc_own_thread, (uintptr_t)address, &local) ||
           (rbi_find_mapping((uintptr_t)address, &mapping) && mapping.kind == RBI_MAPPING_STACK);
}

bool rbi_acc_find_variable(void *scope, uintptr_t address, struct rbi_extent *extent)
{
    struct rbi_acc_object object;
    if (!rbi_acc_find_local(scope, address, &object) && !rbi_acc_find_static(address, 0, &object))
        return false;
    *extent = object.extent;
    return address - extent->start < extent->size;
}

struct rbi_extent rbi_acc_stack_to_watch(uintptr_t frame)
{
    struct rbi_mapping stack;
    return has_met_unnamed_local && rbi_find_mapping(frame, &stack) &&
                   stack.kind == RBI_MAPPING_STACK
               ? stack.extent
               : (struct rbi_extent){0, 0};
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
                                             .variable = rbi_acc_find_variable,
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
