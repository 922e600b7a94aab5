/* The members and rows whose values host code may exchange, as double buffering does. A launch
 * compares all of those with the device's. One that is listed needlessly only costs time. */
#ifndef ROOTBALL_ANALYSIS_SWAPS_H
#define ROOTBALL_ANALYSIS_SWAPS_H

#include "compiler/analysis/program.h"

struct swaps *new_swaps(void);

/* For the walk. In a kernel, a swap is only noted in its code. */
void note_swaps(struct program *program, struct code *code, bool is_in_kernel, CXCursor cursor);
void conclude_swaps(struct program *program);

/* An expression: whether any unit swaps the member with this key. */
const char *swapped_test(struct program *program, const char *key);

/* Whether this unit gives one element of a pointer table the value of another. */
bool has_swapped_rows(const struct program *program);

#endif
