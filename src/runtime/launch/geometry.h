/* Decides how one launch fills a machine, from the kernel's schedule and this launch's arguments.
 */
#ifndef ROOTBALL_RUNTIME_LAUNCH_GEOMETRY_H
#define ROOTBALL_RUNTIME_LAUNCH_GEOMETRY_H

#include "kernel/schedule.h"
#include "rootball_acc.h"

#include <stdbool.h>
#include <stdint.h>

/* An argument as the kernel gets it. */
struct rbi_argument {
    const void *bytes;
    size_t size;
    const void *host; /* if it is a pointer to a device's copy, what the host calls that; or null */
};

struct rbi_geometry_request {
    enum rbi_machine machine;
    const void *schedule;
    const struct rootball_acc_launch *launch; /* for its sizes */
    const struct rbi_argument *arguments;     /* launch->argument_count of them */
    unsigned processors;                      /* a GPU's multiprocessors, or the host's threads */
    size_t scratch_limit;                     /* what is reasonable; one team may need more */
    /* These get `context`. How many blocks of this variant a GPU's processor holds at once; 0 if
     * the block is too large. It is asked at each launch, and only on a GPU. */
    unsigned (*resident_blocks)(void *context, unsigned variant, unsigned threads);
    /* Reads the machine's memory as the kernel will find it. False if that is not an address. */
    bool (*read)(void *context, uintptr_t address, void *to, size_t size);
    /* A number that two addresses of the machine share if indexing could lead from one to the
     * other, such as the start of their allocation; 0 if it is not known. */
    uintptr_t (*allocation)(void *context, uintptr_t address);
    void *context;
};

struct rbi_geometry {
    unsigned variant, blocks, threads;
    unsigned groups; /* each has an equal part of the blocks */
    /* On a CPU: threads wait for others of their block, so each needs a stack of its own. */
    bool waits;
    /* Threads wait for other blocks too, so all must run at once. */
    bool cooperative;
    /* Device memory, aligned to 256, that no other launch uses at the same time. Its first
     * RBI_SCRATCH_COUNTERS bytes must have been zero when it was new. */
    size_t scratch_size;
    /* Why the launch keeps an outermost loop in order, in the user's names; or null. */
    const char *obstacle;
    size_t parameter_size;
    _Alignas(16) unsigned char parameters[RBI_PARAMETER_BYTES];
};

/* Stops the program if the arguments are not those that the kernel was compiled for. */
void rbi_plan_geometry(const struct rbi_geometry_request *request, struct rbi_geometry *geometry);

/* Before the launch, if scratch_size is not 0. */
void rbi_set_scratch(struct rbi_geometry *geometry, uintptr_t scratch);

#endif
