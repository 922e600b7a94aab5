/* Ranges of addresses, and arithmetic on them. */
#ifndef ROOTBALL_BASE_ADDRESS_H
#define ROOTBALL_BASE_ADDRESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RBI_MIN(a, b) ((a) < (b) ? (a) : (b))
#define RBI_MAX(a, b) ((a) > (b) ? (a) : (b))

enum {
    RBI_ADDRESS_BITS = 48,
    RBI_NULL_PAGE = 4096 /* addresses below it come from null pointers */
};

struct rbi_extent {
    uintptr_t start;
    size_t size;
};

static inline uintptr_t rbi_round_up(uintptr_t value, uintptr_t power_of_two)
{
    return (value + power_of_two - 1) & ~(power_of_two - 1);
}

#endif
