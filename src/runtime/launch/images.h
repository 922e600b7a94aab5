/* The images that are loaded, and the kernels in them. */
#ifndef ROOTBALL_RUNTIME_LAUNCH_IMAGES_H
#define ROOTBALL_RUNTIME_LAUNCH_IMAGES_H

#include "kernel/image.h"
#include "rootball_acc.h"
#include "runtime/support.h"

#include <stdatomic.h>

#pragma GCC visibility push(hidden)

/* What a launch site remembers. It is never freed, since a site may outlive its image. */
struct rbi_loaded_kernel {
    struct rbi_loaded_image *owner;
    size_t index; /* among the image's kernels */
    atomic_bool has_warned;
};

struct rbi_loaded_image {
    struct rbi_loaded_image *next;
    const struct rbi_image *_Atomic image;  /* NULL once it is removed */
    struct rbi_gpu_module *_Atomic modules; /* one for each context in which it has run */
    struct rbi_loaded_kernel kernels[];
};

/* Stops the program if no image has the kernel for this machine. */
struct rbi_loaded_kernel *rbi_find_kernel(struct rootball_acc_kernel *site,
                                          enum rbi_machine machine,
                                          const struct rbi_origin *origin);

#pragma GCC visibility pop

#endif
