/* What the whole unit says about how a pointer member must be followed: whether the program manages
 * it by hand, whether it may be a number, and whether it may point outside its own block. */
#ifndef ROOTBALL_ANALYSIS_MEMBERS_H
#define ROOTBALL_ANALYSIS_MEMBERS_H

#include "compiler/analysis/program.h"

struct member_facts *new_member_facts(void);

/* For the walk: an expression in device or host code, and the data that a clause or routine names.
 */
void note_member_facts(struct program *program, struct code *code,
                       const struct directive *construct, CXCursor cursor);
void note_named_data(struct program *program, CXCursor pointer);

/* Once all flows are noted. */
void conclude_member_facts(struct program *program);

/* Whether the struct has a pointer or a container at any depth; and one that device code uses. */
bool has_pointers(struct type type);
bool has_used_pointers(const struct program *program, struct type type);

/* What the unit does with pointers, as rootball_acc_option flags. */
unsigned pointer_habits(const struct program *program);

/* Whether device code turns the member from a host address into a device address itself. */
bool is_rebased_by_hand(const struct program *program, const char *key);

/* An expression: whether any device code may step from one such struct to the next. */
const char *indexed_test(struct program *program, CXCursor record);

/* An expression for the hints that a member is visited with, or null if its type has none. */
const char *hints_of(struct program *program, CXCursor field, unsigned more);

/* The members that a kernel may use, as rootball_acc_directive has them. */
unsigned long member_bits(const struct kernel *kernel);
unsigned long member_bit(const char *key);

/* sure_members.c: those that its own text uses through a variable; and those that it uses only
 * under a condition that holds for the whole launch, as for a feature that may be switched off. */
unsigned long members_through(const struct kernel *kernel, const char *variable);
unsigned long optional_members(const struct kernel *kernel);

/* Whether it may reach code that the analysis has not read, such as another unit's. */
bool calls_unseen_code(const struct kernel *kernel);

/* Whether a pointer variable takes its value from a member of a structure on the device. */
bool is_derived_from_member(const struct program *program, const struct variable *variable);

/* The same, with some number added on the way. */
bool is_offset_from_member(const struct program *program, const struct variable *variable);

#endif
