/* The calls that fake_driver.c leaves out. */
#include "device/cuda_driver.h"
#include "fake_driver.h"

static int unsupported(void)
{
    return FAKE_NOT_SUPPORTED;
}

#define FAKE(name, suffix, ...)                                                                    \
    RBI_SHARED int cu##name##_default(void) __asm__("cu" #name suffix)                             \
        __attribute__((weak, alias("unsupported")));
RBI_CUDA_CALLS(FAKE)
