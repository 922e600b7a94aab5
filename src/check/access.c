/* What GCC's -fsanitize=thread calls before each load and store of the host's.
 *
 * This file is linked into the program itself: with direct calls it runs twice as fast. */
#include "check/access.h"

/* It is reached by a tail call, so its caller is the program. */
__attribute__((noinline)) static void judge(uintptr_t address, size_t size, unsigned flags)
{
    rbi_judge(RBI_CALLER, address, size, flags);
}

__attribute__((always_inline)) static inline void check(uintptr_t address, size_t size,
                                                        unsigned flags)
{
    if (!RBI_LIKELY(rbi_is_settled(address, size, flags, 0)))
        judge(address, size, flags);
}

#define DEFINE_ACCESS(name, size, flags)                                                           \
    RBI_SHARED void __tsan_##name##size(void *address)                                             \
    {                                                                                              \
        check((uintptr_t)address, size, flags);                                                    \
    }

#define DEFINE_ACCESSES(name, flags)                                                               \
    DEFINE_ACCESS(name, 1, flags)                                                                  \
    DEFINE_ACCESS(name, 2, flags)                                                                  \
    DEFINE_ACCESS(name, 4, flags)                                                                  \
    DEFINE_ACCESS(name, 8, flags)                                                                  \
    DEFINE_ACCESS(name, 16, flags)                                                                 \
    RBI_SHARED void __tsan_##name##_range(void *address, size_t size)                              \
    {                                                                                              \
        if (RBI_LIKELY(size - 1 < 16))                                                             \
            check((uintptr_t)address, size, flags);                                                \
        else                                                                                       \
            rbi_check_range(RBI_CALLER, address, size, flags);                                     \
    }

DEFINE_ACCESSES(read, RBI_LOAD)
DEFINE_ACCESSES(write, RBI_STORE)

RBI_SHARED void __tsan_vptr_update(void **slot, void *table)
{
    (void)table;
    check((uintptr_t)slot, sizeof *slot, RBI_STORE);
}

RBI_SHARED void __tsan_init(void) {}
