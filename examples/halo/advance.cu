#include "mesh.h"

#include <stdio.h>

static __global__ void advance(const mesh *on_device, int first, int past)
{
    int node = first + blockIdx.x * blockDim.x + threadIdx.x;
    if (node < past)
        advance_node(on_device, node);
}

int advance_on_gpu(mesh *on_device, int first, int past)
{
    advance<<<(past - first) / 256 + 1, 256>>>(on_device, first, past);
    cudaError_t error = cudaGetLastError();
    if (error != cudaSuccess)
        fprintf(stderr, "halo example: %s\n", cudaGetErrorString(error));
    return error;
}
