/* The engine's threads. They start when first needed, inherit the caller's affinity mask, sleep
 * when idle, and start again in a forked child. */
#ifndef ROOTBALL_BASE_TEAM_H
#define ROOTBALL_BASE_TEAM_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { RBI_MAX_THREADS = 32 };

/* ROOTBALL_THREADS, or the cores in the affinity mask. */
unsigned rbi_team_size(void);

/* Runs `work` as worker 0 here, and as workers 1 to threads-1 on whichever threads arrive before
 * it returns, so the work must be shared out on demand. Returns when all have finished. */
void rbi_team_run(unsigned threads, void (*work)(void *context, unsigned worker), void *context);

/* One step of a busy wait: a pause at first, then a yield. Count `spins` from 0. Returns false
 * once the wait has lasted long enough that sleeping is cheaper. */
bool rbi_spin(unsigned *spins);

/* For a lock that is held for a few instructions, so that sleeping on it would cost far more. */
static inline void rbi_spin_lock(atomic_bool *locked)
{
    for (unsigned spins = 0; atomic_exchange_explicit(locked, true, memory_order_acquire);)
        while (atomic_load_explicit(locked, memory_order_relaxed))
            rbi_spin(&spins);
}

static inline void rbi_spin_unlock(atomic_bool *locked)
{
    atomic_store_explicit(locked, false, memory_order_release);
}

uint64_t rbi_now(void);

#endif
