/* Checks the pointers that a structure has on the device. */
#ifndef ROOTBALL_ENGINE_AUDIT_H
#define ROOTBALL_ENGINE_AUDIT_H

#include "engine/engine.h"
#include "shape/trace.h"

/* What the device holds where an edge has its pointer. */
enum rbi_pointer_state {
    RBI_POINTER_NONE,   /* the root, an embedded member, or a pointer that is not on the device */
    RBI_POINTER_UNUSED, /* null, kept, or for no elements: any value will do */
    RBI_POINTER_GOOD,
    RBI_POINTER_HOST,     /* the host's own pointer */
    RBI_POINTER_RELEASED, /* into device memory that is no longer in use */
    RBI_POINTER_WILD
};

/* A trace that also reads each pointer back from the device. `each` runs without the lock. */
RBI_SHARED rootball_status rbi_audit(rootball_device *device, const struct rbi_request *request,
                                     unsigned flags,
                                     void (*each)(struct rbi_edge *edge,
                                                  enum rbi_pointer_state state, uintptr_t on_device,
                                                  void *context),
                                     void *context);

/* What the pointer at `where` was last sent as, from the table alone: the device may be lost. */
RBI_SHARED enum rbi_pointer_state rbi_pointer_as_sent(rootball_device *device, uintptr_t where);

/* For tests: NULL, or the first invariant of the present table that does not hold. */
RBI_SHARED const char *rbi_check_table(rootball_device *device);

/* Fails with ROOTBALL_ERROR_POINTERS, and a list by path, if an audit finds bad pointers. */
RBI_SHARED rootball_status rbi_verify(rootball_device *device, const struct rbi_request *request);

#endif
