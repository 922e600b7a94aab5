/* Finds pointers that the host has swapped or set in a present structure, with no walk.
 *
 * Comparing all of them would make every launch as slow as a walk. So it compares those of members
 * and rows that the program's text swaps, which an entry lists; and a sample of the others: the
 * root's own, and the first few of each block of objects behind it. */
#ifndef ROOTBALL_ENGINE_CHANGES_H
#define ROOTBALL_ENGINE_CHANGES_H

#include "engine/verb.h"

enum { RBI_SAMPLE_SLOTS = 32, RBI_SAMPLE_OBJECTS = 16 };

struct rbi_change {
    uintptr_t where; /* first, for rbi_sort_by_address */
    uintptr_t value;
    rbi_slot *slot;
};

struct rbi_comparison {
    rootball_device *device;
    const struct rbi_request *object;
    RBI_VECTOR(struct rbi_change) changes, attached; /* the second were attached by hand */
    RBI_VECTOR(struct rbi_change) unfollowed;        /* changes too, which travel as bits */
    RBI_VECTOR(struct rbi_request) named; /* structures behind it, with their own entries */
    bool is_for_launch;
    bool has_moved;     /* a changed pointer now leads to present data */
    bool needs_walk;    /* there may be more than these */
    bool has_met_entry; /* other than the object's own */
    bool is_partial;    /* the sample had no room for all */
    size_t object_count;
    struct rbi_extent objects[RBI_SAMPLE_OBJECTS];
};

/* Each adds to a comparison, which starts with its device and its object alone. */
void rbi_compare_sample(struct rbi_comparison *comparison);
void rbi_compare_swapped(struct rbi_comparison *comparison, const struct rbi_entry *entry);

/* OpenACC leaves an attached pointer as it is. A program that relies on inference counts on it for
 * those too, unless it repeats its swaps on the device. */
static inline bool rbi_follows_attached(const struct rbi_comparison *comparison)
{
    return comparison->device->tracking.is_relied_on &&
           !(comparison->object->flags & RBI_KERNELS_SWAP);
}

/* Whether that goes for the pointer at `where`, as a row of a named table. */
bool rbi_is_in_swapped_table(const struct rbi_comparison *comparison, uintptr_t where);

void rbi_end_comparison(struct rbi_comparison *comparison);

/* As after a swap: the same blocks are reached, so nothing but the pointers needs to change. */
bool rbi_is_permutation(struct rbi_comparison *comparison);

/* handover.c: records in the entries what the changes have taken over and let go. */
void rbi_note_handovers(struct rbi_comparison *comparison, struct rbi_entry *entry);

/* The same for all entries, by their samples and swapped members. */
void rbi_note_all_handovers(rootball_device *device, void *scope);

/* Whether that is worth doing before this entry leaves. */
bool rbi_may_have_changed_hands(const rootball_device *device, const struct rbi_entry *entry);

/* buffers.c: what is named at this device address is now this structure's buffer, or nobody's. */
void rbi_note_buffer(const struct rbi_comparison *comparison, uintptr_t address,
                     struct rbi_entry *owner);

#endif
