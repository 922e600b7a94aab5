/* What GCC's -fsanitize=thread calls before each load and store. One look at the shadow settles
 * nearly all of them: the host expects a state of 0, and a kernel RBI_LIVE.
 *
 * This file is linked into the program itself: with direct calls it runs twice as fast. */
#include "check/access.h"

#include <string.h>

__attribute__((noinline)) static void look_closer(const void *caller, uintptr_t address,
                                                  size_t size, unsigned flags)
{
    rbi_judge(caller, address, size, flags);
    if (rbi_checked.seeks_races)
        rbi_look_for_race(caller, address, size, flags);
}

/* It makes only tail calls, and so needs no frame. */
__attribute__((always_inline)) static inline void check(const void *caller, uintptr_t address,
                                                        size_t size, unsigned flags)
{
    const struct rbi_chunk *chunk = rbi_chunk_if_any(address);
    uint64_t mask = RBI_EACH_BYTE(flags & RBI_STORE ? RBI_STORE_MASK : RBI_LOAD_MASK);
    uint64_t low = 0, high = 0;
    if (RBI_LIKELY(chunk)) {
        memcpy(&low, &chunk->state[address % RBI_CHUNK], sizeof low);
        memcpy(&high, &chunk->state[address % RBI_CHUNK + (size > 8 ? size - 8 : 0)], sizeof high);
    }
    mask >>= size < 8 ? 64 - 8 * size : 0;
    if (!RBI_LIKELY(!(((low ^ rbi_checked.expected) | (high ^ rbi_checked.expected)) & mask)))
        look_closer(caller, address, size, flags);
    else if (rbi_checked.seeks_races && flags == RBI_LOAD && size <= sizeof(double))
        rbi_look_for_race_of_load(caller, address, size);
    else if (rbi_checked.seeks_races)
        rbi_look_for_race(caller, address, size, flags);
}

#define DEFINE_ACCESS(name, size, flags)                                                           \
    RBI_SHARED void __tsan_##name##size(void *address)                                             \
    {                                                                                              \
        check(RBI_CALLER, (uintptr_t)address, size, flags);                                        \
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
            check(RBI_CALLER, (uintptr_t)address, size, flags);                                    \
        else                                                                                       \
            rbi_check_range(RBI_CALLER, address, size, flags);                                     \
    }

DEFINE_ACCESSES(read, RBI_LOAD)
DEFINE_ACCESSES(write, RBI_STORE)

RBI_SHARED void __tsan_vptr_update(void **slot, void *table)
{
    (void)table;
    check(RBI_CALLER, (uintptr_t)slot, sizeof *slot, RBI_STORE);
}

RBI_SHARED void __tsan_init(void) {}
