// modes: managed
// flags: ../../cli/runtime/data/no_directives.c
#include "../../cli/runtime/data/managed.c"
