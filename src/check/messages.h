/* The words of a report: the access, then the lines that explain it, then the fix. */
#ifndef ROOTBALL_CHECK_MESSAGES_H
#define ROOTBALL_CHECK_MESSAGES_H

#include "check/pairs.h"
#include "check/paths.h"
#include "check/places.h"
#include "check/report.h"

#pragma GCC visibility push(hidden)

/* A fault, with its bytes found on both sides. */
struct rbi_draft {
    const struct rbi_fault *fault;
    struct rbi_message *message;
    const struct rbi_record *record;
    uintptr_t host, address;
    struct rbi_path path;
    const char *who;
    size_t store_verb; /* where the headline says that the access is a store, or 0 */
};

#define SAY(...) rbi_say(draft->message, __VA_ARGS__)
#define AT(origin) rbi_place_of_origin(origin).text

/* ---- messages.c: what all messages share ---- */

/* `anchor` is a byte of the block that the access was meant for: the host's, then the device's. */
void rbi_find_draft_path(struct rbi_draft *draft, uintptr_t anchor);
void rbi_start_on_device(struct rbi_draft *draft, uintptr_t anchor);
void rbi_start_on_host(struct rbi_draft *draft);

/* The verb of a headline. */
void rbi_say_did(struct rbi_draft *draft, bool is_store);
void rbi_say_access(struct rbi_draft *draft);
void rbi_say_origins(const struct rbi_draft *draft);
const void *rbi_writer_of(uintptr_t written);
void rbi_say_writer(const struct rbi_draft *draft, const char *who, uintptr_t written);
void rbi_say_wait(const struct rbi_draft *draft, int queue, const char *before);
const char *rbi_queue_words(int queue, char words[32]);

/* The directive that gives the draft's pointer a length, with this lower bound. */
void rbi_say_shape(const struct rbi_draft *draft, ptrdiff_t first);

/* ---- messages_address.c: an access to the wrong place ---- */

void rbi_tell_host_memory(struct rbi_draft *draft);
void rbi_tell_device_memory(struct rbi_draft *draft);
void rbi_tell_outside(struct rbi_draft *draft);
void rbi_tell_released(struct rbi_draft *draft);

/* ---- messages_value.c: a load or a copy of the wrong value ---- */

void rbi_tell_unset_on_device(struct rbi_draft *draft);
void rbi_tell_unset_on_host(struct rbi_draft *draft);
void rbi_tell_stale_on_device(struct rbi_draft *draft);
void rbi_tell_stale_on_host(struct rbi_draft *draft);
void rbi_tell_overwritten(struct rbi_draft *draft);
void rbi_tell_early_read(struct rbi_draft *draft);
void rbi_tell_early_write(struct rbi_draft *draft);
void rbi_tell_overtaken(struct rbi_draft *draft);

/* ---- messages_race.c ---- */

void rbi_tell_race(struct rbi_draft *draft);
void rbi_tell_queue_race(struct rbi_draft *draft);

#pragma GCC visibility pop

#endif
