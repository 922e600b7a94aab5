/* What the verbs do with footprints. */
#ifndef ROOTBALL_ENGINE_FOOTPRINTS_H
#define ROOTBALL_ENGINE_FOOTPRINTS_H

#include "engine/table/footprint.h"

/* Lets go of a chain, and drops the runs that nothing else keeps. If an entry borrows from it, the
 * chain stays until the last such entry has gone. Cannot fail to release; the status is that of
 * turning the survivors' dangling pointers back into host pointers. */
rootball_status rbi_footprint_release(rootball_device *device, struct rbi_footprint *footprint,
                                      const struct rbi_entry *leaving);

/* Puts `footprint` at the head of an entry's chain. */
void rbi_footprint_add(rootball_device *device, struct rbi_entry *entry,
                       struct rbi_footprint *footprint);

/* Brings back [start, end) of the entry's own bytes, and what its chain carries. */
rootball_status rbi_footprint_fetch(rootball_device *device, struct rbi_entry *entry,
                                    uintptr_t start, uintptr_t end, bool takes_named);

#endif
