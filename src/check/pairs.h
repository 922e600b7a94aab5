/* A host byte and its device copy are partners. The first store to either, after a transfer, makes
 * the other stale and remembers both values. */
#ifndef ROOTBALL_CHECK_PAIRS_H
#define ROOTBALL_CHECK_PAIRS_H

#include "check/access.h"

#pragma GCC visibility push(hidden)

enum { RBI_WORD = sizeof(uintptr_t) };

/* ---- pairs.c ---- */

/* Bytes that have one record, and shadows in one piece on both sides. */
struct rbi_pair {
    uintptr_t host, address;
    size_t size;
    uint32_t record; /* 0 if they have no partners */
};

uint32_t rbi_map_of(rootball_device *device);
uint32_t rbi_map_count(void);

/* The first such bytes of a range. */
struct rbi_pair rbi_pair_at_host(uint32_t map, uintptr_t host, size_t size);
struct rbi_pair rbi_pair_at_device(uintptr_t address, size_t size);

/* A host byte's record on any device, and a device byte's if its partner is still its own; or 0. */
uint32_t rbi_host_record(uintptr_t host);
uint32_t rbi_paired_record(uintptr_t address);

/* The same record, with the directive that took its bytes off the device or copied them back. */
uint32_t rbi_record_after(uint32_t number, struct rbi_origin left, enum rbi_left_behind parting);

extern _Atomic bool rbi_host_has_stored; /* to a byte with a partner, ever */
void rbi_note_host_store(const struct rbi_access *access);
void rbi_note_device_store(const struct rbi_access *access);

/* A quick rbi_note_device_store, for a synchronous kernel's store of a scalar that has a partner.
 * For any other it does nothing, and returns false. */
bool rbi_note_usual_store(const void *caller, uintptr_t address, size_t size);

void rbi_pairs_sent(uintptr_t host, uintptr_t address, size_t size);
void rbi_pairs_received(uintptr_t host, uintptr_t address, size_t size, struct rbi_origin origin);

/* Device bytes got values from somewhere other than their partners. */
void rbi_pairs_filled(uintptr_t address, size_t size);

/* ---- entries.c ---- */

void rbi_pairs_link(rootball_device *device, const struct rbi_request *request,
                    const struct rbi_bytes *bytes);
void rbi_pairs_adopt(rootball_device *device, const struct rbi_request *request, uintptr_t address);
void rbi_pairs_unlink(rootball_device *device, const struct rbi_request *request,
                      const struct rbi_bytes *bytes);
void rbi_pairs_retire(const struct rbi_bytes *bytes, uint32_t record, struct rbi_origin left);

/* ---- values.c ---- */

/* Of the bytes whose state has `flag`, whether any is no longer as it was seen. */
bool rbi_has_changed(uintptr_t at, const uint8_t *values, size_t size, const uint8_t *states,
                     unsigned flag);

/* For a word at most: whether one side has a value of its own making that the other lacks. */
bool rbi_is_newer_on_host(struct rbi_pair word, const uint8_t *on_device);
bool rbi_is_newer_on_device(struct rbi_pair word);

/* The offset of the first stale or unset element that the load would use, or its size. */
size_t rbi_find_stale(const struct rbi_access *access);
size_t rbi_find_unset(const struct rbi_access *access);

#pragma GCC visibility pop

#endif
