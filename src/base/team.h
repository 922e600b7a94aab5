/* The engine's threads. They start when first needed, inherit the caller's affinity mask, sleep
 * when idle, and start again in a forked child. */
#ifndef ROOTBALL_BASE_TEAM_H
#define ROOTBALL_BASE_TEAM_H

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

uint64_t rbi_now(void);

#endif
