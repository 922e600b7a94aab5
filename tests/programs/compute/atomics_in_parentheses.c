// The same, with parentheses around every lvalue.
// flags: -pthread
#define PARENTHESES
#include "atomics.c"
