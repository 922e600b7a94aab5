/* Code that compares two pointers, or subtracts them, needs both in one address space. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_IDENTITIES_H
#define ROOTBALL_COMPILER_ANALYSIS_IDENTITIES_H

#include "compiler/analysis/program.h"

/* For the walk. `construct` is null in host code and in routines. */
void note_identities(struct program *program, struct code *code, const struct directive *construct,
                     CXCursor cursor);

/* Whether this mention in device code only looks at the pointer's bits, and so is no use of it. */
bool only_reads_bits(const struct program *program, const struct mention *mention);

/* An expression: whether these uses of a firstprivate pointer meet pointers that are translated.
 * If not, it keeps the host's bits, as the standard has it. */
const char *translation_test(struct program *program, span_list uses);

/* Whether the address of a variable is compared at one of these uses. */
bool is_address_compared(const struct program *program, span_list uses);

#endif
