/* Newer values that a copy overwrote with stale ones. */
#ifndef ROOTBALL_CHECK_OVERWRITTEN_H
#define ROOTBALL_CHECK_OVERWRITTEN_H

#include "check/access.h"

#pragma GCC visibility push(hidden)

/* The newer values that one copy is about to overwrite. */
struct rbi_risks {
    struct rbi_risk *list;
    bool has_news; /* it also moves values that the other side lacks */
};

/* What a directive did to the bytes that bear its number. */
struct rbi_overwrite {
    struct rbi_origin copy, entered;
    enum rbi_direction direction;
    bool is_inferred;
    bool may_be_meant; /* as a reset, which shows when the overwritten side is the next to read */
};

/* A verb, or a queued copy, tells `risks` of each block before it is overwritten. */
void rbi_before_send(struct rbi_risks *risks, uintptr_t address, size_t size);
void rbi_before_receive(struct rbi_risks *risks, uintptr_t address, size_t size, bool is_inferred);
void rbi_before_fetching_verb(struct rbi_risks *risks, rootball_device *device,
                              const struct rbi_request *request, enum rbi_verb verb);

/* Marks what was lost, and empties `risks`. */
void rbi_after_copy(struct rbi_risks *risks, struct rbi_origin origin, bool is_exit);

/* These device bytes are reaching the host. Returns whether a kernel has written any. */
bool rbi_note_results(uintptr_t address, size_t size);

/* After a transfer: overwritten bytes stay so, however often they are copied. */
void rbi_keep_overwritten(uintptr_t host, uintptr_t address, size_t size);

/* The offset of the first word with overwritten bytes that the load would use by mistake, or its
 * size.
 */
size_t rbi_find_overwritten(const struct rbi_access *access);

const struct rbi_overwrite *rbi_overwrite_at(uintptr_t host); /* or NULL */

#pragma GCC visibility pop

#endif
