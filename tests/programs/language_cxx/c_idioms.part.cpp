#include "../language_c/numbers.part.c"
