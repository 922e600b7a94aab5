// Kernels are paired with the right instance across files, scopes and kinds of capture.
// flags: -O2 -std=c++20
#include "instances.h"
#include <tuple>
#include <array>
#include <functional>
long other();
namespace { struct anon { int operator()(int) const { return 2; } }; }
static long st() { return total([](int) { return 3; }); }
template <class T> struct base { T x = 2; T get() const { return x; } };
template <class T> struct derived : base<T> { char c = 1; static int sm() { return 1; }
  long a(T k) { return total([=, this](int) { return k + this->x + c; }); }
  long b(T k) { return total([&](int) { return base<T>::get() + k + sm(); }); }
  long d(T k) { return total([=, *this](int) { return k + c; }); }
  derived() { long s = 0;
#pragma acc parallel loop reduction(+:s)
    for (int i = 0; i < 3; i++) s += sizeof(T);
    made = s; }
  long made; };
template <int K, class T> long branch(T v, char w) { return total([=](auto i) { if constexpr (K > 0) return long(v); else return long(w) + i * 0; }); }
template <auto K> long nttp() { return total([](int) { return K; }); }
struct dm { int v = 4; long r = total([this](int) { return v; }); };
int main() {
  EXPECT(total(one()) + shared(1, 2) + total(anon()) + st() + total(maker(2, 3)) == 10 + 30 + 20 + 30 + 50);
  EXPECT(other() == 10 + 30 + 50 + 60 + 20);
  derived<int> di; derived<double> dd;
  EXPECT(di.a(1) == 40 && dd.a(2) == 50 && di.b(1) == 40 && dd.d(3) == 40 && di.made == 12 && dd.made == 24);
  EXPECT(branch<1>(2.0, 3) == 20 && branch<0>(2.0, 3) == 30 && nttp<2>() == 20 && nttp<'\3'>() == 30);
  { struct f { int operator()(int) const { return 1; } }; EXPECT(total(f()) == 10); }
  { struct f { int operator()(int) const { return 2; } }; EXPECT(total(f()) == 20); }
  auto [p, q] = std::pair<char, long>(1, 2);
  EXPECT(total([p = p, q = q](int) { return p + q; }) == 30);
  long v = 3; long &r = v; constexpr std::array<int, 2> t{{1, 2}}; int arr[3] = {1, 2, 3}; const double k = 2.0; const int rt = v;
  EXPECT(total([=](int i) { return r + t[i % 2] + arr[2] + long(k) + rt + std::max(k, 1.0); }) == 145);
  EXPECT(total([&](int i) { return r + t[i % 2] + arr[2] + long(k) + rt + std::max(k, 1.0); }) == 145);
  EXPECT(both([=](int) { return v; }, [](long s) { return s + 1; }) == 31 && both([=](int) { return v; }, [&](long s) { return s + v; }) == 33);
  EXPECT(both(one(), [](long s) { return s + 1; }) == 11 && both(one(), [](long s) { return s + 2; }) == 12);
  char c = 2; auto f = [=](int i) mutable { return c + v + i * 0; }; long s = 0;
#pragma acc kernels
  for (int i = 0; i < 10; i++) s += f(i);
  EXPECT(s == 50 && total(std::ref(f)) == 50 && dm().r == 40);
  auto tu = std::make_tuple([=](int) { return c; }, [=](int) { return v + c; });
  EXPECT(total([=](int i) { return std::get<0>(tu)(i) + std::get<1>(tu)(i); }) == 70);
  puts("done");
}
