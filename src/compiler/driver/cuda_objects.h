/* Objects from `nvcc -rdc`, whose __device__ functions kernels may call. Their GPU code goes into
 * the image as it is, and the driver links it with the kernels when the program runs. */
#ifndef ROOTBALL_COMPILER_DRIVER_CUDA_OBJECTS_H
#define ROOTBALL_COMPILER_DRIVER_CUDA_OBJECTS_H

#include "compiler/support.h"

struct cuda_object {
    const char *path;
    struct text code; /* a fat binary */
    /* nvcc gives each __device__ function a symbol for the host too, so these include them all. */
    string_list defined;
    string_list undefined;
    bool has_kernels;
    bool has_variables; /* kernels would get copies of their own, which CUDA's calls miss */
};

typedef LIST(struct cuda_object) cuda_object_list;

/* Those of the arguments that name such an object. */
cuda_object_list read_cuda_objects(const string_list *arguments);

/* Each object registers itself through a function that `nvcc -dlink` would supply. For those that
 * have nothing to register, the link gets an object in which that function does nothing. */
string_list with_cuda_registration(const cuda_object_list *objects, const string_list *link);

/* For a link that has failed. */
void explain_cuda_objects(const cuda_object_list *objects);

#endif
