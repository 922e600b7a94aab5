/* The usual answers to the calls that watch a kernel on sim, since a call costs more than the
 * access that it watches. They are inlined last, so that the optimiser need not pass over them. */
#include "kernel/guards.h"
#include "kernel/known_loads.h"

#define SHORTCUT __attribute__((always_inline)) void
#define RARELY(condition) __builtin_expect(condition, 0)

/* ---- Guards ---- */

/* Constant to a kernel, which can therefore keep it in registers. */
extern const struct rbi_unguarded rootball_unguarded;

/* The call saves the registers itself, so that the loops around it can keep theirs. */
#define DEFINE_GUARD(name)                                                                         \
    __attribute__((noinline, preserve_most)) static void call_##name(const void *address,          \
                                                                     const char *file, int line)   \
    {                                                                                              \
        rootball_##name(address, file, line);                                                      \
    }                                                                                              \
    SHORTCUT rootball_quick_##name(const void *address, const char *file, int line)                \
    {                                                                                              \
        if (RARELY((uintptr_t)address + rootball_unguarded.bias >= rootball_unguarded.size))       \
            call_##name(address, file, line);                                                      \
    }

DEFINE_GUARD(guard)
DEFINE_GUARD(guard_unless_unnamed)

/* ---- Checked loads ---- */

/* The checker names a line by where it was called from. */
#define DEFINE_LOAD(size)                                                                          \
    __attribute__((nomerge, not_tail_called)) void rootball_check_load##size(void *address);       \
    SHORTCUT rootball_quick_load##size(void *address, size_t number)                               \
    {                                                                                              \
        const uintptr_t at = (uintptr_t)address;                                                   \
        if (RARELY(*rbi_load_key(at, size) != at + rootball_known_loads.epoch))                    \
            rootball_check_load##size(address);                                                    \
        else                                                                                       \
            rootball_known_loads.skipped[number % RBI_SKIPPED_LOADS] = at;                         \
    }

DEFINE_LOAD(1)
DEFINE_LOAD(2)
DEFINE_LOAD(4)
DEFINE_LOAD(8)
