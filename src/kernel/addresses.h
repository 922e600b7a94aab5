/* Where each piece of the host's data lies on the device, for kernels that treat pointers as
 * numbers; see compiler/codegen/numbers.c. This ends up in preprocessed C and C++, so it includes
 * nothing. */
#ifndef ROOTBALL_KERNEL_ADDRESSES_H
#define ROOTBALL_KERNEL_ADDRESSES_H

/* The addresses from `start` to `start + size`, both included, are `shift` further on the other
 * side.
 */
struct rootball_address_range {
    unsigned long start, size, shift;
};

/* `count` ranges of the host's addresses follow it, in order, and then as many of the device's. */
struct rootball_address_map {
    unsigned long count;
};

/* The runtime's is empty, which is right for the host. On a device, a launch puts the device's own
 * in its place, as it would the copy of a global. */
extern const struct rootball_address_map rootball_address_map_[];

#endif
