/* What comes before the device's text, in C and C++. */
#include "kernel/markers.h"
#include "rootball_acc.h"
#include "reductions.inc"
