/* What the parts of the generator share. */
#ifndef ROOTBALL_COMPILER_SHAPES_GENERATOR_VISITOR_H
#define ROOTBALL_COMPILER_SHAPES_GENERATOR_VISITOR_H

#include "compiler/shapes/generator/generator.h"

struct generator {
    struct program *program;
    cursor_list records;
    string_list names; /* of their shapes */
    struct text declarations, definitions;
};

/* One member's visits, on the way down through its levels. */
struct visitor {
    struct generator *generator;
    CXCursor record, field;
    const struct declaration *declaration;
    const char *owner; /* such as "o->": what stands before the names of the field's siblings */
    size_t range;      /* the next of the declared ones */
    int depth;         /* of loops */
    struct text *out;
};

/* ---- generate.c ---- */

/* The name of the record's shape, which is then sure to be written. */
const char *shape_for(struct generator *generator, CXCursor record);

/* ---- visits.c ---- */

void visit_fields(struct visitor visitor, CXCursor record);

/* ---- records.c ---- */

const char *type_name(const struct program *program, CXCursor record);
bool has_visits(struct type type);

/* Whether a function of its own can visit an object of this type. */
bool has_own_shape(const struct visitor *visitor, struct type type);

/* Whether the visitor's field points at one object, as in a list or a tree. */
bool is_link(const struct visitor *visitor, struct type target);

bool is_handle(struct type target);

/* Whether a shape may read the visitor's field. */
bool is_reachable(const struct visitor *visitor);

#endif
