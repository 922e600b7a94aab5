/* Prints the default device's name. Built with a kernel of each programming model, and none. */
#include "rootball.h"

#include <stdio.h>

#ifdef CUDA_KERNEL
__attribute__((section(".nv_fatbin"), used)) static const char gpu_code[] = "as nvcc leaves it";
#endif

int main(void)
{
    int touched = 0;
#if defined _OPENACC
#pragma acc parallel copy(touched)
#elif defined OPENMP_KERNEL
#pragma omp target map(touched)
#elif defined _OPENMP
#pragma omp parallel num_threads(1)
#endif
    touched = 1;
    rootball_device *device = ROOTBALL_DEFAULT;
    if (device)
        puts(rootball_device_name(device));
    return device && touched ? 0 : 1;
}
