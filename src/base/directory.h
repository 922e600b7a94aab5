/* Host addresses are cut into 64 KB windows. A directory maps each window to a pointer in two
 * loads, and costs memory only near the addresses in use. Starts zeroed. Reads need no lock. */
#ifndef ROOTBALL_BASE_DIRECTORY_H
#define ROOTBALL_BASE_DIRECTORY_H

#include "base/memory.h"

#include <stdatomic.h>

enum { RBI_WINDOW = 1 << 16, RBI_ADDRESS_BITS = 48 };

typedef _Atomic(void *) rbi_cell;

struct rbi_directory {
    _Atomic(rbi_cell *) leaves[1 << 16];
};

static inline uintptr_t rbi_window_base(uintptr_t address)
{
    return address & ~(uintptr_t)(RBI_WINDOW - 1);
}

static inline void *rbi_directory_get(const struct rbi_directory *directory, uintptr_t address)
{
    if (address >> RBI_ADDRESS_BITS)
        return NULL;
    rbi_cell *leaf = atomic_load_explicit(&directory->leaves[address >> 32], memory_order_acquire);
    return leaf ? atomic_load_explicit(&leaf[(uint16_t)(address >> 16)], memory_order_acquire)
                : NULL;
}

/* Any thread. NULL if memory is exhausted, which cannot happen to a cell that was used before. */
static inline rbi_cell *rbi_directory_cell(struct rbi_directory *directory, uintptr_t address)
{
    _Atomic(rbi_cell *) *top = &directory->leaves[address >> 32];
    rbi_cell *leaf = atomic_load_explicit(top, memory_order_acquire);
    if (!leaf) {
        rbi_cell *made = rbi_alloc_sparse(sizeof(rbi_cell) << 16);
        if (!made)
            return NULL;
        if (atomic_compare_exchange_strong(top, &leaf, made))
            leaf = made;
        else
            rbi_free_sparse(made, sizeof(rbi_cell) << 16);
    }
    return &leaf[(uint16_t)(address >> 16)];
}

static inline void rbi_cell_set(rbi_cell *cell, void *value)
{
    atomic_store_explicit(cell, value, memory_order_release);
}

static inline void rbi_directory_clear(struct rbi_directory *directory, uintptr_t address)
{
    rbi_cell *leaf = atomic_load_explicit(&directory->leaves[address >> 32], memory_order_acquire);
    if (leaf)
        rbi_cell_set(&leaf[(uint16_t)(address >> 16)], NULL);
}

#endif
