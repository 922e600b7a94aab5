/* The ways in which CUDA programs move such structures without Rootball. */
#ifndef ROOTBALL_BENCH_PEERS_H
#define ROOTBALL_BENCH_PEERS_H

#include "measure.h"

extern const struct method packer, per_block, managed_on_demand, managed_prefetched;

/* The limit: as many bytes, in one copy from or to pinned memory. */
void measure_flat_copy(const struct work *work);

#endif
