// The same, with parentheses around every lvalue.
// flags: -Werror
#define PARENTHESES
#include "implicit.c"
