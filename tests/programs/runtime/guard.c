// flags: ../../cli/runtime/data/no_directives.c
#include "../../cli/runtime/data/guard.c"
