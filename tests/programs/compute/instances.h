// Templates and lambdas that two files share.
#include "expect.h"
template <class F> long total(F f) { long s = 0;
#pragma acc parallel loop reduction(+:s)
  for (int i = 0; i < 10; i++) s += f(i);
  return s; }
template <class F, class G> long both(F f, G after) { long s = 0;
#pragma acc parallel loop reduction(+:s)
  for (int i = 0; i < 10; i++) s += f(i);
  return after(s); }
struct one { int operator()(int) const { return 1; } };
inline long shared(char a, long b) { return total([=](int) { return b + a; }); }
inline auto maker(char a, double b) { return [=](int) { return long(b) + a; }; }
