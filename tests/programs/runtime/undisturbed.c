// flags: ../../cli/runtime/data/no_directives.c
#include "../../cli/runtime/data/undisturbed.c"
