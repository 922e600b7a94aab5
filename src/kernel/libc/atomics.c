/* Atomics that no instruction does: on 16 bytes, or on 8 that may not be aligned, as a float
 * complex. LLVM turns them into these calls. A lock that the address picks makes them whole. */
#include "kernel/libc/gpu.h"

#include <stdbool.h>
#include <stdint.h>

enum { LOCKS = 256 };

static unsigned locks[LOCKS];

/* The compiler has these names for itself. */
void load_atomically(size_t size, void *at, void *value, int order) __asm__("__atomic_load");
void store_atomically(size_t size, void *at, void *value, int order) __asm__("__atomic_store");
void exchange_atomically(size_t size, void *at, void *value, void *old,
                         int order) __asm__("__atomic_exchange");
bool replace_atomically(size_t size, void *at, void *expected, void *value, int order,
                        int failure_order) __asm__("__atomic_compare_exchange");

/* Copies the bytes at `at` to `old`, and stores `value` if they were `expected`. Any of the three
 * may be null. */
static bool access_under_lock(size_t size, volatile char *at, const char *expected,
                              const char *value, char *old)
{
    unsigned *lock = &locks[(uintptr_t)at / 8 % LOCKS];
    bool matches = true;
    while (__atomic_exchange_n(lock, 1, __ATOMIC_RELAXED))
        continue;
    gpu_fence();
    for (size_t i = 0; expected && i < size; i++)
        matches &= at[i] == expected[i];
    for (size_t i = 0; i < size; i++) {
        const char was = at[i];
        if (value && matches)
            at[i] = value[i];
        if (old)
            old[i] = was;
    }
    gpu_fence();
    (void)__atomic_exchange_n(lock, 0, __ATOMIC_RELAXED);
    return matches;
}

void load_atomically(size_t size, void *at, void *value, int order)
{
    (void)order;
    access_under_lock(size, at, NULL, NULL, value);
}

void store_atomically(size_t size, void *at, void *value, int order)
{
    (void)order;
    access_under_lock(size, at, NULL, value, NULL);
}

void exchange_atomically(size_t size, void *at, void *value, void *old, int order)
{
    (void)order;
    access_under_lock(size, at, NULL, value, old);
}

bool replace_atomically(size_t size, void *at, void *expected, void *value, int order,
                        int failure_order)
{
    (void)order;
    (void)failure_order;
    return access_under_lock(size, at, expected, value, expected);
}
