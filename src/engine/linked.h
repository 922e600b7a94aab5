/* OpenACC's update of a struct passes over the arrays that it points at. A program that relies on
 * inference expects it to be deep, whether or not a clause has named those. But it may also update
 * them by name, and then either side may have the newer values.
 *
 * So in such a program, an entry that a structure points at becomes *linked*. Kernels mark their
 * stores in it, as in tracked bytes, and it is watched with all that it carries. A deep update goes
 * through it and moves only what the source has written later; see transfer/overwrites.h. A program
 * whose text has no deep update pays for none of this. */
#ifndef ROOTBALL_ENGINE_LINKED_H
#define ROOTBALL_ENGINE_LINKED_H

#include "engine/verb.h"

/* The next three note entries for rbi_link_noted, and are false if memory is exhausted. */

/* One that a structure points at, as it may in a standard program too. May be NULL. */
bool rbi_note_pointed_at(rootball_device *device, struct rbi_entry *entry);

/* Those that a new entry's own pointers lead to, and itself if `is_pointed_at`. */
bool rbi_note_new_entry(rootball_device *device, struct rbi_entry *entry, bool is_pointed_at);

/* Those that a plan has met, which was committed for `holder`. */
bool rbi_note_entries_met(const struct rbi_plan *plan, struct rbi_entry *holder);

/* Walks, so no plan may be open. `scope` is a request's. */
rootball_status rbi_link_noted(rootball_device *device, void *scope);

/* Before the entry ends, or the host's bytes do. */
void rbi_unlink(struct rbi_table *table, struct rbi_entry *entry);

/* Is given NULL too, and an entry several times. Returns false to give up. */
typedef bool rbi_entry_visit(struct rbi_entry *entry, void *context);

/* The entries that a walk has stopped at, or that the members which it left alone lead to. */
bool rbi_each_entry_met(const struct rbi_plan *plan, rbi_entry_visit *visit, void *context);

/* The entries that the pointers in one entry's own bytes lead to. */
bool rbi_each_target(const struct rbi_table *table, const struct rbi_entry *entry,
                     rbi_entry_visit *visit, void *context);

/* linked_updates.c: the rest of a deep update. `own` is the entry that names its root, or NULL. */
rootball_status rbi_update_linked(const struct rbi_attempt *attempt, struct rbi_entry *own);

#endif
