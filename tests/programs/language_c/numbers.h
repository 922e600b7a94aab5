#include <stdint.h>

struct leaf { double *values; };
struct handle { uintptr_t leaf; };

#pragma acc routine seq
double read_handle(const struct handle *handle);
