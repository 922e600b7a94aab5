/* What the runtime of a wrapped program knows of its memory, and a walk cannot find out. */
#ifndef ROOTBALL_SHAPE_INFERENCE_H
#define ROOTBALL_SHAPE_INFERENCE_H

#include "base/address.h"
#include "base/report.h"

struct rbi_inference {
    /* The allocation that holds `pointer`, or else ends at it. Called on many threads at once, for
     * every inferred pointer: it must be fast and take no lock. `size` is the target type's. */
    bool (*extent)(void *scope, uintptr_t pointer, size_t size, struct rbi_extent *extent);
    /* The global or local variable that holds `address`, under the same conditions. */
    bool (*variable)(void *scope, uintptr_t address, struct rbi_extent *extent);
    /* Whether libgomp's own table may hold these bytes; asked for whole 64 KB windows. */
    bool (*may_be_foreign)(uintptr_t host, size_t size);
    /* Optional: whether the device sees this address as it is, so that a pointer to it is kept. */
    bool (*is_shared)(uintptr_t host);
};

/* Set once, before the first request. The engine itself warns of pointers that resolve to nothing
 * and are no device addresses. */
RBI_SHARED void rbi_set_inference(const struct rbi_inference *inference);

#endif
