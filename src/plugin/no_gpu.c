/* A plugin with no devices, which the sim plugin loads under the soname of libgomp's NVIDIA one.
 * libgomp prefers NVIDIA devices, and a program built for sim has no code for them. */
#include "plugin/abi.h"

#include <stdlib.h>

RBI_SHARED unsigned GOMP_OFFLOAD_version(void)
{
    return rbi_libgomp_abi();
}

RBI_SHARED unsigned GOMP_OFFLOAD_get_caps(void)
{
    return 0;
}

RBI_SHARED int GOMP_OFFLOAD_get_num_devices(void)
{
    return 0;
}

/* libgomp wants these to exist, and calls them only for a device. */
static void never_called(void)
{
    abort();
}

#define UNUSED(name)                                                                               \
    RBI_SHARED void GOMP_OFFLOAD_##name(void) __attribute__((alias("never_called")))
UNUSED(get_name);
UNUSED(get_type);
UNUSED(init_device);
UNUSED(fini_device);
UNUSED(load_image);
UNUSED(unload_image);
UNUSED(alloc);
UNUSED(free);
UNUSED(dev2host);
UNUSED(host2dev);
