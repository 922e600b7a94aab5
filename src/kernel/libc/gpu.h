/* What kernels may call of libc, libm and the C++ runtime on a GPU.
 *
 * This folder is compiled for the host's triple and retargeted, as the user's code is, so both have
 * one ABI. What only a GPU has is declared here under the prefix "gpu.", which
 * compiler/codegen/library.c takes off. Tests define the same symbols, to run the rest on a CPU. */
#ifndef ROOTBALL_KERNEL_LIBC_GPU_H
#define ROOTBALL_KERNEL_LIBC_GPU_H

#include <stddef.h>

#define ON_GPU(name) __asm__("gpu." name)

/* The driver's. `arguments` holds each value at its own alignment. */
int gpu_print(const char *format, const void *arguments) ON_GPU("vprintf");
void *gpu_allocate(size_t size) ON_GPU("malloc");
void gpu_free(void *block) ON_GPU("free");
void gpu_fail(const char *claim, const char *file, unsigned line, const char *function,
              size_t character_size) ON_GPU("__assertfail");

/* Instructions, which flush subnormal numbers to zero. The first is good to 20 bits, and the others
 * to about 22. */
double gpu_reciprocal(double x) ON_GPU("llvm.nvvm.rcp.approx.ftz.d");
float gpu_reciprocalf(float x) ON_GPU("llvm.nvvm.rcp.approx.ftz.f");
float gpu_exp2f(float x) ON_GPU("llvm.nvvm.ex2.approx.ftz.f");
float gpu_log2f(float x) ON_GPU("llvm.nvvm.lg2.approx.ftz.f");

void gpu_fence(void) ON_GPU("llvm.nvvm.membar.gl");

/* Prints `message` and ends the launch with an error. */
_Noreturn void rootball_device_stop(const char *message);

#endif
