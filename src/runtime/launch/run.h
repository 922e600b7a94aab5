/* One launch under way. launch.c finds the kernel and the device's names for its data; the
 * machine's executor gives memory to the arguments that need it, plans the grid, and runs it. */
#ifndef ROOTBALL_RUNTIME_LAUNCH_RUN_H
#define ROOTBALL_RUNTIME_LAUNCH_RUN_H

#include "runtime/launch/geometry.h"
#include "runtime/launch/images.h"
#include "runtime/openacc/accelerator.h"

#pragma GCC visibility push(hidden)

/* An argument that needs memory which the kernel can reach, for the length of the launch: a COPIED
 * one, or a RESULT that is not present. */
struct rbi_staged {
    void *host;
    size_t size;
    size_t offset; /* among the launch's copies, or its results */
    bool is_result;
    struct rootball_acc_result *pointers; /* what the kernel gets; of a copy, only `to` */
};

enum { RBI_STAGED_ALIGNMENT = 64, RBI_STAGED_RESULT_BYTES = 65536 };

struct rbi_run {
    const struct rootball_acc_launch *launch;
    const struct rbi_origin *origin;
    struct rbi_loaded_kernel *loaded;
    const struct rbi_image *image;
    const struct rbi_kernel *kernel;
    struct rbi_accelerator *accelerator; /* NULL on the host */
    struct rbi_queue *queue;
    struct rbi_mark_map marks; /* its count is 0 if no store needs a mark */

    struct rbi_argument *arguments;
    struct rbi_staged *staged;
    size_t staged_count, copies_size, results_size;
    void **globals; /* the image's table; only the kernel's own entries are set */
};

/* Reads device memory as the kernel will find it, so after the work on its queue. False if that is
 * no memory of the device's. `context` is the run. */
bool rbi_read_gpu(void *context, uintptr_t address, void *to, size_t size);
bool rbi_read_sim(void *context, uintptr_t address, void *to, size_t size);

/* Whether an address of the run's machine stands for host data. Sets *start to the start of that
 * data's allocation, or to 0. */
bool rbi_find_host_allocation(const struct rbi_run *run, uintptr_t address, uintptr_t *start);

/* Says where the copies and the results lie. */
void rbi_place_staged(const struct rbi_run *run, uintptr_t copies, uintptr_t results);

/* `request` says what differs between the machines; the rest comes from the run. */
void rbi_plan(struct rbi_run *run, struct rbi_geometry_request request,
              struct rbi_geometry *geometry);

/* `is_fault` tells a kernel that failed as it ran from one that could not start. */
rootball_status rbi_run_on_gpu(struct rbi_run *run, bool *is_fault);
rootball_status rbi_run_on_sim(struct rbi_run *run);
void rbi_run_on_host(struct rbi_run *run, bool on_all_cores);

#pragma GCC visibility pop

#endif
