/* Stopping, growing lists, and loading libgomp. */
#include "runtime/runtime.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

void rbi_acc_stop(rootball_status status, const struct rbi_origin *origin)
{
    rbi_conclude(status, origin);
    if (status == ROOTBALL_ERROR_MEMORY) { /* the caller may hold a lock that exit handlers take */
        (void)fflush(NULL);
        _Exit(EXIT_FAILURE);
    }
    if (status == ROOTBALL_ERROR_DEVICE) /* a queued kernel's fault can surface in a transfer */
        RBI_ACC_TELL(failed, NULL);
    exit(EXIT_FAILURE);
}

void *rbi_acc_resize(void *memory, size_t count, size_t size)
{
    void *resized = reallocarray(memory, count ? count : 1, size);
    if (!resized)
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_MEMORY, "out of host memory"), NULL);
    return resized;
}

static struct rbi_gomp gomp;

static void *find_in(void *library, const char *name)
{
    void *function = library ? dlsym(library, name) : NULL;
    if (!function)
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_NO_DEVICE,
                              "cannot load %s from GCC's OpenACC library: %s\n"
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
