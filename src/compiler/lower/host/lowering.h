/* Directives become calls on the runtime. The code for one directive describes it in local
 * variables, whose names carry the directive's number, and hands that description over. */
#ifndef ROOTBALL_COMPILER_LOWER_HOST_LOWERING_H
#define ROOTBALL_COMPILER_LOWER_HOST_LOWERING_H

#include "compiler/lower/region.h"
#include "compiler/shapes/shapes.h"

struct lowering {
    struct program *program;
    const struct directive *directive;
    size_t number;
    struct text filling; /* statements that describe the items, run only if the `if` holds */
    struct text storage; /* declarations of the copies that some items are made of */
    size_t item_count, range_count;
    const char *more_items; /* an expression for the number of those that packs add, or NULL */
    LIST(const struct operand *) operands; /* of the first items: those that clauses name */
};

/* Such as "rootball_items3_". */
const char *local_name(const struct lowering *lowering, const char *what);

/* items.c: an expression that no operator& of the user's has a part in. */
const char *address_of(const struct lowering *lowering, const char *object);

/* ---- items.c: each adds one item ---- */

void add_operand(struct lowering *lowering, const struct clause *clause,
                 const struct operand *operand);

/* A variable that a kernel uses. `flags` is an expression, and `is_shared` is as in region.h.
 * Returns the item's index. */
size_t add_implicit(struct lowering *lowering, struct type type, const char *object,
                    const char *flags, bool is_shared);

/* Device code may cast the variable, or its target, to a larger type: that must enter whole. */
void add_whole(struct lowering *lowering, struct type type, const char *object);

/* Creates a whole array, unless it is present. Other items then move the parts that they name. */
void add_room(struct lowering *lowering, struct type type, const char *array,
              const char *is_present);

/* A copy of `count` firstprivate objects, in an array named `bytes`, that enters deeply. */
size_t add_private_copy(struct lowering *lowering, struct type type, const char *first,
                        const char *count, const char *bytes);

/* ---- directives.c ---- */

/* Declares the description, and fills it in. */
const char *describe(const struct lowering *lowering);

/* Begins the region, which ends with the block. */
const char *begin_region(const struct lowering *lowering);

/* ---- launch.c and host_data.c ---- */

/* After the items of the clauses. `kernel` and its `declarations` are those of identity.h. */
void launch_region(struct lowering *lowering, const struct region *region, const char *declarations,
                   const char *kernel);

void lower_host_data(struct lowering *lowering);

/* ---- nulls.c ---- */

/* Before anything evaluates the operand. */
void test_for_nulls(struct lowering *lowering, const struct operand *operand);

/* ---- paths.c ---- */

/* Whether the clause enters data for as long as a construct or a block lasts. */
bool starts_region(const struct lowering *lowering, const struct clause *clause);

/* After all operands: two parts of one pointer's target, as in p[0:2], p[6:2], need one block. */
void add_gaps_between_parts(struct lowering *lowering);

/* `s.q`, for the element `s.q[k]`; a null cursor for any other expression. */
CXCursor indexed_member(CXCursor element);

/* If an absent object lies behind a stored pointer, an item that carries the pointer's target. */
void add_surroundings(struct lowering *lowering, const struct operand *operand, CXCursor object);

/* The same for an absent part of a vector, whose begin and end must lead into one block. */
void add_rest_of_vector(struct lowering *lowering, const struct operand *operand);

/* ---- reach.c ---- */

/* The host's expressions for the elements that a kernel may use through a pointer; NULL for any. */
struct reach {
    const char *first, *end;
};

struct reach reach_of(const struct region *region, const struct input *input);

/* items.c: says so in the item that was added last. */
void add_reach(struct lowering *lowering, struct reach reach);

#endif
