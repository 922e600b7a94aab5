/* What the three files behind flow.h share. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_FLOW_GRAPH_H
#define ROOTBALL_COMPILER_ANALYSIS_FLOW_GRAPH_H

#include "compiler/analysis/flow.h"

/* `target` is given the address in `pointer`, less some number. */
struct offset_store {
    const char *target;
    const char *pointer; /* a key, or NULL for a block that was allocated on the spot */
};

struct flow {
    struct map sources;       /* from a key to the string_list of those whose values get there */
    struct map used, indexed; /* by device code; "cell.flux[]" is used if cell.flux is indexed */
    string_list targets;      /* the keys of `sources` */
    string_list used_keys, handed_over, foreign_parameters;
    bool has_indirect_calls;
    struct map allocated, assigned; /* keys that get a fresh block, and any other pointer */
    struct map stored_in;           /* keys that are assigned to, or through */
    LIST(struct offset_store) offset_stores;
    struct map sums;         /* keys that get `p + n` or `&p[n]` */
    struct map leads;        /* from a key that gets `p - 3` to the 3 */
    string_list member_keys; /* those that generated code asks about, by their rows */
    member_rows consequences;
};

/* ---- flow.c ---- */

const char *parameter_key(CXCursor function, int index);

/* The key's double in a second, sparser graph, whose edges only hand an address on. In the first,
 * even `p = malloc(*n)` is an edge. */
const char *address_key(const char *key);

string_list *sources_of(struct program *program, const char *target);

/* ---- flow_edges.c ---- */

/* The sparser graph's edges for `&x`, `p`, `&a[1]`, `a + 1` or `v.data()`. */
void note_addresses(struct program *program, const char *target, CXCursor value, bool is_addressed);

/* Once all calls are noted. */
void connect_indirect_calls(struct program *program);

/* ---- flow_origins.c ---- */

/* Notes for each key whether it only ever gets fresh blocks, and the stores of `p - n`. */
void note_origin(struct program *program, const char *target, CXCursor value);

bool advances_pointer(CXCursor cursor);
void note_advance(struct program *program, CXCursor place);

#endif
