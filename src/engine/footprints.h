/* What the verbs do with footprints. */
#ifndef ROOTBALL_ENGINE_FOOTPRINTS_H
#define ROOTBALL_ENGINE_FOOTPRINTS_H

#include "engine/table/footprint.h"
#include "engine/transfer/transfer.h"

/* An exit looks at no more other entries, or the exits of very many would take quadratic time. */
enum { RBI_FEW_ENTRIES = 256 };

/* Why a footprint goes, which decides what must first be saved of the device's stores. */
enum rbi_parting {
    RBI_DISCARDED,  /* nothing does */
    RBI_DELETED,    /* its slices of what stays come back, or they would pass for newer later */
    RBI_COPIED_OUT, /* so do the orphans that go with it */
    RBI_REPLACED    /* so does all that goes, since the program has not asked to lose it */
};

/* Lets go of a chain, and drops the runs that nothing else keeps. If an entry borrows from it, the
 * chain stays until the last such entry has gone. Cannot fail to release; the status is that of the
 * transfers, which include turning the survivors' dangling pointers back into host pointers. */
rootball_status rbi_footprint_release(rootball_device *device, struct rbi_footprint *chain,
                                      const struct rbi_entry *leaving, enum rbi_parting parting);

/* Before an entry ends: if other structures hold its objects, they keep what those lead to as well,
 * since their walks may have stopped at the entry. False if memory is exhausted. */
bool rbi_bequeath(rootball_device *device, struct rbi_entry *entry);

/* Makes a pool of an allocation that is present, with `sharer` as its first. It only saves time, so
 * lack of memory is no error. */
void rbi_start_pool(rootball_device *device, struct rbi_footprint *sharer,
                    struct rbi_extent allocation);

/* Brings back what the device has stored in a footprint that another shares. */
rootball_status rbi_fetch_share(rootball_device *device, struct rbi_share share,
                                enum rbi_sparing sparing);

/* Replaces an entry's chain by one footprint of the same runs. False if memory is exhausted. */
bool rbi_merge_chain(rootball_device *device, struct rbi_entry *entry);

/* Puts `footprint` at the head of an entry's chain. */
void rbi_footprint_add(rootball_device *device, struct rbi_entry *entry,
                       struct rbi_footprint *footprint);

/* Brings back [start, end) of the entry's own bytes, and what its chain carries. Where that
 * withholds what the host has overwritten, only a walk can tell whether it is the entry's own. */
rootball_status rbi_footprint_fetch(rootball_device *device, struct rbi_entry *entry,
                                    uintptr_t start, uintptr_t end, bool takes_named);

#endif
