/* A libcuda.so.1 whose cuInit returns the number in FAKE_CUDA_INIT. */
#include "device/cuda_driver.h"

#include <stdlib.h>

static int initialize(void)
{
    const char *result = getenv("FAKE_CUDA_INIT");
    return result ? (int)strtol(result, NULL, 10) : RBI_CU_ERROR_NO_DEVICE;
}

#define FAKE(name, suffix, ...)                                                                    \
    RBI_SHARED int fake_##name(void) __asm__("cu" #name suffix)                                    \
        __attribute__((alias("initialize")));
RBI_CUDA_CALLS(FAKE)
