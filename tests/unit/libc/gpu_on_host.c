/* What only a GPU has, for a CPU. The approximations are about as rough as the instructions. */
#include "kernel/libc/gpu.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void *__libc_malloc(size_t size);
void __libc_free(void *block);

void *gpu_allocate(size_t size)
{
    return __libc_malloc(size);
}

void gpu_free(void *block)
{
    __libc_free(block);
}

/* What the driver was last given to print. */
char printed_format[1024];
unsigned char printed_values[16];

int gpu_print(const char *format, const void *arguments)
{
    *(char *)mempcpy(printed_format, format, strlen(format)) = 0;
    memcpy(printed_values, arguments, sizeof printed_values);
    return 0;
}

void rootball_device_stop(const char *message)
{
    (void)message;
    abort();
}

static double cut(double x, int fraction_bits)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof x);
    bits &= UINT64_MAX << (52 - fraction_bits);
    memcpy(&x, &bits, sizeof x);
    return x;
}

double gpu_reciprocal(double x)
{
    return cut(1 / x, 20);
}

float gpu_reciprocalf(float x)
{
    return (float)cut(1.0 / x, 23);
}

float gpu_exp2f(float x)
{
    return (float)cut((double)exp2l(x), 23);
}

float gpu_log2f(float x)
{
    return (float)cut((double)log2l(x), 22);
}
