/* Errors in the program's own names. The fast walk keeps no paths, so these trace the structure
 * again to find one. Each records a failure and returns its status. */
#ifndef ROOTBALL_ENGINE_PLAN_EXPLAIN_H
#define ROOTBALL_ENGINE_PLAN_EXPLAIN_H

#include "engine/table/table.h"

/* The first invalid visit. */
rootball_status rbi_explain_visit(const struct rbi_request *request);

/* `problem` follows the path of the pointer at `where`, or of the block that holds `host`. */
rootball_status rbi_explain_slot(const struct rbi_request *request, uintptr_t where,
                                 const char *problem);
rootball_status rbi_explain_block(const struct rbi_request *request, uintptr_t host,
                                  rootball_status status, const char *problem);

/* `problem` follows the root and its section. */
rootball_status rbi_explain_root(const struct rbi_request *request, rootball_status status,
                                 const char *problem);

/* The root is absent, or partly present; lists the entries that it overlaps. */
rootball_status rbi_explain_presence(rootball_device *device, const struct rbi_request *request,
                                     enum rbi_presence presence);

/* The block across `seam` would have to move, but `fixed` cannot. */
rootball_status rbi_explain_fixed(rootball_device *device, const struct rbi_request *request,
                                  uintptr_t seam, struct rbi_at fixed);

/* Puts the root before a failure of the device or of memory. */
rootball_status rbi_explain_interrupted(const rootball_device *device,
                                        const struct rbi_request *request, rootball_status status);

/* Adds the structure's size and largest block to a failure to allocate. */
rootball_status rbi_explain_no_room(rootball_device *device, const struct rbi_request *request,
                                    size_t bytes);

/* Warns, once for each call, that an entry only counts, though the one that it counts has no shape.
 */
void rbi_warn_shape_ignored(rootball_device *device, const struct rbi_request *request,
                            const struct rbi_entry *entry);

#endif
