// Every reduction operator, on every kind of number.
#include "expect.h"
#include <complex.h>
#include <stdbool.h>

enum { N = 300 };
enum colour { RED, GREEN = 4 };

#define PRAGMA(text) _Pragma(#text)
#define TRY(T, OP, start, statement) { \
    T s = start; \
    for (int i = 0; i < N; i++) statement; \
    T wanted = s; \
    s = start; \
    PRAGMA(acc parallel loop reduction(OP:s)) \
    for (int i = 0; i < N; i++) statement; \
    EXPECT(s == wanted); }

int main(void)
{
    TRY(int, +, 5, L(s) += i)
    TRY(unsigned char, +, 5, L(s) += i)
    TRY(double, -, 5, L(s) -= i)
    TRY(long, *, 3, L(s) *= i % 50 ? 1 : -2)
    TRY(float, *, 3, L(s) *= i % 50 ? 1 : 0.5f)
    TRY(short, max, -900, L(s) = -i - 1 > L(s) ? -i - 1 : L(s))
    TRY(unsigned, max, 1, if (4000000000u - i > L(s)) L(s) = 4000000000u - i)
    TRY(double, min, 1e9, if (L(s) > 1000 - i) L(s) = 1000 - i)
    TRY(unsigned long long, &, -1, L(s) &= ~(1ull << i % 40))
    TRY(signed char, |, 1, L(s) |= i & 0x54)
    TRY(int, ^, 9, L(s) ^= i * i)
    TRY(bool, &&, true, L(s) = L(s) && i != 77)
    TRY(int, ||, 0, if (i == 299) L(s) = 1)
    TRY(bool, +, false, L(s) += i == 3)
    TRY(enum colour, |, RED, L(s) |= i == 8 ? GREEN : RED)
    TRY(double complex, +, 1 + I, L(s) += i - 2.0 * i * I)
    TRY(float complex, *, 2, L(s) *= i % 60 ? 1 : I)
    puts("done");
}
