/* How a launch, which the user's compiler builds, names a kernel, which clang builds. The `key` is
 * the same text on both sides, and stands for one construct of one unit. In a template or generic
 * lambda, the `instance` tells apart the kernels that one construct gives. */
#ifndef ROOTBALL_COMPILER_LOWER_IDENTITY_H
#define ROOTBALL_COMPILER_LOWER_IDENTITY_H

#include "compiler/analysis/program.h"

struct kernel_identity {
    /* Declarations for the construct's block, in the host's text and in the device's. */
    const char *host_declarations, *device_declarations;
    const char *host_kernel;   /* an expression for a struct rootball_acc_kernel * */
    const char *device_marker; /* the statement that calls rootball_kernel, in the entry */
};

struct kernel_identity identify_kernel(struct program *program, const struct directive *construct);

/* lambdas.c: in both texts, gives the lambdas that kernels call one layout and one name. */
void settle_lambdas(struct program *program);

#endif
