/* malloc and its family, on the driver's heap. That has no realloc and no choice of alignment, so a
 * header stands before each block. */
#include "kernel/libc/gpu.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Its size is also the driver's alignment. */
struct header {
    void *start;
    size_t size;
};

static struct header *header_of(void *block)
{
    return (struct header *)block - 1;
}

void *aligned_alloc(size_t alignment, size_t size)
{
    if (alignment < sizeof(struct header))
        alignment = sizeof(struct header);
    char *start = size <= SIZE_MAX - alignment ? gpu_allocate(size + alignment) : NULL;
    if (!start)
        return NULL;
    void *block = start + alignment - (uintptr_t)start % alignment;
    *header_of(block) = (struct header){start, size};
    return block;
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
    if (alignment < sizeof(void *) || alignment & (alignment - 1))
        return EINVAL;
    void *got = aligned_alloc(alignment, size);
    if (got)
        *block = got;
    return got ? 0 : ENOMEM;
}

void *malloc(size_t size)
{
    return aligned_alloc(1, size);
}

void *calloc(size_t count, size_t each)
{
    size_t size;
    void *block = __builtin_mul_overflow(count, each, &size) ? NULL : malloc(size);
    return block ? memset(block, 0, size) : NULL;
}

/* Other memory is most unlikely to follow its own address. */
static void check_is_own(void *block)
{
    enum { WIDEST_ALIGNMENT = 1 << 24 };
    if ((uintptr_t)header_of(block) - (uintptr_t)header_of(block)->start >= WIDEST_ALIGNMENT)
        rootball_device_stop(
            "a kernel frees or reallocates memory that no kernel allocated, such as a "
            "copy of the host's\n  fix: give it its size on the host, and free it there");
}

void free(void *block)
{
    if (!block)
        return;
    check_is_own(block);
    gpu_free(header_of(block)->start);
}

void *realloc(void *block, size_t size)
{
    if (!block)
        return malloc(size);
    check_is_own(block);
    void *moved = size ? malloc(size) : NULL;
    if (moved)
        memcpy(moved, block, size < header_of(block)->size ? size : header_of(block)->size);
    if (moved || !size)
        free(block);
    return moved;
}
