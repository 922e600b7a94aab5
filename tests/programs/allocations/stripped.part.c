#include "span.inc"
