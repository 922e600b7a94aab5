/* Rootball chooses the device, and libgomp follows. On a GPU it shares the context that is current
 * when it first opens one; on sim it needs Rootball's plugin. */
#include "runtime/gomp/bridge.h"

#include "base/loaded.h"
#include "runtime/gomp/gomp.h"
#include "runtime/hooks.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

bool rbi_acc_foreign_data;

/* ---- Loading ---- */

static struct rbi_gomp gomp;

static void *find_in(void *library, const char *name)
{
    void *function = library ? dlsym(library, name) : NULL;
    if (!function)
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_NO_DEVICE,
                              "cannot load %s from GCC's OpenMP and OpenACC library: %s\n"
                              "  fix: install libgomp.so.1 of GCC 12 or later",
                              name, dlerror()),
                     NULL);
    return function;
}

static void load_gomp(void)
{
    void *library = dlopen("libgomp.so.1", RTLD_LAZY);
#define LOAD(result, name, ...) gomp.name = (result(*)(__VA_ARGS__))find_in(library, #name);
    RBI_GOMP_CALLS(LOAD)
#undef LOAD
}

const struct rbi_gomp *rbi_gomp(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_gomp);
    return &gomp;
}

/* The plugin lies in a folder beside this library. */
static void *load_sim_plugin(void)
{
    Dl_info self;
    char path[PATH_MAX];
    dladdr(&gomp, &self);
    const char *slash = strrchr(self.dli_fname, '/');
    (void)snprintf(path, sizeof path, "%.*srootball/libgomp-plugin-gcn.so.1",
                   slash ? (int)(slash + 1 - self.dli_fname) : 0, self.dli_fname);
    return dlopen(path, RTLD_LAZY);
}

void rbi_bridge_look_around(void)
{
    static const char *const directives[] = {"GOACC_", NULL};
    static _Atomic uint64_t seen;
    const uint64_t version = rbi_loaded_version();
    if (!(rbi_acc_options() & ROOTBALL_ACC_OPTION_SIM) ||
        atomic_exchange(&seen, version) == version || !rbi_program_imports(directives))
        return;
    ((void (*)(void))find_in(load_sim_plugin(), "rbi_plugin_rescan"))();
}

/* ---- Devices ---- */

/* Without a plugin, libgomp has had no device to put data on. */
void rbi_bridge_expect_foreign_data(void)
{
    static const char *const plugins[] = {"libgomp-plugin-", NULL};
    rbi_acc_foreign_data = rbi_loaded_library(plugins);
}

rootball_device *rbi_bridge_device_in_use(acc_device_t type, int number)
{
    rootball_device *device = NULL;
    if (rbi_acc_foreign_data && rbi_gomp()->acc_get_device_type() != type)
        rbi_acc_foreign_data = false;
    if (rbi_acc_foreign_data)
        rbi_acc_require(rbi_open_libgomp(number, &device), NULL);
    return device;
}

bool rbi_bridge_follow(const struct rbi_accelerator *accelerator)
{
    static _Thread_local const struct rbi_accelerator *followed;
    const acc_device_t type = accelerator->kind->type;
    if (followed == accelerator)
        return true;
    rbi_bridge_look_around();
    if (accelerator->number >= rbi_gomp()->acc_get_num_devices(type))
        return false;
    void *before = rbi_accelerator_enter(accelerator);
    rbi_gomp()->acc_set_device_num(accelerator->number, type);
    rbi_accelerator_leave(before);
    followed = accelerator;
    return true;
}

uintptr_t rbi_bridge_address(const struct rbi_accelerator *accelerator, const void *host)
{
    if (!rbi_bridge_follow(accelerator))
        return 0;
    void *before = rbi_accelerator_enter(accelerator);
    const void *address = rbi_gomp()->acc_deviceptr(host);
    rbi_accelerator_leave(before);
    return (uintptr_t)address;
}
