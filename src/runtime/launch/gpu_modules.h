/* An image's code in one GPU's context. These need that context current. */
#ifndef ROOTBALL_RUNTIME_LAUNCH_GPU_MODULES_H
#define ROOTBALL_RUNTIME_LAUNCH_GPU_MODULES_H

#include "runtime/launch/run.h"

#pragma GCC visibility push(hidden)

enum { RBI_MOST_WARPS = 32 };

struct rbi_gpu_function {
    void *_Atomic handle;
    /* By a block's warps: one more than the blocks that a processor holds, or 0 until asked. */
    _Atomic unsigned char resident[RBI_MOST_WARPS + 1];
};

struct rbi_gpu_module {
    struct rbi_gpu_module *next;
    const struct rbi_accelerator *accelerator;
    uint64_t context_id;
    void *handle;
    bool is_marking;

    /* A launch that uses globals or marks holds the lock. */
    pthread_mutex_t lock;
    uintptr_t table;
    void **addresses; /* what the table holds */
    uintptr_t mark_map;
    uint64_t marks_version;

    struct rbi_gpu_function functions[][RBI_VARIANTS];
};

/* Loads the run's image at its first launch on this GPU. Stops the program if it cannot. */
struct rbi_gpu_module *rbi_gpu_module_of(const struct rbi_run *run);

/* The same for a variant of the run's kernel. */
struct rbi_gpu_function *rbi_gpu_function_of(struct rbi_gpu_module *module,
                                             const struct rbi_run *run, unsigned variant);

unsigned rbi_resident_blocks(struct rbi_gpu_function *function, unsigned threads);

/* Brings the kernel's entries in the table of globals up to date, and the map of marks. */
rootball_status rbi_set_gpu_globals(struct rbi_gpu_module *module, const struct rbi_run *run);

/* This one needs no context. */
void rbi_unload_gpu_modules(struct rbi_loaded_image *image);

#pragma GCC visibility pop

#endif
