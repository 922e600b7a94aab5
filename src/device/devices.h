/* What Rootball's other libraries, its tools and its tests may know about devices. */
#ifndef ROOTBALL_DEVICE_DEVICES_H
#define ROOTBALL_DEVICE_DEVICES_H

#include "engine/backend.h"

#include <stdatomic.h>

/* ---- Opening ---- */

/* rootball_open, except that a failure is recorded and not logged. */
RBI_SHARED rootball_status rbi_open(const char *name, rootball_device **device);

/* The kinds' names, from 0; NULL after the last. */
RBI_SHARED const char *rbi_kind_name(size_t index);

/* How many devices of a kind there are; NULL is the default device's kind. Fails, with the reason,
 * if there are none. */
RBI_SHARED rootball_status rbi_count_devices(const char *kind, int *count);

/* Opens a device and makes it the calling thread's current one of its kind, as cudaSetDevice,
 * acc_set_device_num or omp_set_default_device would. `kind` may be NULL, as above. */
RBI_SHARED rootball_status rbi_select_device(const char *kind, int number,
                                             rootball_device **device);

/* acc_device_t and acc_device_property_t as GCC has them. NVIDIA's shares the default and the host.
 */
enum {
    RBI_GOMP_NONE = 0,
    RBI_GOMP_DEFAULT = 1,
    RBI_GOMP_HOST = 2,
    RBI_GOMP_NOT_HOST = 4,
    RBI_GOMP_SIM = 8 /* the sim plugin takes the place of AMD's */
};
enum {
    RBI_GOMP_MEMORY = 1,
    RBI_GOMP_FREE_MEMORY = 2,
    RBI_GOMP_NAME = 0x10001,
    RBI_GOMP_VENDOR = 0x10002,
    RBI_GOMP_DRIVER = 0x10003
};

/* A function of the OpenACC runtime itself, past any library that interposes it; or NULL. */
RBI_SHARED void *rbi_openacc_symbol(const char *name);

/* ---- What a device's memory really is ---- */

enum rbi_memory_kind {
    RBI_MEMORY_OPAQUE, /* only the back end's copies reach it */
    RBI_MEMORY_SIM,    /* the CPU can use its addresses */
    RBI_MEMORY_CUDA    /* the driver's calls work between the back end's bind and unbind */
};

struct rbi_memory {
    enum rbi_memory_kind kind;
    int number;          /* the sim device, or the CUdevice */
    void *context;       /* the CUcontext; it can change after rootball_reset */
    uint64_t context_id; /* unlike the handle, never reused */
};

RBI_SHARED struct rbi_memory rbi_device_memory(const rootball_device *device);

/* Starts one copy on a CUDA stream. */
RBI_SHARED rootball_status rbi_cuda_copy(enum rbi_direction direction, struct rbi_piece piece,
                                         void *stream);

/* ---- For the wrapper's runtime ---- */

/* The devices of a wrapped program's directives. There are none while those run on the host. */
struct rbi_wrapper_devices {
    int (*count)(void);
    rootball_device *(*open)(int number); /* -1 for the thread's current one, which may be NULL */
    void (*select)(int number);
};

/* Makes them the default device, ahead of ROOTBALL_DEVICE, and what "openacc" means. Any other name
 * for the same memory then gives the same device, so that no byte gets two copies. */
RBI_SHARED void rbi_set_wrapper_devices(const struct rbi_wrapper_devices *devices);
bool rbi_has_wrapper_devices(void);

/* These two do not ask the wrapper. The first opens sim, or a GPU's primary context. */
RBI_SHARED rootball_status rbi_open_memory(enum rbi_memory_kind memory, int number,
                                           rootball_device **device);
RBI_SHARED rootball_status rbi_open_libgomp(int number, rootball_device **device);

/* Replaces a device's queue functions, and its `wait` if `queues` has one. */
RBI_SHARED void rbi_give_queues(rootball_device *device, const struct rbi_backend *queues);

/* ---- The sim devices' memory ---- */

enum {
    RBI_SIM_ALIGNMENT = 256, /* as cuMemAlloc's */
    /* Fills fresh and freed memory. It is huge as any number, and faults as a pointer. */
    RBI_SIM_POISON = 0x7f
};

/* One range holds all sim devices. Both are 0 before the first allocation. */
struct rbi_sim_range {
    _Atomic uintptr_t start, size;
};
RBI_SHARED extern struct rbi_sim_range rbi_sim_range;

/* Whether these bytes lie in the sim devices' range, allocated or not. Takes no lock. */
static inline bool rbi_sim_contains(uintptr_t address, size_t size)
{
    uintptr_t total = atomic_load_explicit(&rbi_sim_range.size, memory_order_acquire);
    uintptr_t offset = address - atomic_load_explicit(&rbi_sim_range.start, memory_order_relaxed);
    return offset < total && size <= total - offset;
}

struct rbi_sim_block {
    uintptr_t start;
    size_t size; /* as asked for */
    int number;  /* of its device */
};

/* The live allocation that holds this address. Takes no lock; a binary search. */
RBI_SHARED bool rbi_sim_find(uintptr_t address, struct rbi_sim_block *block);

RBI_SHARED int rbi_sim_count(void);
RBI_SHARED uint64_t rbi_sim_capacity(void); /* of each device */
RBI_SHARED rootball_status rbi_sim_allocate(int number, size_t size, uintptr_t *address);

/* False if no live allocation starts here. */
RBI_SHARED bool rbi_sim_release(uintptr_t address);

/* Fails if a piece's device side is not inside one live allocation, or on demand. */
RBI_SHARED rootball_status rbi_sim_check_transfer(enum rbi_direction direction,
                                                  const struct rbi_piece *pieces, size_t count);

/* Marks what a kernel has stored; see kernel/marks.h. Any thread. */
struct rbi_sim_store {
    uintptr_t start, end;
};
RBI_SHARED void rbi_sim_mark(struct rbi_mark_map map, const struct rbi_sim_store *stores,
                             size_t count);

/* What is live on one device. */
struct rbi_sim_usage {
    uint64_t allocations, bytes, staging_allocations, channels;
};
RBI_SHARED struct rbi_sim_usage rbi_sim_usage(int number);

/* ---- Failures on demand, for all sim devices together ---- */

enum rbi_sim_event { RBI_SIM_ALLOCATION, RBI_SIM_STAGING, RBI_SIM_TRANSFER, RBI_SIM_EVENT_COUNT };

/* Makes the nth such event from now fail, once; 1 is the next, and 0 cancels. Returns whether the
 * previous request was still to happen. A failed transfer copies nothing. */
RBI_SHARED bool rbi_sim_fail(enum rbi_sim_event event, uint64_t nth);

/* ---- From the libgomp plugin ---- */

/* Says that OpenACC's radeon devices are the sim devices. `queue_numbered` gives a queue of the
 * calling thread's OpenACC device, or NULL if it was never used. */
struct rbi_sim_queue;
RBI_SHARED void rbi_sim_attach_plugin(struct rbi_sim_queue *(*queue_numbered)(int number));

#endif
