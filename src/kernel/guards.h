/* How sim faults where a GPU would. compiler/codegen/guards.c adds these calls to its kernels, the
 * first two by way of shortcuts.c, and runtime/launch/guards.c answers them. */
#ifndef ROOTBALL_KERNEL_GUARDS_H
#define ROOTBALL_KERNEL_GUARDS_H

#include <stdint.h>

/* The type of `rootball_unguarded`, the range that all device memory lies in. An address is in it
 * if it is below `size` once `bias` is added. The runtime sets it before a kernel starts. */
struct rbi_unguarded {
    uintptr_t bias, size;
};

/* Stops the program if this address is null, or only the host could touch it. */
void rootball_guard(const void *address, const char *file, int line);

/* The same for kernels with writable data of their own, which is static and has no symbol. In a
 * stripped program that goes for some of the host's data too. */
void rootball_guard_unless_unnamed(const void *address, const char *file, int line);

/* For a block that a kernel has allocated, which on sim lies in the host's heap. */
void rootball_guard_allow(const void *block);

/* Stops the program if the block that is about to be freed is device memory, and so no kernel's. */
void rootball_guard_free(const void *block, const char *file, int line);

#endif
