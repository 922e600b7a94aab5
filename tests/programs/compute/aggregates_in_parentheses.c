// The same, with parentheses around every lvalue.
#define PARENTHESES
#include "aggregates.c"
