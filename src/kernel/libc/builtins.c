/* Functions that the code generator knows: each becomes an instruction or a loop in place. Calls
 * reach them under -fno-builtin, or through a pointer. */
#include <math.h>
#include <string.h>

#define BUILTIN(result, name, parameters, arguments)                                               \
    result name parameters                                                                         \
    {                                                                                              \
        return __builtin_##name arguments;                                                         \
    }
#define OF_ONE(name) BUILTIN(double, name, (double x), (x)) BUILTIN(float, name##f, (float x), (x))
#define OF_TWO(name)                                                                               \
    BUILTIN(double, name, (double x, double y), (x, y))                                            \
    BUILTIN(float, name##f, (float x, float y), (x, y))

OF_ONE(sqrt)
OF_ONE(fabs)
OF_ONE(floor)
OF_ONE(ceil)
OF_ONE(trunc)
OF_ONE(rint)
OF_ONE(nearbyint)
OF_ONE(roundeven)
OF_TWO(fmax)
OF_TWO(fmin)
OF_TWO(copysign)
BUILTIN(double, fma, (double x, double y, double z), (x, y, z))
BUILTIN(float, fmaf, (float x, float y, float z), (x, y, z))
BUILTIN(void *, memcpy, (void *to, const void *from, size_t size), (to, from, size))
BUILTIN(void *, memmove, (void *to, const void *from, size_t size), (to, from, size))
BUILTIN(void *, memset, (void *to, int byte, size_t size), (to, byte, size))
