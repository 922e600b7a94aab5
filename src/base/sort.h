/* Sorting by address. A structure can have an address to sort for each of its pointers, and qsort
 * would then take longer than sending it. */
#ifndef ROOTBALL_BASE_SORT_H
#define ROOTBALL_BASE_SORT_H

#include <stddef.h>

/* For items that start with a uintptr_t. Those with the same one end up in any order. */
void rbi_sort_by_address(void *items, size_t count, size_t size);

#endif
