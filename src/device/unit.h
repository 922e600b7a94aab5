/* What the back ends share among themselves.
 *
 * A device has two sides. Its kind says how the program names it and which runtime's table and
 * queues go with it. Its memory says how bytes get there. An openacc device on an NVIDIA card is
 * the CUDA memory functions with OpenACC's table and queues laid over them, so every back end has
 * the same `self`: a unit. */
#ifndef ROOTBALL_DEVICE_UNIT_H
#define ROOTBALL_DEVICE_UNIT_H

#include "device/devices.h"

#include <pthread.h>

struct rbi_unit;

/* Returns from the calling function if `call` fails. */
#define RBI_TRY_DEVICE(call)                                                                       \
    do {                                                                                           \
        rootball_status rbi_tried = (call);                                                        \
        if (rbi_tried != ROOTBALL_OK)                                                              \
            return rbi_tried;                                                                      \
    } while (0)

enum rbi_cuda_kernel_name {
    RBI_CUDA_COPY_MANY,
    RBI_CUDA_COPY_ONE,
    RBI_CUDA_TAKE_MARKS,
    RBI_CUDA_KERNELS
};

struct rbi_cuda {
    /* Finds the context anew, since the program may replace it while Rootball holds nothing. */
    rootball_status (*find_context)(struct rbi_unit *unit, void **context);
    void *_Atomic context;
    _Atomic uint64_t context_id; /* unlike the handle, never reused */
    _Atomic size_t held;         /* allocations and channels */
    bool registers_staging;

    pthread_mutex_t lock; /* for the rest */
    size_t channels;
    struct rbi_cuda_kernel {
        void *module, *function;
        bool tried;
    } kernels[RBI_CUDA_KERNELS];
    void *probe_stream; /* has only empty kernels, which tell whether the device is full */
};

struct rbi_unit {
    struct rbi_backend backend;
    const struct rbi_kind *kind;
    int number;
    uint64_t variant; /* tells apart units of one kind and number: a context, a device type */
    char description[128];

    enum rbi_memory_kind memory;
    int memory_number;
    struct rbi_cuda cuda;
    /* For opaque memory: one synchronous copy. */
    rootball_status (*copy)(struct rbi_unit *unit, enum rbi_direction direction,
                            struct rbi_piece piece);

    rootball_device *device;
    struct rbi_unit *next;
};

enum { RBI_CURRENT = -1 };

struct rbi_kind {
    const char *name;
    /* Fails, with the reason, if there are no devices. */
    rootball_status (*count)(int *count);
    /* Settles which unit is meant by a valid *number, or by RBI_CURRENT. Runs on every open. */
    rootball_status (*identify)(int *number, uint64_t *variant);
    /* Fills a unit whose kind, number and variant are set. */
    rootball_status (*set_up)(struct rbi_unit *unit);
    /* Makes a unit what RBI_CURRENT means on this thread. A kind has one of these: the first takes
     * a valid number before the unit is opened, so that opening starts no other device. */
    void (*select_number)(int number);
    rootball_status (*select_unit)(struct rbi_unit *unit);
};

extern const struct rbi_kind rbi_cuda_kind, rbi_openacc_kind, rbi_openmp_kind, rbi_sim_kind;

/* Each gives the unit its memory functions and a description. */
void rbi_use_sim_memory(struct rbi_unit *unit, int number);
rootball_status rbi_use_cuda_memory(struct rbi_unit *unit,
                                    rootball_status (*find_context)(struct rbi_unit *, void **));
/* Leaves allocate, release, copy and the description to the caller. */
void rbi_use_opaque_memory(struct rbi_unit *unit);

/* Staging memory for a device that has no faster kind. */
rootball_status rbi_map_staging(void *self, size_t size, void **memory);
void rbi_unmap_staging(void *self, void *memory, size_t size);

/* ---- cuda.c, cuda_copy.c and cuda_kernels.c ---- */

/* Whether the process is exiting and the context is already gone. Valid while bound. */
bool rbi_cuda_gone(void);
void rbi_cuda_add_channels(struct rbi_backend *backend);

/* Loads it at first use. NULL if the driver cannot compile it, or this build lacks it. */
void *rbi_cuda_kernel(struct rbi_cuda *cuda, enum rbi_cuda_kernel_name name);
bool rbi_cuda_has_kernel(enum rbi_cuda_kernel_name name);

/* Call with the lock held. */
void rbi_cuda_unload_kernels(struct rbi_cuda *cuda);

/* ---- sim.c and sim_memory.c ---- */

/* Counts an event, and says whether it is the one that must fail. */
bool rbi_sim_must_fail(enum rbi_sim_event event);
void rbi_sim_count_allocations(int number, struct rbi_sim_usage *usage);

enum { RBI_SIM_MAX_DEVICES = 64 };

#endif
