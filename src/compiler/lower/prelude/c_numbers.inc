/* Goes before the device's text of a unit that keeps pointers in unions or integers.
 * codegen/numbers.c puts in the calls of these, and knows them by their symbols. */
#include "kernel/addresses.h"

#define DEFINE(result, name, parameters)                                                           \
    result name parameters __asm__(#name) __attribute__((weak, nodebug));                          \
    result name parameters

typedef unsigned long __attribute__((may_alias)) rootball_word_;

/* A value that is no address of the first side stays as it is. */
static __attribute__((nodebug)) unsigned long rootball_other_side_(unsigned long value,
                                                                   int is_from_device)
{
    unsigned long count = rootball_address_map_->count;
    const struct rootball_address_range *range =
        (const struct rootball_address_range *)(rootball_address_map_ + 1) + is_from_device * count;
    if (!count || value < range->start)
        return value;
    for (; count > 1; count -= count / 2)
        range += range[count / 2].start <= value ? count / 2 : 0;
    return value - range->start <= range->size ? value + range->shift : value;
}

DEFINE(unsigned long, rootball_device_address_, (unsigned long number))
{
    return rootball_other_side_(number, 0);
}

/* The bytes from `place` to the end of its word, which it is `offset` bytes into, as the host has
 * them. */
DEFINE(unsigned long, rootball_read_number_, (const char *place, unsigned long offset))
{
    return rootball_other_side_(*(const rootball_word_ *)(place - offset), 1) >> 8 * offset;
}

DEFINE(void, rootball_restore_number_, (char *place, unsigned long offset))
{
    rootball_word_ *word = (rootball_word_ *)(place - offset);
    unsigned long number = rootball_other_side_(*word, 1);
    if (number != *word)
        *word = number;
}
