/* Words that are pointers to some code and numbers to other: in unions, and in integers. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_NUMBERS_H
#define ROOTBALL_COMPILER_ANALYSIS_NUMBERS_H

#include "compiler/analysis/program.h"

/* For the walk, with any expression; and then for each piece of device code. */
void note_number_cast(struct code *code, CXCursor cast);
void conclude_number_casts(struct program *program, const struct code *code);

/* What rootball_acc_cast's `from` calls an integer that holds a pointer. */
#define INTEGER_TARGET "rootball_integer"

/* The integer member that a cast to a pointer plainly reads, or a null cursor. */
CXCursor member_behind_number(CXCursor cast);

/* A uintptr_t or an intptr_t. */
bool is_meant_for_pointers(CXCursor field);

/* Whether this unit's device code makes a pointer of a number that comes straight from no member.
 */
bool casts_any_integer(const struct program *program);

/* Whether this unit's device code may turn the integer member into a pointer. */
bool is_cast_to_pointer(const struct program *program, CXCursor field);

/* An expression: the same for any unit's, if the member is a uintptr_t or an intptr_t. */
const char *pointer_in_integer_test(struct program *program, CXCursor field);

/* Whether it turns numbers into pointers that it has not made of pointers itself. */
bool makes_pointers_of_numbers(const struct program *program);

/* The innermost union of which the field is a member, past anonymous structs; or a null cursor. */
CXCursor union_around(CXCursor field);

#endif
