/* The benchmark's own threads, as many as Rootball uses: for the packer, and to check results. */
#ifndef ROOTBALL_BENCH_TEAM_H
#define ROOTBALL_BENCH_TEAM_H

#include <stdbool.h>
#include <stddef.h>

enum { TEAM_LIMIT = 64 };

int team_size(void);

/* Runs `job` on the caller, as thread 0, and on the others if there is more than one unit. */
void team_run(size_t units, void (*job)(int thread, void *context), void *context);

/* For a job: takes the next unit, or returns false if all are taken. */
bool team_claim(size_t *unit);

#endif
