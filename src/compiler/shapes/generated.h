/* What the passes add before and after the host's text, until host/unit.c puts it there. */
#ifndef ROOTBALL_COMPILER_SHAPES_GENERATED_H
#define ROOTBALL_COMPILER_SHAPES_GENERATED_H

#include "compiler/support.h"

struct generated {
    const char *unit_key;     /* a hash of the unit's text */
    string_list declarations; /* which follow the prelude */
    struct text shape_bodies;
    struct map shape_names; /* by type */
    size_t shape_count;
    struct map embedded_types;
    bool describes_closures;
};

#endif
