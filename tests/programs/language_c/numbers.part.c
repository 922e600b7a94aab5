#include "numbers.h"

double read_handle(const struct handle *handle) { return ((struct leaf *)handle->leaf)->values[1]; }
