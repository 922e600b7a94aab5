/* The maths functions for double. */
#include "kernel/libc/angles.h"
#include "kernel/libc/polynomials.h"

/* Each may use those before it. */
#include "kernel/libc/exact.inc"

#include "kernel/libc/exponential.inc"

#include "kernel/libc/trigonometric.inc"

#include "kernel/libc/complex.inc"
#include "kernel/libc/error_function.inc"
