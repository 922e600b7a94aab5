#include "runtime/allocations/kept_blocks.h"

#include "runtime/allocations/next_malloc.h"

#include <string.h>

pthread_key_t rbi_cache_key;
RBI_THREAD_LOCAL struct cache *rbi_cache;
static RBI_THREAD_LOCAL bool thread_ended;

static void give_back_kept(struct rbi_extent block)
{
    rbi_give_back(memset((void *)block.start, 0, sizeof(struct kept)), block.size);
}

static void give_back_buffers(struct cache *own)
{
    while (own->buffer_count)
        give_back_kept(own->buffers[--own->buffer_count]);
}

static void empty_cache(void *memory)
{
    struct cache *own = memory;
    rbi_cache = NULL;
    thread_ended = true;
    give_back_buffers(own);
    for (struct medium_class *each = own->medium; each < own->medium + MEDIUM_CLASSES; each++)
        while (each->count)
            give_back_kept(each->blocks[--each->count]);
    for (size_t bin = 0; bin < CLASSES; bin++)
        while (own->first[bin]) {
            struct kept *block = own->first[bin];
            own->first[bin] = block->next;
            block->mark = NULL;
            rbi_leave_residue((uintptr_t)block, 0, rbi_next.usable_size(block), true);
            rbi_next.free(block);
        }
    rbi_leave_residue((uintptr_t)own, 0, sizeof *own, true);
    rbi_next.free(own);
}

bool rbi_allow_caches(void)
{
    return pthread_key_create(&rbi_cache_key, empty_cache) == 0;
}

void rbi_start_cache(void)
{
    if (thread_ended)
        return;
    rbi_cache = rbi_next.calloc(1, sizeof *rbi_cache);
    if (rbi_cache)
        pthread_setspecific(rbi_cache_key, rbi_cache);
}

INLINE struct medium_class *medium_class_of(struct cache *own, size_t size)
{
    const unsigned bits = medium_step_bits(size),
                   doublings = bits - medium_step_bits(SMALL_MAX + 1);
    return &own->medium[(doublings << MEDIUM_STEP_BITS) + (size >> bits) % (1 << MEDIUM_STEP_BITS)];
}

/* Only the whole words that it had before are known to hold no address. */
static void *take_medium(struct medium_class *class, size_t size)
{
    if (!class->count)
        return NULL;
    const struct rbi_extent block = class->blocks[--class->count];
    const size_t known = block.size - block.size % sizeof(void *);
    if (size > known)
        memset((char *)block.start + known, 0, size - known);
    return memset((void *)block.start, 0, sizeof(struct kept));
}

void *rbi_take_buffer(struct cache *own, size_t size)
{
    if (size <= MEDIUM_MAX)
        return take_medium(medium_class_of(own, size), size);
    for (size_t i = own->buffer_count; i--;) {
        const struct rbi_extent buffer = own->buffers[i];
        if (buffer.size != size)
            continue;
        own->buffers[i] = own->buffers[--own->buffer_count];
        return memset((void *)buffer.start, 0, sizeof(struct kept));
    }
    give_back_buffers(own);
    return NULL;
}

bool rbi_keep_buffer(struct cache *own, void *block, size_t size)
{
    const bool is_medium = size <= MEDIUM_MAX;
    struct medium_class *class = is_medium ? medium_class_of(own, size) : NULL;
    if ((is_medium ? class->count == MEDIUM_KEPT_MAX
                   : size > BUFFER_MAX || own->buffer_count == BUFFERS) ||
        rbi_may_hold_addresses(block, size))
        return false;
    *(struct kept *)block = (struct kept){NULL, &rbi_cache_key};
    *(is_medium ? &class->blocks[class->count++] : &own->buffers[own->buffer_count++]) =
        (struct rbi_extent){(uintptr_t)block, size};
    return true;
}
