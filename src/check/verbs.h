/* What the engine's verbs, which are enter, exit and update, tell the checker. */
#ifndef ROOTBALL_CHECK_VERBS_H
#define ROOTBALL_CHECK_VERBS_H

#include "check/access.h"

#pragma GCC visibility push(hidden)

/* Sets the file and line of a call. Slow only the first time for each. */
void rbi_place_call(const void *caller, struct rbi_origin *origin);

/* ---- verbs.c ---- */

/* A recent clause that would have copied this host byte, but only counted. RBI_VERB_UPDATE_SELF
 * asks for a deep update that did not fetch a kernel's store. */
bool rbi_find_idle_copy(uintptr_t host, enum rbi_verb verb, struct rbi_origin *origin);

/* The recent host_data or acc_deviceptr that gave the nearest address at or before this one. */
bool rbi_find_translation(uintptr_t address, struct rbi_origin *origin);

/* ---- bounds.c: a clause against the size of its allocation ---- */

void rbi_bounds_before_verb(const struct rbi_request *request, enum rbi_verb verb,
                            struct rbi_extent bytes);
void rbi_bounds_placed(const struct rbi_bytes *bytes);
void rbi_bounds_after_verb(const struct rbi_request *request);

/* ---- lifetime.c: named data that is freed, or goes out of scope ---- */

void rbi_lifetime_allocated(const void *block, size_t size, const void *caller);
void rbi_lifetime_freeing(const void *block, size_t size, const void *caller);
void rbi_lifetime_leaving_scope(const struct rbi_acc_object *local);
void rbi_lifetime_before_verb(rootball_device *device, const struct rbi_request *request,
                              enum rbi_verb verb, struct rbi_extent bytes);
void rbi_lifetime_at_end(void);

/* Where a kernel freed this byte, if none has allocated it since; or NULL. */
const void *rbi_freeing_kernel(uintptr_t address);

#pragma GCC visibility pop

#endif
