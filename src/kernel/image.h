/* What a link leaves in an executable or shared library for the runtime: its kernels, in each form
 * that the options asked for. compiler/codegen writes it, and runtime/launch reads it. */
#ifndef ROOTBALL_KERNEL_IMAGE_H
#define ROOTBALL_KERNEL_IMAGE_H

#include <stddef.h>

/* What a kernel's code is for. */
enum rbi_machine {
    RBI_MACHINE_GPU,
    RBI_MACHINE_SIM, /* the GPU's schedule on a CPU, with threads that take turns */
    RBI_MACHINE_HOST /* host memory: one thread, or under multicore a block of one for each core */
};

/* A kernel is compiled in up to three variants, and each launch picks one. */
enum { RBI_VARIANTS = 4 };

/* On a CPU, what a GPU's thread reads from special registers. */
struct rbi_thread {
    unsigned thread, threads; /* in its block */
    unsigned block, blocks;   /* in its group; see kernel/schedule.h */
    unsigned group;
    void *shared;        /* RBI_SHARED_BYTES for each block, aligned to 16, zero at first */
    void (*yield)(void); /* lets other threads of the launch run; barriers spin on it */
};

enum { RBI_SHARED_BYTES = 16384 };

typedef void rbi_cpu_kernel(const void *parameters, const struct rbi_thread *self);

/* One kernel for one machine. A variant that it lacks is null. */
struct rbi_kernel_code {
    const void *schedule; /* aligned to 8; see kernel/schedule.h. Null if not built for it */
    /* The name of a PTX entry, which takes the parameters by value, or an rbi_cpu_kernel. */
    const void *variants[RBI_VARIANTS];
};

struct rbi_kernel {
    const char *key, *instance;     /* as in struct rootball_acc_kernel */
    struct rbi_kernel_code code[3]; /* by enum rbi_machine */
    /* The image's globals that it can reach, by index. */
    size_t global_count;
    const unsigned *globals;
};

/* A variable that device code reaches by its symbol, as a routine does one in `declare`. Device
 * code finds its address in a table, in the order of these, and each launch fills in those that its
 * kernel can reach: the device's copy, or on the host the variable itself. */
struct rbi_image_global {
    void *host;
    size_t size;
    const char *name; /* the user's */
    unsigned flags;
};

enum rbi_image_global_flag {
    RBI_GLOBAL_WRITTEN = 1, /* device code may store to it */
    RBI_GLOBAL_HOLDS_POINTERS = 2,
    /* A function or a vtable. The table gets `host` itself on every machine. */
    RBI_GLOBAL_HOST_ADDRESS = 4
};

enum rbi_image_flag { RBI_IMAGE_USES_HEAP = 1, RBI_IMAGE_RECURSES = 2, RBI_IMAGE_CALLS_CUDA = 4 };

#define RBI_GPU_GLOBALS "rootball_globals" /* the table's symbol in the PTX */

struct rbi_image {
    unsigned abi; /* ROOTBALL_ACC_ABI */
    unsigned flags;
    struct rbi_gpu_code {
        const char *ptx; /* or null */
        /* What the link made of the PTX for some GPUs, up to a null. The driver may refuse any. */
        const void *const *cubins;
    } gpu[2]; /* the second marks its stores */
    /* Under RBI_IMAGE_CALLS_CUDA, nvcc's fat binaries to link the PTX with, up to a null. */
    const struct rbi_cuda_code {
        const void *bytes;
        size_t size;
    } * cuda;
    size_t kernel_count;
    const struct rbi_kernel *kernels;
    size_t global_count;
    const struct rbi_image_global *globals;
    /* Points the calling thread's table at `addresses`, for sim's and the host's kernels. */
    void (*use_globals)(void *const *addresses);
};

/* An image calls these from a constructor and a destructor of priority 101. */
__attribute__((visibility("default"))) void rootball_acc_add_image(const struct rbi_image *image);
__attribute__((visibility("default"))) void
rootball_acc_remove_image(const struct rbi_image *image);

#endif
