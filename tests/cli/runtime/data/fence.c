/* The callbacks of -fsanitize=kernel-address. A kernel may touch device memory, its own stack and
 * its arguments, and nothing else. */
#include "device/devices.h"
#include "plugin/plugin.h"

#include <stdio.h>
#include <stdlib.h>

static _Thread_local uintptr_t kernel_frame;
static _Atomic unsigned long device_accesses;

static void starting(struct rbi_work *work)
{
    /* The kernel's frames start about where this one does. */
    kernel_frame = (uintptr_t)__builtin_frame_address(0) + 256;
}

__attribute__((constructor)) static void start(void)
{
    static const struct rbi_plugin_observer observer = {.starting = starting};
    rbi_plugin_observe(&observer);
}

__attribute__((destructor)) static void finish(void)
{
    if (!device_accesses) {
        fputs("no kernel touched device memory\n", stderr);
        _Exit(1);
    }
}

static void check(uintptr_t address, size_t size)
{
    const struct rbi_work *kernel = rbi_plugin_kernel();
    if (!kernel || (address >= (uintptr_t)__builtin_frame_address(0) && address < kernel_frame) ||
        address - (uintptr_t)kernel->arguments < kernel->argument_count * sizeof(void *))
        return;
    if (!rbi_sim_contains(address, size)) {
        fprintf(stderr, "a kernel touched host memory at %p\n", (void *)address);
        abort();
    }
    device_accesses++;
}

#define CALLBACKS(size)                                                                            \
    void __asan_load##size##_noabort(uintptr_t address) { check(address, size); }                  \
    void __asan_store##size##_noabort(uintptr_t address) { check(address, size); }
CALLBACKS(1) CALLBACKS(2) CALLBACKS(4) CALLBACKS(8) CALLBACKS(16)
void __asan_loadN_noabort(uintptr_t address, size_t size) { check(address, size); }
void __asan_storeN_noabort(uintptr_t address, size_t size) { check(address, size); }
void __asan_handle_no_return(void) {}
