/* The arithmetic of <stdlib.h>. */
#include <inttypes.h>
#include <stdlib.h>

#define SIGNED(type, prefix)                                                                       \
    type prefix##abs(type x)                                                                       \
    {                                                                                              \
        return x < 0 ? -x : x;                                                                     \
    }                                                                                              \
    prefix##div_t prefix##div(type x, type y)                                                      \
    {                                                                                              \
        return (prefix##div_t){.quot = x / y, .rem = x % y};                                       \
    }
SIGNED(int, )
SIGNED(long, l)
SIGNED(long long, ll)
SIGNED(intmax_t, imax)

/* glibc's sequence: 11, 10 and 10 bits from three steps of the C standard's sample generator. */
int rand_r(unsigned *seed)
{
    unsigned value = 0;
    for (int step = 0; step < 3; step++) {
        *seed = *seed * 1103515245 + 12345;
        value = value << 10 | (*seed >> 16 & (step ? 0x3ff : 0x7ff));
    }
    return (int)value;
}
