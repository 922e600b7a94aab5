/* Which members device code uses. Members, variables and parameters go by keys that are the same in
 * every unit, such as "cell.flux" and "saxpy#0", and values flow from key to key. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_FLOW_H
#define ROOTBALL_COMPILER_ANALYSIS_FLOW_H

#include "compiler/analysis/program.h"

/* ---- For the walk ---- */

struct flow *new_flow(void);
const char *flow_key(CXCursor declaration);
void note_flow(struct program *program, const struct function *function, CXCursor cursor);
void note_initializers(struct program *program, CXCursor constructor);
void note_default_value(struct program *program, CXCursor field, CXCursor value);
void add_source(struct program *program, const char *target, const char *source);

/* The list of keys that host code hands to the device, as by `present`. */
string_list *handed_to_device(struct program *program);

/* Once all flows are noted. */
void conclude_flows(struct program *program);

/* For `a[i]`: one pointer of an embedded array stands for that member; any other is a row. */
bool is_row(CXCursor element);

/* Stands for any row of any pointer table. */
#define ROW_KEY "@row"

/* Adds the keys that an expression names. */
void gather_sources(struct program *program, CXCursor value, string_list *keys);

/* ---- Uses ---- */

void mark_used(struct program *program, const char *key);
bool is_used(const struct program *program, const char *key);

/* As mark_used(), for a pointer that this use does not index. */
void mark_used_as_one(struct program *program, const char *key);

/* Adds the keys that mark_used() would mark. */
void gather_used(const struct program *program, const char *key, string_list *keys);

/* The key, and all that flows into it. */
string_list all_sources(const struct program *program, const char *key);

/* Whether the unit gives one declaration the address of another, or the address that is in it. */
bool may_point_into(const struct program *program, CXCursor pointer, CXCursor target);

/* For other facts that hold of all that flows into a key: marks one, and tests it as below. */
void mark_with_suffix(struct program *program, const char *key, const char *suffix);
const char *suffix_test(struct program *program, const char *key, const char *suffix);

/* Whether the key may hold the address of a fresh block less an offset, as for counting from 1. */
bool may_point_before_block(const struct program *program, const char *key);

/* ROOTBALL_ACC_HINT_SUM and the lead, by how this unit sets the key. */
unsigned arithmetic_hints(const struct program *program, const char *key);

/* The members whose pointers the key may get with some number added. */
string_list offset_members(const struct program *program, const char *key);

/* Whether the key gets a fresh block, which this unit only lends to its own functions. */
bool is_block_of_its_own(const struct program *program, const char *key);

/* C expressions: whether any unit of the program uses the member on the device, and whether any
 * may treat it as an array. */
const char *usage_test(struct program *program, const char *key);
const char *array_test(struct program *program, const char *key);

/* ---- What other units are told ---- */

/* The parameters of other units' functions that the key flows into. */
string_list foreign_parameters_for(struct program *program, const char *key);

/* If any unit uses `cause`, such as a function of this one, the key is used too. */
void add_consequence(struct program *program, const char *cause, const char *key);

/* As struct rootball_acc_member. */
struct member_row {
    const char *key;
    bool is_used;
    const char *cause;
};

typedef LIST(struct member_row) member_rows;

/* In the order that the tests above count on, so after the last of them. */
member_rows member_table(struct program *program);

#endif
