// A range that a kernel must reach on the device, from both of its ends.
#include <stdio.h>

struct span { long *begin, *end; };

// Fills the range, has a kernel double it, and reports.
void try_span(const char *what, long *begin, long count);
// For constant text.
void try_text(const char *what, const char *text, int size);
