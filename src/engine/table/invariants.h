/* What must hold of the present table between calls. */
#ifndef ROOTBALL_ENGINE_TABLE_INVARIANTS_H
#define ROOTBALL_ENGINE_TABLE_INVARIANTS_H

#include "engine/table/device.h"

/* NULL, or the first invariant that does not hold. Slow: it looks at everything. */
const char *rbi_broken_invariant(rootball_device *device);

#endif
