/* Instrumented code leaves its atomic operations to the runtime. Each is checked, and then done
 * with the strongest ordering, whichever it asked for. */
#include "check/access.h"

#include <pthread.h>

static void check_load(const void *caller, const volatile void *object, size_t size)
{
    rbi_check_range(caller, object, size, RBI_LOAD | RBI_ATOMIC);
}

static void check_store(const void *caller, const volatile void *object, size_t size)
{
    rbi_check_range(caller, object, size, RBI_STORE | RBI_ATOMIC);
}

#define DEFINE_SWAP(bits)                                                                          \
    typedef uint##bits##_t word##bits;                                                             \
    static word##bits peek##bits(const word##bits *object)                                         \
    {                                                                                              \
        return __atomic_load_n(object, __ATOMIC_SEQ_CST);                                          \
    }                                                                                              \
    static bool swap##bits(word##bits *object, word##bits *expected, word##bits value)             \
    {                                                                                              \
        return __atomic_compare_exchange_n(object, expected, value, false, __ATOMIC_SEQ_CST,       \
                                           __ATOMIC_SEQ_CST);                                      \
    }

DEFINE_SWAP(8)
DEFINE_SWAP(16)
DEFINE_SWAP(32)
DEFINE_SWAP(64)

/* Under a lock, so that this library needs no libatomic. */
__extension__ typedef unsigned __int128 word128;

static bool swap128(word128 *object, word128 *expected, word128 value)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    bool equal = *object == *expected;
    if (!equal)
        *expected = *object;
    else if (value != *expected)
        *object = value;
    pthread_mutex_unlock(&lock);
    return equal;
}

static word128 peek128(const word128 *object)
{
    word128 value = 0;
    swap128((word128 *)(uintptr_t)object, &value, 0);
    return value;
}

#define DEFINE_UPDATE(bits, name, reads, result)                                                   \
    RBI_SHARED word##bits __tsan_atomic##bits##_##name(word##bits *object, word##bits value)       \
    {                                                                                              \
        if (reads)                                                                                 \
            check_load(RBI_CALLER, object, sizeof *object);                                        \
        check_store(RBI_CALLER, object, sizeof *object);                                           \
        word##bits old = peek##bits(object);                                                       \
        while (!swap##bits(object, &old, (word##bits)(result)))                                    \
            continue;                                                                              \
        return old;                                                                                \
    }

#define DEFINE_COMPARE(bits, name)                                                                 \
    RBI_SHARED bool __tsan_atomic##bits##_compare_exchange_##name(                                 \
        word##bits *object, word##bits *expected, word##bits value)                                \
    {                                                                                              \
        check_load(RBI_CALLER, object, sizeof *object);                                            \
        check_store(RBI_CALLER, object, sizeof *object);                                           \
        return swap##bits(object, expected, value);                                                \
    }

/* The orderings are further arguments, which need not be declared. */
#define DEFINE_ATOMICS(bits)                                                                       \
    RBI_SHARED word##bits __tsan_atomic##bits##_load(const word##bits *object)                     \
    {                                                                                              \
        check_load(RBI_CALLER, object, sizeof *object);                                            \
        return peek##bits(object);                                                                 \
    }                                                                                              \
    DEFINE_UPDATE(bits, store, false, value)                                                       \
    DEFINE_UPDATE(bits, exchange, false, value)                                                    \
    DEFINE_UPDATE(bits, fetch_add, true, old + value)                                              \
    DEFINE_UPDATE(bits, fetch_sub, true, old - value)                                              \
    DEFINE_UPDATE(bits, fetch_and, true, (old & value))                                            \
    DEFINE_UPDATE(bits, fetch_or, true, old | value)                                               \
    DEFINE_UPDATE(bits, fetch_xor, true, old ^ value)                                              \
    DEFINE_UPDATE(bits, fetch_nand, true, ~(old & value))                                          \
    DEFINE_COMPARE(bits, strong)                                                                   \
    DEFINE_COMPARE(bits, weak)

DEFINE_ATOMICS(8)
DEFINE_ATOMICS(16)
DEFINE_ATOMICS(32)
DEFINE_ATOMICS(64)
DEFINE_ATOMICS(128)

RBI_SHARED void __tsan_atomic_thread_fence(void)
{
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

RBI_SHARED void __tsan_atomic_signal_fence(void) {}
