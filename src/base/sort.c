/* A radix sort, over only the digits in which the addresses differ. */
#include "base/sort.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { DIGIT_BITS = 10, DIGITS = 1 << DIGIT_BITS, FEW_ITEMS = 128 };

static inline uintptr_t address_of(const void *item)
{
    uintptr_t address;
    memcpy(&address, item, sizeof address);
    return address;
}

static int by_address(const void *left, const void *right)
{
    return (address_of(left) > address_of(right)) - (address_of(left) < address_of(right));
}

static void sort_by_digit(char *to, const char *from, size_t count, size_t size, unsigned shift)
{
    const char *const end = from + count * size;
    size_t offsets[DIGITS + 1] = {0};
    for (const char *item = from; item < end; item += size)
        offsets[(address_of(item) >> shift) % DIGITS + 1] += size;
    for (size_t i = 1; i < DIGITS; i++)
        offsets[i] += offsets[i - 1];
    for (const char *item = from; item < end; item += size) {
        size_t *offset = &offsets[(address_of(item) >> shift) % DIGITS];
        for (size_t at = 0; at < size; at += sizeof(uintptr_t))
            memcpy(to + *offset + at, item + at, sizeof(uintptr_t));
        *offset += size;
    }
}

void rbi_sort_by_address(void *items, size_t count, size_t size)
{
    char *from = items;
    uintptr_t differing = 0;
    bool in_order = true;
    for (size_t i = 1; i < count; i++) {
        differing |= address_of(from + i * size) ^ address_of(from);
        in_order &= address_of(from + (i - 1) * size) <= address_of(from + i * size);
    }
    if (in_order)
        return;
    char *spare = count > FEW_ITEMS ? rbi_alloc(count * size) : NULL, *to = spare;
    if (!spare) {
        qsort(items, count, size, by_address);
        return;
    }
    while (differing) {
        const unsigned shift = (unsigned)__builtin_ctzll(differing);
        differing &= ~((uintptr_t)(DIGITS - 1) << shift);
        sort_by_digit(to, from, count, size, shift);
        from = to;
        to = to == spare ? items : spare;
    }
    if (from != items)
        memcpy(items, from, count * size);
    rbi_free(spare, count * size);
}
