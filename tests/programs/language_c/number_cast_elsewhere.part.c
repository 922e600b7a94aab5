#include "numbers.part.c"
