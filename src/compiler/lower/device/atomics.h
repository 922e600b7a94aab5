/* `atomic` as the __atomic builtins, which both compilers have. */
#ifndef ROOTBALL_COMPILER_LOWER_DEVICE_ATOMICS_H
#define ROOTBALL_COMPILER_LOWER_DEVICE_ATOMICS_H

#include "compiler/analysis/tree.h"

/* Whether the node is the object that the directive's statement reads or changes atomically. */
bool is_atomic_target(struct program *program, const struct node *atomic, const struct node *node);

/* That object; NULL, after one error, if the statement has no form that the directive takes. */
const struct node *atomic_target(struct program *program, const struct node *atomic);

/* Replaces the directive and its statement in the host's or the device's edits, which must have
 * all else that is to change in them. */
void lower_atomic(struct program *program, struct edits *edits, const struct node *atomic);

/* For the device: an update as an expression that is atomic. If `tally` is not null and the target
 * lies in the first `bytes` from `original`, it goes to the same place in the tally. */
const char *redirected_update(struct program *program, const struct node *assignment,
                              const char *original, const char *tally, const char *bytes);

#endif
