/* The frame that the verbs share: validation, observers, the lock, and waiting for the program's
 * kernels, which must happen without the lock and only if something is to be moved. */
#ifndef ROOTBALL_ENGINE_VERB_H
#define ROOTBALL_ENGINE_VERB_H

#include "engine/engine.h"
#include "engine/exclusion.h"
#include "engine/footprints.h"
#include "engine/transfer/bus.h"
#include "engine/transfer/tracking.h"

/* A search that a launch may make looks at no more pointers. docs/limits.md lists these. */
enum { RBI_LAUNCH_LOOKS = 1024 };

/* Starts a call. `request` may be NULL. */
void rbi_lock(rootball_device *device, const struct rbi_request *request);

/* Returns `status`, or if that is OK, the status of the work that a call leaves to its end. */
rootball_status rbi_unlock(rootball_device *device, rootball_status status);

/* Drops what has been freed since rbi_lock, which does so itself. */
void rbi_drop_forgotten(rootball_device *device);

struct rbi_plan;

struct rbi_attempt {
    rootball_device *device;
    const struct rbi_request *request;
    uintptr_t start, end;
    enum rbi_verb verb;
    ptrdiff_t bias;              /* of an attach */
    struct rbi_entered *entered; /* of an entry */
    bool only_counted;
    bool has_carried_root; /* see carried_roots.c */
    bool waited, wants_wait;
};

typedef rootball_status rbi_step(struct rbi_attempt *attempt);

/* Runs `step` under the lock; and again after waiting, if it asked to. */
rootball_status rbi_run_verb(struct rbi_attempt *attempt, rbi_step *step);

/* If this is true, the step must return at once, having changed nothing. */
static inline bool rbi_must_wait(struct rbi_attempt *attempt)
{
    const rootball_device *device = attempt->device;
    const struct rbi_request *request = attempt->request;
    bool unseen_work = device->tracking.exposed || !(request->flags & RBI_KERNELS_ANNOUNCED);
    attempt->wants_wait = !attempt->waited && (rbi_is_queued(device, request) ||
                                               (device->backend->wait && unseen_work) ||
                                               rbi_others_are_launching(device));
    return attempt->wants_wait;
}

/* Waits for the request's queue, or for the default stream. Call without the lock. */
rootball_status rbi_wait_for_program(rootball_device *device, const struct rbi_request *request);

/* Moves [start, end), which holds no slots and is not tracked, on the request's queue. */
rootball_status rbi_queue_flat(const struct rbi_attempt *attempt, enum rbi_direction direction,
                               uintptr_t start, uintptr_t end, uintptr_t delta);

/* Brings back bytes that are present in one piece, by the deferred copies if the request allows it.
 */
rootball_status rbi_fetch_flat(const struct rbi_attempt *attempt, uintptr_t start, uintptr_t end,
                               struct rbi_found found);

/* The program is about to see the device address of these present bytes, and may use it at any
 * time.
 */
rootball_status rbi_expose(rootball_device *device, uintptr_t start, uintptr_t end);

/* Writes a pointer on the device, outside a transfer. */
rootball_status rbi_write_pointer(rootball_device *device, struct rbi_at at, uintptr_t where,
                                  uintptr_t value);

/* exit.c: takes an entry off its runs, and releases all that only it kept. */
rootball_status rbi_end_entry(rootball_device *device, struct rbi_entry *entry,
                              enum rbi_parting parting);

/* exit.c: forgets the stores that rbi_find_stores has found in these bytes. */
void rbi_drop_stores(rootball_device *device, uintptr_t start, uintptr_t end);

/* exit.c: makes [start, end) an entry of its own, if it is whole rows of this one; see row_size. */
rootball_status rbi_split_rows(rootball_device *device, struct rbi_found *found, uintptr_t start,
                               uintptr_t end);

/* inferred.c: what follows the sending of a plan that `entry` holds, as far as inference goes. */
rootball_status rbi_finish_inference(struct rbi_plan *plan, struct rbi_entry *entry);

/* kernels.c: completes the deferred copies, and then renews the baselines. */
rootball_status rbi_flush_and_renew(rootball_device *device);

/* left_members.c: rbi_is_deferred_target, under the lock. */
bool rbi_has_deferred_pointer(const struct rbi_table *table, uintptr_t pointer);

/* left_members.c: whether another structure has a member that it has not followed, and whose data
 * this entry carries. */
bool rbi_carries_left_member(const struct rbi_table *table, const struct rbi_entry *entry);

/* update.c: for an entry's rbi_relinking, under the lock. Sends its changed pointers and new
 * blocks, or brings back the stores in what it carries. */
rootball_status rbi_update_behind(rootball_device *device, const struct rbi_request *request,
                                  enum rbi_direction direction);

/* update.c: refuses to fetch by an entry whose last update failed half way. */
rootball_status rbi_check_not_torn(const struct rbi_entry *entry);

/* The update that sends the pointers that the host has changed behind a root. */
struct rbi_request rbi_relinking(const struct rbi_request *root, void *scope);

/* An entry whose footprint has this byte, or NULL. Takes time for each entry. */
struct rbi_entry *rbi_holder_of(struct rbi_table *table, uintptr_t host);

/* The named entry from which a walk reaches this byte, or NULL. */
struct rbi_entry *rbi_entry_around(struct rbi_table *table, uintptr_t host);

/* Whether the host has pointed the entry's structure at other present data since it was last sent,
 * as by a swap. Its footprint then does not say what the program takes for its data. Also brings
 * the entry's has_taken_over and has_let_go up to date. */
bool rbi_has_moved_links(rootball_device *device, struct rbi_entry *entry, void *scope);

/* Whether its footprint may have data that it gave to another structure in exchange. The host may
 * have overwritten that since, so only a walk says what is to come back. */
static inline bool rbi_has_outdated_record(const struct rbi_entry *entry)
{
    return entry->has_taken_over && entry->has_let_go;
}

/* buffers.c: whether a swap has made the entry a structure's buffer, which must come back. */
rootball_status rbi_is_buffer(rootball_device *device, struct rbi_entry *entry, void *scope,
                              bool *is_buffer);

/* Brings back one such entry, or all that a structure has. */
rootball_status rbi_fetch_buffer(rootball_device *device, struct rbi_entry *entry, void *scope);
rootball_status rbi_fetch_buffers(rootball_device *device, const struct rbi_entry *owner,
                                  void *scope);

/* carried_roots.c: sends what lies behind a new entry whose root was carried, without the lock; and
 * brings back the stores there, at an exit that does not copy out. */
rootball_status rbi_send_behind_carried(rootball_device *device, const struct rbi_request *root);
rootball_status rbi_fetch_behind_carried(rootball_device *device, const struct rbi_entry *entry,
                                         void *scope);

/* Whether another structure may need what kernels stored in the data that this entry holds: the
 * host has pointed it there, or it has a member for the entry, which was left to the program. */
bool rbi_may_be_wanted(rootball_device *device, const struct rbi_entry *entry, void *scope);

/* For a deep update or copy-out. A member that no kernel uses is not followed, but another
 * structure may have brought the array that it points at. The later write wins there. */
rootball_status rbi_update_unfollowed(const struct rbi_attempt *attempt,
                                      const struct rbi_entry *own);

/* Whether this call's fetch has changed pointers, which may now lead to another entry's data. */
bool rbi_may_have_traded(const rootball_device *device, const struct rbi_entry *entry);

/* Objects that several structures carry have new blocks, which must outlast any one of them. Has
 * the structures other than `entry` hold those. */
rootball_status rbi_retrace_holders(rootball_device *device, const struct rbi_entry *entry,
                                    const uintptr_t *objects, size_t count, void *scope);

/* Before an entry leaves with data that it took over from another structure: walks that one again,
 * so that it lets go of what it has given away. */
rootball_status rbi_retrace_donors(rootball_device *device, const struct rbi_entry *entry,
                                   void *scope);

#endif
