/* What comes before the device's text in C++. */
#include "c_device.inc"
