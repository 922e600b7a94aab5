/* Finds a function by name in the GPU's library and in glibc. */
#ifndef ROOTBALL_TESTS_LIBC_BOTH_H
#define ROOTBALL_TESTS_LIBC_BOTH_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <dlfcn.h>
#include <string.h>

typedef void any_function(void);

static any_function *found_in(const char *library, const char *name)
{
    Dl_info place;
    void *symbol = dlsym(dlopen(library, RTLD_NOW), name);
    /* dlsym also looks in what a library depends on. */
    if (!symbol || !dladdr(symbol, &place) || !strstr(place.dli_fname, library))
        fail_msg("%s has no %s", library, name);
    any_function *function;
    memcpy(&function, &symbol, sizeof function);
    return function;
}

#define OURS(name) ((__typeof__(name) *)found_in(KERNEL_LIBC, #name))

static uint64_t random_bits(void)
{
    static uint64_t state = 88172645463325252;
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

#endif
