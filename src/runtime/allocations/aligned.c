/* The allocation functions that take an alignment, each with its own rules for a bad one. */
#include "runtime/allocations/heap.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

static bool is_power_of_two(size_t number)
{
    return number && !(number & (number - 1));
}

int rbi_heap_allocate_into(enum rbi_heap_kind kind, void **block, size_t alignment, size_t size,
                           const void *caller)
{
    if (alignment < sizeof(void *) || !is_power_of_two(alignment))
        return EINVAL;
    void *fresh = rbi_heap_allocate(kind, alignment, size, caller);
    if (!fresh)
        return ENOMEM;
    *block = fresh;
    return 0;
}

void *rbi_heap_allocate_aligned(enum rbi_heap_kind kind, size_t alignment, size_t size,
                                const void *caller)
{
    if (is_power_of_two(alignment))
        return rbi_heap_allocate(kind, alignment, size, caller);
    errno = EINVAL;
    return NULL;
}

void *rbi_heap_allocate_pages(enum rbi_heap_kind kind, size_t size, const void *caller)
{
    const size_t page = (size_t)getpagesize();
    return rbi_heap_allocate(kind, page, size > PTRDIFF_MAX ? size : (size + page - 1) & -page,
                             caller);
}

/* ---- The interposed symbols ---- */

RBI_EXPORT void *memalign(size_t alignment, size_t size)
{
    return rbi_heap_allocate(RBI_HEAP_ORDINARY, alignment, size, RBI_CALLER);
}

RBI_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    return rbi_heap_allocate_aligned(RBI_HEAP_ORDINARY, alignment, size, RBI_CALLER);
}

RBI_EXPORT void *valloc(size_t size)
{
    return rbi_heap_allocate(RBI_HEAP_ORDINARY, (size_t)getpagesize(), size, RBI_CALLER);
}

RBI_EXPORT void *pvalloc(size_t size)
{
    return rbi_heap_allocate_pages(RBI_HEAP_ORDINARY, size, RBI_CALLER);
}

RBI_EXPORT int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    return rbi_heap_allocate_into(RBI_HEAP_ORDINARY, memptr, alignment, size, RBI_CALLER);
}
