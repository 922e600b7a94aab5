/* Maps from addresses, which cost memory only near the addresses in use.
 *
 * The high bits of an address index a table of pointers to leaves, and each leaf is made when it is
 * first needed. Reads take no lock. Those who want a leaf of their own layout, as the heap's index
 * and the checker's shadow do, use rbi_leaf_get and rbi_leaf_make. `struct rbi_directory` is the
 * common case: one pointer for each 64 KB window. It starts zeroed. */
#ifndef ROOTBALL_BASE_DIRECTORY_H
#define ROOTBALL_BASE_DIRECTORY_H

#include "base/memory.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum { RBI_WINDOW = 1 << 16 };

/* `table` is an array of pointers to leaves. NULL if that leaf was never made. */
#define rbi_leaf_get(table, index) __atomic_load_n(&(table)[index], __ATOMIC_ACQUIRE)

/* The leaf that `*entry` points to, made of `size` zero bytes if there is none yet. Any thread.
 * NULL if address space is exhausted. Leaves errno alone. It is inline because malloc's hooks call
 * it before a sanitizer is ready for the library's instrumented code. */
static inline void *rbi_leaf_make(void *entry, size_t size)
{
    void **pointer = entry, *leaf = __atomic_load_n(pointer, __ATOMIC_ACQUIRE);
    if (leaf)
        return leaf;
    const int saved = errno;
    void *made = mmap(NULL, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (made != MAP_FAILED) {
        (void)madvise(made, size, MADV_NOHUGEPAGE);
        (void)madvise(made, size, MADV_DONTDUMP);
        if (__atomic_compare_exchange_n(pointer, &leaf, made, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
            leaf = made;
        else
            munmap(made, size);
    }
    errno = saved;
    return leaf;
}

typedef _Atomic(void *) rbi_cell;

struct rbi_directory {
    rbi_cell *leaves[1 << 16];
};

static inline uintptr_t rbi_window_base(uintptr_t address)
{
    return address & ~(uintptr_t)(RBI_WINDOW - 1);
}

static inline void *rbi_directory_get(const struct rbi_directory *directory, uintptr_t address)
{
    if (address >> RBI_ADDRESS_BITS)
        return NULL;
    rbi_cell *leaf = rbi_leaf_get(directory->leaves, address >> 32);
    return leaf ? atomic_load_explicit(&leaf[(uint16_t)(address >> 16)], memory_order_acquire)
                : NULL;
}

/* Any thread. NULL if memory is exhausted, which cannot happen to a cell that was used before. */
static inline rbi_cell *rbi_directory_cell(struct rbi_directory *directory, uintptr_t address)
{
    rbi_cell *leaf = rbi_leaf_get(directory->leaves, address >> 32);
    if (!leaf)
        leaf = rbi_leaf_make(&directory->leaves[address >> 32], sizeof(rbi_cell) << 16);
    return leaf ? &leaf[(uint16_t)(address >> 16)] : NULL;
}

static inline void rbi_cell_set(rbi_cell *cell, void *value)
{
    atomic_store_explicit(cell, value, memory_order_release);
}

static inline void rbi_directory_clear(struct rbi_directory *directory, uintptr_t address)
{
    rbi_cell *leaf = rbi_leaf_get(directory->leaves, address >> 32);
    if (leaf)
        rbi_cell_set(&leaf[(uint16_t)(address >> 16)], NULL);
}

#endif
