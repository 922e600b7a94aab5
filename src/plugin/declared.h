/* The device's copies of `declare` variables. */
#ifndef ROOTBALL_PLUGIN_DECLARED_H
#define ROOTBALL_PLUGIN_DECLARED_H

#include "device/sim_queues.h"

/* Finds the `declare` variables of libraries that were loaded since the plugin was. Call it before
 * their first directive, outside any call of libgomp's. */
RBI_SHARED void rbi_plugin_rescan(void);

/* libgomp's addr_pair. */
struct rbi_address_pair {
    uintptr_t start, end;
};

/* For libgomp's load_image and unload_image. `image` is one that rbi_plugin_rescan registered. */
int rbi_declared_load(int device, const void *image, struct rbi_address_pair **table);
void rbi_declared_unload(int device, const void *image);

/* libgomp leaves a link's address behind when it unmaps. This clears those into a block that is
 * about to be released. */
struct rbi_sim_block;
void rbi_declared_unlink(const struct rbi_sim_block *block);

/* Puts the device's contents at the variables' host addresses. If it returns true, the other call
 * must follow the kernel. */
bool rbi_declared_swap_in(int device, void **arguments, size_t count);
void rbi_declared_swap_out(void);

/* Copies, but not to or from a variable while another thread's kernel has it swapped. */
void rbi_declared_copy(const struct rbi_work *work);

#endif
