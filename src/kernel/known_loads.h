/* The loads that a checked kernel need not tell of again, since the checker has found them harmless
 * and would learn nothing new. check/races.c says when that is, and shortcuts.c looks here. */
#ifndef ROOTBALL_KERNEL_KNOWN_LOADS_H
#define ROOTBALL_KERNEL_KNOWN_LOADS_H

#include <stddef.h>
#include <stdint.h>

enum { RBI_LOAD_SIZES = 4, RBI_KNOWN_LOADS = 1 << 14, RBI_SKIPPED_LOADS = 8 };

struct rbi_known_loads {
    /* The last address that each load in the code skipped, by that load's number. */
    uintptr_t skipped[RBI_SKIPPED_LOADS];
    /* A key is an address plus the epoch, which counts in the bits above all addresses. So a new
     * epoch forgets them all. */
    uintptr_t epoch;
    uintptr_t keys[RBI_LOAD_SIZES][RBI_KNOWN_LOADS];
};

extern __attribute__((visibility("default"))) struct rbi_known_loads rootball_known_loads;

/* Where the key of a load of 1, 2, 4 or 8 bytes belongs. */
static inline uintptr_t *rbi_load_key(uintptr_t address, size_t size)
{
    return &rootball_known_loads.keys[__builtin_ctzl(size)][address / size % RBI_KNOWN_LOADS];
}

#endif
