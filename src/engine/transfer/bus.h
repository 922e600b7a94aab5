/* All that a device keeps for its transfers. */
#ifndef ROOTBALL_ENGINE_TRANSFER_BUS_H
#define ROOTBALL_ENGINE_TRANSFER_BUS_H

#include "base/loaded.h"
#include "engine/table/announce.h"
#include "engine/transfer/deferred.h"
#include "engine/transfer/read_cache.h"

struct rbi_bus {
    struct rbi_ring ring;
    struct rbi_deferred deferred;
    struct rbi_read_cache read_cache;
    struct rbi_read_only read_only; /* host memory that a fetch must not write */
};

#endif
