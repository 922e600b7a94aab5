/* The way into the checker: each load and store of the program is an access.
 *
 *   access.c, atomics.c, libc.c   what they call; those of kernels start in races.c
 *   judge.c                       the closer look at one, for those that the shadow does not settle
 *
 * That look asks pairs.h and overwritten.h about values, queues.h about waits and races.h about
 * other iterations. What it finds goes to report.h. */
#ifndef ROOTBALL_CHECK_ACCESS_H
#define ROOTBALL_CHECK_ACCESS_H

#include "check/flags.h"
#include "check/shadow.h"
#include "engine/engine.h"
#include "runtime/hooks.h"

#include <string.h>

#pragma GCC visibility push(hidden)

#define RBI_CALLER __builtin_return_address(0)
#define RBI_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

struct rbi_check_thread {
    uint64_t expected; /* in each byte, the state that needs no closer look */
    struct rbi_queued_work *kernel;
    bool seeks_races;         /* in that kernel */
    unsigned own_work;        /* the checker itself is running */
    unsigned verbs;           /* the engine is, and calls the program's shapes */
    bool failed;              /* its latest verb did */
    bool queued_fetch;        /* that verb has just left a copy to the host on a queue */
    rootball_device *updated; /* while the verb is an update of this device */
    const struct rbi_request *request;
    const struct rbi_acc_launch *launch;
};

RBI_SHARED extern _Thread_local struct rbi_check_thread rbi_checked;

enum {
    RBI_LOAD = 0, /* no rbi_access_flag */
    RBI_LOAD_MASK = RBI_LIVE | RBI_STALE | RBI_UNSET | RBI_GONE | RBI_PENDING,
    RBI_STORE_MASK = RBI_LIVE | RBI_STALE | RBI_UNSET | RBI_GONE | RBI_SYNCED
};

struct rbi_access {
    const void *caller;
    uintptr_t address;
    size_t size;
    unsigned flags;
    const uint8_t *values; /* at `address` */
};

/* Checks an access of any size, before it happens. */
RBI_SHARED void rbi_check_range(const void *caller, const volatile void *start, size_t size,
                                unsigned flags);
RBI_SHARED void rbi_judge(const void *caller, uintptr_t address, size_t size, unsigned flags);

/* While seeks_races is set, for every access. */
void rbi_look_for_race(const void *caller, uintptr_t address, size_t size, unsigned flags);

/* Whether the shadow alone settles an access of 1 to 16 bytes, as it does nearly all. */
__attribute__((always_inline)) static inline bool rbi_is_settled(uintptr_t address, size_t size,
                                                                 unsigned flags, uint64_t expected)
{
    const uintptr_t way = rbi_way_to_state(address);
    uint64_t mask = RBI_EACH_BYTE(flags & RBI_STORE ? RBI_STORE_MASK : RBI_LOAD_MASK), low, high;
    if (!RBI_LIKELY(way))
        return !expected;
    memcpy(&low, (const void *)(address + way), sizeof low);
    memcpy(&high, (const void *)(address + way + (size > 8 ? size - 8 : 0)), sizeof high);
    mask >>= size < 8 ? 64 - 8 * size : 0;
    return !(((low ^ expected) | (high ^ expected)) & mask);
}

#pragma GCC visibility pop

#endif
