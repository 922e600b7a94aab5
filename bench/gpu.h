/* What the peers need of CUDA, through its driver. Without a GPU, host memory stands in for the
 * device's, so that the same code can be checked anywhere. Any failure ends the program. */
#ifndef ROOTBALL_BENCH_GPU_H
#define ROOTBALL_BENCH_GPU_H

#include "structures.h"

/* Makes GPU 0's primary context current. Returns false if there is none. */
bool gpu_open(void);

/* Each further thread calls this before the others. */
void gpu_bind(void);

enum memory { DEVICE_MEMORY, PINNED_MEMORY, MANAGED_MEMORY };

void *gpu_allocate(enum memory memory, size_t size);
void gpu_free(enum memory memory, void *address);

/* Both return when the copy is complete, or the host's bytes are free to change. */
void gpu_send(void *to, const void *from, size_t size);
void gpu_receive(void *to, const void *from, size_t size);

void *gpu_open_stream(void);
void gpu_start_send(void *stream, void *to, const void *from, size_t size);
void gpu_start_receive(void *stream, void *to, const void *from, size_t size);

/* NULL is the default stream. */
void gpu_wait(void *stream);

void gpu_prefetch(void *managed, size_t size, bool to_device);

/* As structure_visit with an increment of 1, for a copy on the device. */
uint64_t gpu_visit(const struct structure *structure, void *root);

extern const char gpu_kernels[];

#endif
