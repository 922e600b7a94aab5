/* The one kernel that packs and unpacks, and the table that drives it.
 *
 * A job is an array on one side. Its work is one item for each word of each head entry. On the send
 * side every entry is a head. On the receive side an index that comes more than once has one head,
 * and its repeats hang from that in the buffer's order: one thread applies them all, so the result
 * needs no atomics and is the same on every run and device. */
#ifndef ROOTBALL_HALO_KERNEL_H
#define ROOTBALL_HALO_KERNEL_H

#include "engine/backend.h"

/* kernel_cuda.c spells out the layouts and numbers below. */
enum { RBI_HALO_INDEX_BITS = 40 };

struct rbi_halo_entry {
    uint64_t target;   /* the index, and above its bits the neighbour's position in the plan */
    uint32_t position; /* among the group's elements for that neighbour */
    uint32_t next;     /* the entry that repeats this index, or 0 */
};

struct rbi_halo_job {
    uint64_t array;    /* device address */
    uint64_t entries;  /* offset in the table of the group's entries, heads first */
    uint64_t sections; /* offset in the table of this array's buffer offset for each neighbour */
    uint64_t work;
    uint32_t words;     /* in an element */
    uint32_t word_size; /* 1, 2, 4 or 8 */
    uint64_t floating;
};

enum rbi_halo_action { RBI_HALO_PACK, RBI_HALO_OVERWRITE, RBI_HALO_SUM };

struct rbi_halo_launch {
    enum rbi_halo_action action;
    uintptr_t table, jobs, buffer; /* device addresses */
    size_t job_count;
    uint64_t most_work;
    /* Unless it is NULL, the buffer is copied here after packing, or from here before unpacking. */
    void *host;
    size_t size;
};

/* How one kind of memory runs it. All are called with the device bound; only `run` is required. */
struct rbi_halo_runner {
    rootball_status (*open)(void **self);
    void (*close)(void *self);
    /* Complete on return. */
    rootball_status (*run)(void *self, rootball_device *device,
                           const struct rbi_halo_launch *launch);
    rootball_status (*pin)(void *memory, size_t size);
    void (*unpin)(void *memory);
};

/* For the checker, which cannot see the library's own stores: `wrote` hears of each range that the
 * kernel writes on a sim device. Set once, before any plan is used. */
RBI_SHARED void rbi_halo_watch(void (*wrote)(uintptr_t address, size_t size));

extern const struct rbi_halo_runner rbi_halo_cuda_runner, rbi_halo_host_runner;

#endif
