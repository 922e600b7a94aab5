#include "instances.h"
namespace { struct anon { int operator()(int) const { return 5; } }; }
static long st() { return total([](int) { return 6; }); }
long other() { return total(one()) + shared(1, 2) + total(anon()) + st() + total(maker(1, 1)); }
